#include "profile/earlier.h"

#include "base/clock.h"
#include "base/message.h"
#include "base/text.h"
#include "profile/place.h"

#include <dirent.h>
#include <string.h>

static bool skip_text(const char **at, const char *text) {
    bool found = strncmp(*at, text, strlen(text)) == 0;
    *at += found ? strlen(text) : 0;
    return found;
}

static bool skip_number(const char **at, const char *before) {
    const char *rest = *at;
    size_t digits = skip_text(&rest, before) ? strspn(rest, "0123456789") : 0;
    if (digits)
        *at = rest + digits;
    return digits;
}

static bool is_ending_of(const char *rest, enum hh_earlier_files files) {
    if (files == HH_EARLIER_HEAP && skip_number(&rest, "."))
        return strcmp(rest, ".heap") == 0 || strcmp(rest, ".heap.zst") == 0;
    if ((files == HH_EARLIER_HEAP && !skip_text(&rest, ".peak")) ||
        (files == HH_EARLIER_NUMBERED_CPU && !skip_number(&rest, ".")))
        return false;
    skip_number(&rest, ".exec");
    return !*rest;
}

static bool exists(const char *name, const char *ending) {
    char path[HH_PATH_ROOM];
    hh_format(path, sizeof path, "%s%s", name, ending);
    return hh_lstat(path, &(struct stat){0}) == 0;
}

bool hh_earlier_run_began(const char *name, enum hh_earlier_files files) {
    if (files != HH_EARLIER_HEAP)
        return exists(name, files == HH_EARLIER_CPU ? "" : ".0");
    return exists(name, ".0001.heap") || exists(name, ".0001.heap.zst") || exists(name, ".peak");
}

// gmtime takes a lock and may allocate.
static void format_timestamp(char *out, size_t size, uint64_t time) {
    unsigned seconds = time / HH_SECOND % 86400, day = time / HH_SECOND / 86400;
    unsigned year = 1970, month = 1;
    for (;;) {
        bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        unsigned days = month == 2 ? 28U + leap : 30 + (month + month / 8) % 2;
        if (day < days)
            break;
        day -= days;
        year += month / 12;
        month = month % 12 + 1;
    }
    hh_format(out, size, "%u%02u%02uT%02u%02u%02u.%06luZ", year, month, day + 1, seconds / 3600,
              seconds / 60 % 60, seconds % 60, time % HH_SECOND / HH_MICROSECOND);
}

struct clearing {
    const char *name, *base;
    enum hh_earlier_files files;
    bool delete;
    char archive[HH_PATH_ROOM]; // empty until a file needs it
};

static int make_archive(struct clearing *clearing) {
    long error = -EEXIST;
    for (uint64_t time = hh_clock(CLOCK_REALTIME); error == -EEXIST; time += HH_MICROSECOND) {
        size_t length = hh_format(clearing->archive, HH_PATH_ROOM, "%s.old-", clearing->name);
        format_timestamp(clearing->archive + length, HH_PATH_ROOM - length, time);
        error = HH_SYSCALL(SYS_mkdirat, AT_FDCWD, clearing->archive, 0775);
    }
    return (int)error;
}

static int clear_entry(struct clearing *clearing, const char *entry) {
    const char *ending = entry;
    if (!skip_text(&ending, clearing->base) || !is_ending_of(ending, clearing->files))
        return 0;
    char from[HH_PATH_ROOM], to[HH_PATH_ROOM];
    hh_format(from, sizeof from, "%s%s", clearing->name, ending);
    struct stat file;
    if (hh_lstat(from, &file) != 0 || S_ISDIR(file.st_mode) ||
        (!S_ISREG(file.st_mode) && hh_place_is_stream(from)))
        return 0;
    if (clearing->delete)
        return hh_unlink(from);
    int error = *clearing->archive ? 0 : make_archive(clearing);
    hh_format(to, sizeof to, "%s/%s", clearing->archive, entry);
    return error ? error : hh_rename(from, to);
}

static int clear_directory(struct clearing *clearing, int directory) {
    _Alignas(struct dirent64) char entries[32 * HH_KIB];
    long size;
    while ((size = HH_SYSCALL(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen) {
            int error = clear_entry(clearing, ((struct dirent64 *)at)->d_name);
            if (error)
                return error;
        }
    }
    return (int)size;
}

int hh_earlier_run_clear(const char *name, enum hh_earlier_files files, bool delete) {
    struct clearing clearing = {name, strrchr(name, '/') + 1, files, delete, ""};
    char path[HH_PATH_ROOM];
    hh_format(path, sizeof path, "%.*s", (int)(clearing.base - name), name);
    int directory = hh_open(path, O_RDONLY | O_DIRECTORY, 0);
    // A drop box may be written to but not listed.
    if (directory < 0)
        return hh_earlier_run_began(name, files) ? directory : 0;
    int error = clear_directory(&clearing, directory);
    hh_close(directory);
    if (*clearing.archive && error)
        HH_SYSCALL(SYS_unlinkat, AT_FDCWD, clearing.archive, AT_REMOVEDIR);
    else if (*clearing.archive)
        hh_message(HH_PROGRESS, "hotheap: moved an earlier run's files to %s", clearing.archive);
    return error;
}

void hh_earlier_image_keep(const char *path) {
    char kept[HH_PATH_ROOM];
    unsigned number = 0;
    do
        hh_format(kept, sizeof kept, "%s.exec%u", path, ++number);
    while (exists(kept, ""));
    hh_rename(path, kept);
}
