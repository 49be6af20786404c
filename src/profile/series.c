#include "profile/series.h"

#include "base/message.h"
#include "base/settings.h"
#include "base/text.h"
#include "profile/earlier.h"
#include "profile/series_state.h"
#include "profile/writer.h"

#include <string.h>

// A name's variants are NAME, NAME_PID, NAME_PID-2 and so on: containers share process numbers.
enum { PLAIN, WITH_PID, VARIANTS = 256 };

struct series hh_all_series[HH_SERIES_COUNT];

static bool is_heap(const struct series *series) {
    return series == &hh_all_series[HH_SERIES_HEAP];
}

void hh_series_hidden_path(char path[HH_PATH_ROOM], const struct series *series,
                           const char *extension) {
    hh_place_hidden(path, series->name, is_heap(series) ? "heap" : "cpu", extension);
}

void hh_series_file_path(char path[HH_PATH_ROOM], const struct series *series, enum hh_file file,
                         unsigned number) {
    if (series->is_stream || (file == HH_FILE_CPU && !series->numbered))
        hh_format(path, HH_PATH_ROOM, "%s", series->name);
    else if (file == HH_FILE_CPU)
        hh_format(path, HH_PATH_ROOM, "%s.%u", series->name, number - 1);
    else if (file == HH_FILE_HEAP_PEAK)
        hh_format(path, HH_PATH_ROOM, "%s.peak", series->name);
    else
        hh_format(path, HH_PATH_ROOM, "%s.%04u.heap%s", series->name, number,
                  hh_settings.compress ? ".zst" : "");
}

void hh_series_report(struct series *series, enum hh_file file, int error,
                      const char *cpu_failure) {
    char path[HH_PATH_ROOM];
    hh_series_file_path(path, series, file, series->next);
    if (error == series->reported_error)
        return;
    if (is_heap(series))
        hh_message(HH_WARNING, "Failed dumping heap profile to %.*s: %s", HH_SHOWN_PATH, path,
                   hh_error_text(error));
    else
        hh_message(HH_WARNING, "%s '%.*s': %s", cpu_failure, HH_SHOWN_PATH, path,
                   hh_error_text(error));
    series->reported_error = error;
}

static void set_variant(struct series *series, unsigned variant) {
    const char *format = variant == PLAIN ? "" : variant == WITH_PID ? "_%d" : "_%d-%u";
    hh_format(series->name + series->stem, HH_PATH_ROOM - series->stem, format, getpid(), variant);
    series->variant = variant;
}

static void give_up(struct series *series) {
    char lock[HH_PATH_ROOM];
    if (!series->claim.held)
        return;
    hh_series_hidden_path(lock, series, "lock");
    hh_place_give_up(lock, &series->claim);
}

static int clear_earlier_run(const struct series *series) {
    enum hh_earlier_files files = is_heap(series)    ? HH_EARLIER_HEAP
                                  : series->numbered ? HH_EARLIER_NUMBERED_CPU
                                                     : HH_EARLIER_CPU;
    // A build's thousands of children must not each read the directory that they are filling.
    bool always_look = is_heap(series) && series->variant == PLAIN;
    if (!always_look && !hh_earlier_run_began(series->name, files))
        return 0;
    return hh_earlier_run_clear(series->name, files, series->delete_earlier);
}

static int claim_variant(struct series *series) {
    char lock[HH_PATH_ROOM];
    hh_series_hidden_path(lock, series, "lock");
    int error = hh_place_claim(lock, &series->claim);
    if (!error && !series->begun && clear_earlier_run(series) != 0) {
        give_up(series);
        return -EWOULDBLOCK;
    }
    series->begun |= !error;
    return error;
}

int hh_series_prepare(struct series *series) {
    int error = hh_place_check(series->name);
    if (error || series->claim.held || series->is_stream)
        return error;
    unsigned wanted = series->variant;
    while ((error = claim_variant(series)) == -EWOULDBLOCK && series->variant + 1 < VARIANTS) {
        series->begun = series->follows_exec = false;
        series->first = series->next;
        set_variant(series, series->variant + 1);
    }
    if (!error && series->variant != wanted)
        hh_message(HH_INFO, "hotheap: another process has the name %.*s; using %s",
                   (int)series->stem, series->name, series->name);
    return error;
}

struct open_job {
    struct series *series;
    const struct hh_series_name *name;
    bool usable;
};

static void spell_name(struct series *series, const struct hh_series_name *name) {
    char directory[PATH_MAX] = "";
    if (*name->name != '/' && name->directory)
        hh_format(directory, sizeof directory, "%s", name->directory);
    else if (*name->name != '/' &&
             (HH_SYSCALL(SYS_getcwd, directory, sizeof directory) < 0 || *directory != '/'))
        hh_format(directory, sizeof directory, "/proc/self/cwd");
    series->shown_at = hh_format(series->name, PATH_MAX, "%s%s", directory, *directory ? "/" : "");
    series->stem = series->shown_at + hh_format(series->name + series->shown_at,
                                                PATH_MAX + 1 - series->shown_at, "%s", name->name);
    series->is_stream = hh_place_is_stream(series->name);
    if (series->is_stream)
        hh_stat(series->name, &series->stream);
    else if (name->rank)
        series->stem += hh_format(series->name + series->stem, 64, "%s", name->rank);
}

static void open_series(void *argument) {
    struct open_job *job = argument;
    const struct hh_series_name *name = job->name;
    struct series *series = job->series;
    give_up(series);
    char previous[HH_PATH_ROOM];
    hh_format(previous, sizeof previous, "%s", series->name);
    spell_name(series, name);
    if (!series->is_stream)
        set_variant(series, name->progress ? name->progress % VARIANTS : name->with_pid);

    // Stopping and starting again under one name is no new run.
    if (!series->begun || strcmp(previous, series->name) != 0) {
        series->begun = series->follows_exec = name->progress;
        series->first = series->next = is_heap(series) ? HH_MAX(series->next, 1) : 1;
        series->reported_error = 0;
    }
    if (name->progress)
        series->next = (unsigned)(name->progress / VARIANTS);
    series->numbered = name->numbered;
    series->delete_earlier = name->delete_earlier;
    // Two processes in one stream would garble each other.
    series->open = !(name->child && series->is_stream);

    int error = name->child ? 0 : hh_series_prepare(series);
    struct stat file;
    if (!is_heap(series) && !name->numbered && !name->child && hh_lstat(series->name, &file) == 0 &&
        S_ISDIR(file.st_mode))
        error = -EISDIR;
    if (error)
        hh_series_report(series, is_heap(series) ? HH_FILE_HEAP_DUMP : HH_FILE_CPU, error,
                         "Can't turn on cpu profiling for");
    job->usable = !error;
}

bool hh_series_open(enum hh_series which, const struct hh_series_name *name) {
    struct open_job job = {&hh_all_series[which], name, false};
    hh_writer_run(open_series, &job, true);
    return job.usable;
}

static void close_series(void *argument) {
    struct series *series = argument;
    give_up(series);
    series->open = false;
}

void hh_series_close(enum hh_series which) {
    hh_all_series[which].leaving = false;
    if (hh_all_series[which].open)
        hh_writer_run(close_series, &hh_all_series[which], true);
}

void hh_series_expect_last(enum hh_series which) {
    hh_all_series[which].leaving = true;
}

static void release_series(void *series) {
    give_up(series);
}

hh_series_progress hh_series_release(enum hh_series which) {
    struct series *series = &hh_all_series[which];
    series->leaving = false;
    if (!series->open || !series->begun)
        return 0;
    hh_writer_run(release_series, series, true);
    return (hh_series_progress)series->next * VARIANTS + series->variant;
}

static void advance_series(void *argument) {
    struct series *series = argument;
    series->next++;
}

void hh_series_advance(enum hh_series which) {
    hh_writer_run(advance_series, &hh_all_series[which], true);
}

const char *hh_series_shown_name(enum hh_series which) {
    const struct series *series = &hh_all_series[which];
    return series->open ? series->name + series->shown_at : "";
}

struct path_job {
    const struct series *series;
    char *path;
};

static void copy_last_path(void *argument) {
    const struct path_job *job = argument;
    hh_format(job->path, HH_PATH_ROOM, "%s", job->series->written ? job->series->last_path : "");
}

void hh_series_last_path(enum hh_series which, char *path) {
    *path = '\0';
    hh_writer_run(copy_last_path, &(struct path_job){&hh_all_series[which], path}, true);
}

bool hh_series_any_written(void) {
    return hh_all_series[HH_SERIES_HEAP].written || hh_all_series[HH_SERIES_CPU].written;
}

void hh_series_after_fork(bool keep_writing) {
    for (struct series *series = hh_all_series; series < hh_all_series + HH_SERIES_COUNT;
         series++) {
        series->open &= keep_writing && !series->is_stream;
        series->begun = series->follows_exec = series->claim.held = series->written = false;
        series->leaving = false;
        series->first = series->next = 1;
        if (series->open)
            set_variant(series, WITH_PID);
    }
}
