#include "control/family.h"

#include "base/memory.h"
#include "base/settings.h"
#include "base/syscall.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MARKER "HOTHEAP_RUN"

// The marker's value: these numbers, each followed by a colon, and then the directory.
enum field {
    FIRST_PID,
    NAMES,    // a hash of both; whoever is given others founds a family of its own
    EXEC_PID, // the process that the progress is for
    PROGRESS, // of each series
    FIELD_COUNT = PROGRESS + HH_SERIES_COUNT
};

static uint64_t fields[FIELD_COUNT];
static char directory[PATH_MAX]; // that relative names start from; empty if there are none
static bool is_child;

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return hash * 131;
}

static bool is_relative(const char *name) {
    return name && *name != '/';
}

static bool read_marker(uint64_t names) {
    const char *text = hh_variable(MARKER);
    for (int field = 0; text && field < FIELD_COUNT; field++) {
        char *end;
        fields[field] = strtoull(text, &end, 10);
        text = *end == ':' ? end + 1 : NULL;
    }
    if (!text || fields[NAMES] != names || (*text && *text != '/'))
        return false;
    hh_format(directory, sizeof directory, "%s", text);
    return true;
}

static size_t count_entries(char *const *entries) {
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

static size_t copy_size(char *const *entries) {
    return (count_entries(entries) + 2) * sizeof *entries + sizeof MARKER "=" +
           FIELD_COUNT * HH_NUMBER_ROOM + strlen(directory);
}

// The marker goes first: programs that set their title take the last entry for the end of the
// space that the kernel gave them.
static char **copy_with_marker(char **copy, char *const *entries, const uint64_t *values) {
    size_t count = count_entries(entries), kept = 0;
    char *at = copy[kept++] = (char *)(copy + count + 2);
    at = stpcpy(at, MARKER "=");
    for (int field = 0; field < FIELD_COUNT; field++) {
        at = hh_put_decimal(at, values[field]);
        *at++ = ':';
    }
    stpcpy(at, directory);
    for (size_t i = 0; i < count; i++)
        if (!hh_variable_value(entries[i], MARKER))
            copy[kept++] = entries[i];
    return copy;
}

void hh_family_join(void) {
    uint64_t names = (uint32_t)hash_text(hash_text(0, hh_settings.heap_name), hh_settings.cpu_name);
    if (read_marker(names)) {
        is_child = fields[FIRST_PID] != (uint64_t)getpid();
        return;
    }
    memset(fields, 0, sizeof fields);
    fields[FIRST_PID] = (uint64_t)getpid();
    fields[NAMES] = names;
    if (is_relative(hh_settings.heap_name) || is_relative(hh_settings.cpu_name))
        if (HH_SYSCALL(SYS_getcwd, directory, sizeof directory) < 0 || *directory != '/')
            *directory = '\0';
    // setenv would call malloc, and some programs replace it.
    char **copy = hh_permanent(copy_size(environ), HH_USE_PROFILER);
    if (copy)
        environ = copy_with_marker(copy, environ, fields);
}

void hh_family_after_fork(void) {
    is_child = true;
}

bool hh_family_is_child(void) {
    return is_child;
}

static bool format_rank(char *suffix, size_t size, const char *prefix, const char *variable) {
    const char *rank = hh_variable(variable);
    if (rank)
        hh_format(suffix, size, "%s%s", prefix, rank);
    return rank;
}

// gperftools' order. Returns whether this is one of several ranks but cannot tell which.
static bool find_rank(char *suffix, size_t size) {
    if (format_rank(suffix, size, ".rank-", "PMIX_RANK"))
        return false;
    if (hh_variable("SLURM_JOB_ID"))
        return !format_rank(suffix, size, ".slurmid-", "SLURM_PROCID");
    if (hh_variable("OMPI_HOME"))
        return true;
    format_rank(suffix, size, ".rank-", "PMI_RANK");
    return false;
}

struct hh_series_name hh_family_name(enum hh_series series) {
    static char rank[48];
    bool heap = series == HH_SERIES_HEAP, unknown_rank = find_rank(rank, sizeof rank);
    bool follows_exec = fields[EXEC_PID] && fields[EXEC_PID] == (uint64_t)getpid();
    return (struct hh_series_name){
        .name = heap ? hh_settings.heap_name : hh_settings.cpu_name,
        .directory = *directory ? directory : NULL,
        .rank = rank,
        .with_pid =
            is_child || unknown_rank || (heap ? hh_settings.heap_use_pid : hh_settings.cpu_use_pid),
        .child = is_child,
        .numbered = !heap && hh_settings.cpu_toggle_signal,
        .delete_earlier = heap && hh_settings.cleanup,
        .progress = follows_exec ? fields[PROGRESS + series] : 0,
    };
}

static bool asks_for_profiles(char *const *entries) {
    for (; entries && *entries; entries++)
        if (hh_variable_value(*entries, "HEAPPROFILE") || hh_variable_value(*entries, "CPUPROFILE"))
            return true;
    return false;
}

struct hh_environment hh_family_hand_over(char *const *entries,
                                          const hh_series_progress progress[HH_SERIES_COUNT]) {
    size_t mapped = hh_align_up(copy_size(entries), hh_os_page_size());
    char **copy = NULL;
    if (!fields[FIRST_PID] || !asks_for_profiles(entries) ||
        !(copy = hh_map(mapped, 0, HH_USE_PROFILER)))
        return (struct hh_environment){entries, 0};
    uint64_t values[FIELD_COUNT] = {fields[FIRST_PID], fields[NAMES], (uint64_t)getpid()};
    memcpy(values + PROGRESS, progress, HH_SERIES_COUNT * sizeof *progress);
    return (struct hh_environment){copy_with_marker(copy, entries, values), mapped};
}

void hh_environment_free(struct hh_environment environment) {
    if (environment.mapped)
        hh_unmap((void *)environment.entries, environment.mapped, HH_USE_PROFILER);
}
