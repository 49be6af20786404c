#include "base/message.h"
#include "base/settings.h"
#include "base/text.h"
#include "profile/earlier.h"
#include "profile/series_state.h"
#include "profile/sink.h"
#include "profile/writer.h"

#include <stdio.h>

// The peak file that was written last.
static struct {
    struct stat file;
    size_t lag_offset;
} peak;

static int write_and_close(int descriptor, const struct hh_content *content) {
    if (descriptor < 0)
        return descriptor;
    int error = hh_sink_to_descriptor(descriptor, content);
    int late_error = hh_close(descriptor);
    return error ? error : late_error;
}

static int write_stream(struct series *series, const char *path, const struct hh_content *content) {
    // /dev/stdout is whatever the program has since put there.
    struct stat now;
    if (series->is_stream && (hh_stat(path, &now) != 0 || !hh_same_file(&now, &series->stream)))
        return -EBADF;
    return write_and_close(hh_place_open_stream(path), content);
}

// Renaming over a file makes ext4 start writing the new one to disk at once; exchanging does not.
static int replace(const char *partial, const char *path) {
    struct stat old;
    if (hh_lstat(path, &old) != 0 || !S_ISREG(old.st_mode) ||
        HH_SYSCALL(SYS_renameat2, AT_FDCWD, partial, AT_FDCWD, path, RENAME_EXCHANGE) != 0)
        return hh_rename(partial, path);
    hh_unlink(partial);
    return 0;
}

static int create(const char *path) {
    // O_EXCL follows no link. What is in the way was left by a killed run, or planted.
    int descriptor = hh_open(path, O_WRONLY | O_CREAT | O_EXCL, HH_FILE_MODE);
    if (descriptor == -EEXIST && hh_unlink(path) == 0)
        descriptor = hh_open(path, O_WRONLY | O_CREAT | O_EXCL, HH_FILE_MODE);
    return descriptor;
}

static int write_whole(struct series *series, const char *path, const struct hh_content *content) {
    // Making a file is most of what a short run costs, so the lock file becomes the last profile.
    char partial[HH_PATH_ROOM];
    hh_series_hidden_path(partial, series, "lock");
    bool in_lock = series->leaving && series->claim.is_new && !content->with_lag;
    int descriptor = in_lock ? hh_place_reopen(partial, &series->claim.file) : -1;
    if (descriptor < 0) {
        in_lock = false;
        hh_series_hidden_path(partial, series, "part");
        descriptor = create(partial);
    }
    int error = write_and_close(descriptor, content);
    if (!error && !content->number && series->follows_exec) {
        hh_earlier_image_keep(path);
        series->follows_exec = false;
    }
    if (!error)
        error = in_lock || content->number ? hh_rename(partial, path) : replace(partial, path);
    if (error && descriptor >= 0)
        hh_unlink(partial);
    if (in_lock)
        hh_place_give_up(NULL, &series->claim);
    return error;
}

// A dump never replaces a file, and HOTHEAP_KEEP deletes none that was in the way.
static void skip_taken_numbers(struct series *series, char *path) {
    while (hh_lstat(path, &(struct stat){0}) == 0 && !hh_place_is_stream(path)) {
        series->first = ++series->next;
        hh_series_file_path(path, series, HH_FILE_HEAP_DUMP, series->next);
    }
}

static void count_dump(struct series *series) {
    unsigned number = series->next++;
    if (hh_settings.keep && !series->is_stream && number - series->first > hh_settings.keep) {
        char path[HH_PATH_ROOM];
        hh_series_file_path(path, series, HH_FILE_HEAP_DUMP, number - hh_settings.keep);
        hh_unlink(path);
    }
}

struct file_job {
    enum hh_file file;
    struct hh_content content;
    bool is_refresh, written;
};

static void write_file(void *argument) {
    struct file_job *job = argument;
    struct series *series =
        &hh_all_series[job->file == HH_FILE_CPU ? HH_SERIES_CPU : HH_SERIES_HEAP];
    // What has gone down a stream cannot be replaced.
    if (!series->open || (series->is_stream && job->is_refresh))
        return;
    int error = hh_series_prepare(series);
    char path[HH_PATH_ROOM];
    hh_series_file_path(path, series, job->file, series->next);
    if (!error && job->file == HH_FILE_HEAP_DUMP) {
        if (!series->is_stream)
            skip_taken_numbers(series, path);
        job->content.number = series->next;
        job->content.compressed = hh_settings.compress;
    }
    if (!error)
        error = series->is_stream || hh_place_is_stream(path)
                    ? write_stream(series, path, &job->content)
                    : write_whole(series, path, &job->content);
    if (error) {
        hh_series_report(series, job->file, error, "Failed writing cpu profile to");
        return;
    }
    series->written = job->written = true;
    if (job->file != HH_FILE_HEAP_PEAK)
        hh_format(series->last_path, sizeof series->last_path, "%s", path);
    if (job->file == HH_FILE_HEAP_PEAK)
        peak.lag_offset = hh_lstat(path, &peak.file) == 0 ? hh_sink_lag_offset() : 0;
    else
        series->reported_error = 0;
    if (job->file == HH_FILE_HEAP_DUMP) {
        hh_message(HH_PROGRESS, "Dumping heap profile to %s (%s)", path + series->shown_at,
                   job->content.reason ? job->content.reason : "");
        count_dump(series);
    }
}

bool hh_write_file(enum hh_file file, const char *reason, hh_output_body *body, bool wait) {
    struct file_job job = {
        .file = file,
        .content = {.body = body, .reason = reason, .with_lag = file == HH_FILE_HEAP_PEAK},
        .is_refresh = file == HH_FILE_HEAP_PEAK || (file == HH_FILE_CPU && !wait),
    };
    hh_writer_run(write_file, &job, wait);
    return job.written;
}

struct amend_job {
    const char *text;
    bool amended;
};

static void amend_peak(void *argument) {
    struct amend_job *job = argument;
    const struct series *series = &hh_all_series[HH_SERIES_HEAP];
    if (!series->open || !peak.lag_offset)
        return;
    char path[HH_PATH_ROOM], line[HH_LAG_LINE];
    hh_series_file_path(path, series, HH_FILE_HEAP_PEAK, 0);
    int descriptor = hh_place_reopen(path, &peak.file);
    if (descriptor < 0)
        return;
    hh_sink_lag_line(line, job->text);
    job->amended = HH_SYSCALL(SYS_pwrite64, descriptor, line, sizeof line, peak.lag_offset) > 0;
    hh_close(descriptor);
}

bool hh_peak_amend(const char *text) {
    struct amend_job job = {text, false};
    hh_writer_run(amend_peak, &job, false);
    return job.amended;
}
