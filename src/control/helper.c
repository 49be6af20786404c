#include "control/helper.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/message.h"
#include "base/settings.h"
#include "base/signal_mask.h"
#include "base/text.h"
#include "control/libc.h"
#include "control/socket.h"
#include "control/switched.h"
#include "heap/heap.h"

#include <linux/close_range.h>
#include <linux/futex.h>
#include <sys/prctl.h>

// How often it looks at standard error and, while it waits for clients, at `running`.
#define CHECK_INTERVAL HH_SECOND

static pthread_t thread;
static _Atomic uint32_t running;
static uint64_t start_time;

// With a table of descriptors of its own, the helper never takes a number that the program expects
// to get, and the program cannot close a file under it. Only standard error is kept.
static bool leave_shared_descriptors(void) {
    if (HH_SYSCALL(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        return false;
    hh_close(STDIN_FILENO);
    hh_close(STDOUT_FILENO);
    return true;
}

// Whoever reads standard error waits for our copy to close, so it must not outlast the program's.
static bool keep_stderr(void) {
    struct stat ours, programs;
    if (hh_fstat(STDERR_FILENO, &ours) == 0 && hh_stat("/proc/self/fd/2", &programs) == 0 &&
        hh_same_file(&ours, &programs))
        return true;
    hh_close(STDERR_FILENO);
    return false;
}

static void sleep_until(uint64_t time) {
    struct timespec deadline = hh_timespec(time);
    HH_SYSCALL(SYS_futex, &running, FUTEX_WAIT_BITSET_PRIVATE, true, &deadline, NULL,
               FUTEX_BITSET_MATCH_ANY);
}

static void dump(uint64_t interval) {
    char reason[64];
    bool whole_seconds = interval % HH_SECOND == 0;
    hh_format(reason, sizeof reason, "%lu %s since the last dump",
              interval / (whole_seconds ? HH_SECOND : HH_MILLISECOND),
              whole_seconds ? "sec" : "ms");
    if (hh_heap_running())
        hh_heap_dump(reason);
}

static bool open_socket(bool has_own_descriptors) {
    int error = has_own_descriptors ? hh_socket_open() : -ENOSYS;
    if (error)
        hh_message(HH_WARNING, "hotheap: HOTHEAP_CONTROL is off, as %s: %s",
                   has_own_descriptors ? "its socket cannot be made" : "close_range is needed",
                   hh_error_text(error));
    return !error;
}

static void *run(void *unused) {
    // libc leaves out its own signals, by one of which setuid reaches every thread.
    sigset_t all;
    sigfillset(&all);
    hh_restore_signals(*hh_signals_in(&all) & HH_ALL_SIGNALS);
    HH_SYSCALL(SYS_prctl, PR_SET_NAME, "hotheap");
    bool holds_stderr = leave_shared_descriptors();
    bool listening = hh_settings.control && open_socket(holds_stderr);
    uint64_t interval = hh_settings.time_interval;
    uint64_t due = interval ? start_time + interval : UINT64_MAX;
    while (running && (listening || interval)) {
        uint64_t now = hh_clock(CLOCK_MONOTONIC);
        holds_stderr = holds_stderr && keep_stderr();
        if (now >= due) {
            dump(interval);
            // Those that fell due in the meantime are left out.
            due += ((hh_clock(CLOCK_MONOTONIC) - due) / interval + 1) * interval;
        } else if (listening) {
            uint64_t patience = hh_switched_tend();
            patience = HH_MIN(patience, CHECK_INTERVAL);
            hh_socket_serve(HH_MIN(due - now, patience));
        } else {
            sleep_until(holds_stderr ? HH_MIN(due, now + CHECK_INTERVAL) : due);
        }
    }
    struct hh_bytes unclaimed;
    if (hh_switched_stop(&unclaimed))
        hh_bytes_free(unclaimed);
    return unused;
}

void hh_helper_start(void) {
    if (!(hh_settings.time_interval || hh_settings.control) || atomic_exchange(&running, true))
        return;
    start_time = hh_clock(CLOCK_MONOTONIC);
    hh_signals before = hh_block_signals();
    int error = hh_libc()->pthread_create(&thread, NULL, run, NULL);
    hh_restore_signals(before);
    if (error) {
        running = false;
        hh_message(HH_WARNING,
                   "hotheap: no timed dumps or control, as their thread cannot start: %s",
                   hh_error_text(-error));
    }
}

void hh_helper_stop(void) {
    if (!atomic_exchange(&running, false))
        return;
    HH_SYSCALL(SYS_futex, &running, FUTEX_WAKE_PRIVATE, 1);
    pthread_join(thread, NULL);
}

void hh_helper_forget(void) {
    hh_socket_forget();
    hh_switched_forget();
    running = false;
}
