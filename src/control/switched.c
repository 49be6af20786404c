#include "control/switched.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cpu/cpu.h"
#include "profile/place.h"

#define REFRESH_INTERVAL (4 * HH_SECOND)
// The helper blocks all signals and shares no descriptor with the program, so nothing can wake it.
#define LOOK_INTERVAL (25 * HH_MILLISECOND)
// The helper may be waiting for a lock that a dying thread holds.
#define SAVE_PATIENCE (2 * HH_SECOND)

static _Atomic int copy = -1;
static uint64_t next_refresh;
static _Atomic uint64_t saves_wanted, saves_done;

static void write_profile(struct hh_output *out) {
    hh_cpu_write(HH_CPU_SWITCHED, out);
}

// In place, since we have no directory. After a failure the file lacks its last line, which
// readers notice.
static struct hh_bytes renew_copy(const char *reason) {
    struct hh_bytes profile = hh_write_memory(reason, write_profile);
    if (profile.start && copy >= 0) {
        HH_SYSCALL(SYS_lseek, copy, 0, SEEK_SET);
        hh_write_all(copy, profile.start, profile.size, 0);
        HH_SYSCALL(SYS_ftruncate, copy, HH_SYSCALL(SYS_lseek, copy, 0, SEEK_CUR));
    }
    next_refresh = hh_clock(CLOCK_MONOTONIC) + REFRESH_INTERVAL;
    return profile;
}

void hh_switched_start(int file) {
    if (!hh_cpu_start(HH_CPU_SWITCHED, NULL)) {
        hh_close(file);
        return;
    }
    copy = file;
    hh_bytes_free(renew_copy("still running"));
}

bool hh_switched_stop(struct hh_bytes *profile) {
    if (!hh_cpu_stop(HH_CPU_SWITCHED))
        return false;
    *profile = renew_copy("request");
    hh_close(atomic_exchange(&copy, -1));
    return true;
}

uint64_t hh_switched_tend(void) {
    if (copy < 0)
        return UINT64_MAX;
    uint64_t wanted = saves_wanted;
    if (wanted != saves_done || hh_clock(CLOCK_MONOTONIC) >= next_refresh)
        hh_bytes_free(renew_copy(wanted != saves_done ? "ended before cpu-off" : "still running"));
    saves_done = wanted;
    return LOOK_INTERVAL;
}

void hh_switched_path(char *path) {
    char link[64];
    hh_format(link, sizeof link, "/proc/thread-self/fd/%d", copy);
    long length = HH_SYSCALL(SYS_readlinkat, AT_FDCWD, link, path, HH_PATH_ROOM - 1);
    path[HH_MAX(length, 0)] = '\0';
}

void hh_switched_save(void) {
    if (copy < 0)
        return;
    uint64_t wanted = ++saves_wanted, deadline = hh_clock(CLOCK_MONOTONIC) + SAVE_PATIENCE;
    struct timespec pause = hh_timespec(HH_MILLISECOND);
    while (copy >= 0 && saves_done < wanted && hh_clock(CLOCK_MONOTONIC) < deadline)
        HH_SYSCALL(SYS_nanosleep, &pause);
}

void hh_switched_forget(void) {
    copy = -1;
    saves_done = saves_wanted = 0;
}
