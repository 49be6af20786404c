// Where a profile may go, in directories that other users and other processes share.
// Paths are absolute. Only inside a job of the writer. A failure is a negated error number.
#pragma once

#include "base/file.h"

#include <limits.h>

// Room for what is added to a name. The kernel refuses a result that is too long.
#define HH_PATH_ROOM (PATH_MAX + 128)
#define HH_FILE_MODE 0664

// Fails if one of the path's directories is a link that another user has planted.
int hh_place_check(const char *path);

// Whether this is a device, a pipe or a descriptor such as /dev/stdout, and was not planted.
bool hh_place_is_stream(const char *path);
// Gives a pipe's reader a moment to arrive.
int hh_place_open_stream(const char *path);

// The hidden file DIRECTORY/.NAME.KIND.EXTENSION beside `path`.
void hh_place_hidden(char out[HH_PATH_ROOM], const char *path, const char *kind,
                     const char *extension);

// Tells other processes that a name is in use, until it is given up, or until exec or death of any
// kind. It is a lock on a hidden file; it holds no descriptor and is not inherited.
struct hh_claim {
    bool held;
    bool is_new; // we made the file, so it is empty and nobody else's
    struct stat file;
    void *mapping;
};

// -EWOULDBLOCK if another process has it.
int hh_place_claim(const char *lock_path, struct hh_claim *claim);
// `lock_path` is NULL if the file has been renamed.
void hh_place_give_up(const char *lock_path, struct hh_claim *claim);

// Opens for writing what is at `path`, if that is still `file`.
int hh_place_reopen(const char *path, const struct stat *file);
