#include "profile/place.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>

enum { READER_WAIT_MILLISECONDS = 2000, CLAIM_ATTEMPTS = 4 };

// Another user's entry in a directory that anyone may write to.
static bool is_planted(const char *path, const struct stat *entry) {
    if (entry->st_uid == 0 || entry->st_uid == geteuid())
        return false;
    char directory[HH_PATH_ROOM];
    hh_format(directory, sizeof directory, "%.*s/", (int)(strrchr(path, '/') - path), path);
    struct stat parent;
    return hh_stat(directory, &parent) != 0 ||
           ((parent.st_mode & S_IWOTH) && parent.st_uid != entry->st_uid);
}

static int check_each_directory(const char *path) {
    for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
        char directory[HH_PATH_ROOM];
        hh_format(directory, sizeof directory, "%.*s", (int)(end - path), path);
        struct stat entry;
        int error = hh_lstat(directory, &entry);
        if (error)
            return error;
        if (S_ISLNK(entry.st_mode) && is_planted(directory, &entry))
            return -EACCES;
    }
    return 0;
}

int hh_place_check(const char *path) {
    // While a name leads to the directory that has passed, the way there does not matter.
    static char passed_name[HH_PATH_ROOM];
    static struct stat passed;
    char name[HH_PATH_ROOM];
    hh_format(name, sizeof name, "%.*s/", (int)(strrchr(path, '/') - path), path);
    struct stat found;
    int error = hh_stat(name, &found);
    if (error || (hh_same_file(&found, &passed) && strcmp(name, passed_name) == 0))
        return error;
    if ((error = check_each_directory(path)) == 0) {
        hh_format(passed_name, sizeof passed_name, "%s", name);
        passed = found;
    }
    return error;
}

static bool names_a_descriptor(const char *path) {
    static const char prefixes[][sizeof "/proc/self/fd/"] = {"/dev/stdout", "/dev/stderr",
                                                             "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < HH_COUNT(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

bool hh_place_is_stream(const char *path) {
    struct stat entry;
    if (names_a_descriptor(path))
        return true;
    if (hh_lstat(path, &entry) != 0 || is_planted(path, &entry))
        return false;
    if (S_ISLNK(entry.st_mode) && hh_stat(path, &entry) != 0)
        return false;
    return !S_ISREG(entry.st_mode) && !S_ISDIR(entry.st_mode);
}

int hh_place_open_stream(const char *path) {
    for (int waited = 0;; waited++) {
        int descriptor = hh_open(path, O_WRONLY | O_APPEND | O_NONBLOCK, 0);
        if (descriptor != -ENXIO || waited == READER_WAIT_MILLISECONDS)
            return descriptor;
        struct timespec pause = hh_timespec(HH_MILLISECOND);
        HH_SYSCALL(SYS_nanosleep, &pause);
    }
}

void hh_place_hidden(char out[HH_PATH_ROOM], const char *path, const char *kind,
                     const char *extension) {
    const char *name = strrchr(path, '/') + 1;
    hh_format(out, HH_PATH_ROOM, "%.*s.%s.%s.%s", (int)(name - path), path, name, kind, extension);
}

// A mapping keeps the file open, and so locked, after its descriptor is closed.
static int hold_lock(int descriptor, const char *lock_path, struct hh_claim *claim) {
    // On a file system without locks the name is taken on trust.
    if (HH_SYSCALL(SYS_flock, descriptor, LOCK_EX | LOCK_NB) == -EWOULDBLOCK)
        return -EWOULDBLOCK;
    struct stat named;
    int error = hh_fstat(descriptor, &claim->file);
    if (error)
        return error;
    if (hh_lstat(lock_path, &named) != 0 || !hh_same_file(&named, &claim->file))
        return -ESTALE;
    long mapping = HH_SYSCALL(SYS_mmap, NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
    claim->mapping = hh_syscall_failed(mapping) ? NULL : (void *)mapping;
    if (claim->mapping)
        hh_advise(claim->mapping, hh_os_page_size(), MADV_DONTFORK);
    claim->held = true;
    return 0;
}

static int try_claim(const char *lock_path, struct hh_claim *claim) {
    int descriptor = hh_open(lock_path, O_RDWR | O_CREAT | O_EXCL, HH_FILE_MODE);
    claim->is_new = descriptor >= 0;
    if (descriptor == -EEXIST) {
        descriptor = hh_open(lock_path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
        if (descriptor < 0)
            return descriptor == -ENOENT ? -ESTALE : -EWOULDBLOCK;
    }
    if (descriptor < 0)
        return descriptor;
    int error = hold_lock(descriptor, lock_path, claim);
    hh_close(descriptor);
    return error;
}

int hh_place_claim(const char *lock_path, struct hh_claim *claim) {
    // The file goes away with its last holder, which may be just after we have opened it.
    int error = -ESTALE;
    for (int attempt = 0; error == -ESTALE && attempt < CLAIM_ATTEMPTS; attempt++)
        error = try_claim(lock_path, claim);
    return error == -ESTALE ? -EWOULDBLOCK : error;
}

void hh_place_give_up(const char *lock_path, struct hh_claim *claim) {
    if (lock_path)
        hh_unlink(lock_path);
    if (claim->mapping)
        HH_SYSCALL(SYS_munmap, claim->mapping, 1);
    claim->held = false;
}

int hh_place_reopen(const char *path, const struct stat *file) {
    struct stat found;
    int descriptor = hh_open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (descriptor < 0 || (hh_fstat(descriptor, &found) == 0 && hh_same_file(&found, file)))
        return descriptor;
    hh_close(descriptor);
    return -ESTALE;
}
