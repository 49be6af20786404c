#include "base/file.h"

#include "base/clock.h"
#include "base/signal_mask.h"

#include <poll.h>
#include <string.h>

static long write_some(int descriptor, const char *bytes, size_t size, uint64_t patience) {
    struct pollfd ready = {.fd = descriptor, .events = POLLOUT};
    struct timespec timeout = hh_timespec(patience);
    if (HH_SYSCALL(SYS_ppoll, &ready, 1, &timeout) == 0)
        return -ETIMEDOUT;
    long written = HH_SYSCALL(SYS_write, descriptor, bytes, size);
    return written == -EAGAIN || written == -EINTR ? 0 : written ? written : -EIO;
}

// The kernel reports a thread's signals and the process's as one set. So a probe is sent: it merges
// with a signal of the thread's, and comes back only if there was none.
static bool is_for_this_thread(int number) {
    enum { NO_SENDER = -1 };
    siginfo_t info = {.si_signo = number, .si_code = SI_USER, .si_pid = NO_SENDER};
    if (!hh_queue_signal(number, &info))
        return true;
    if (!hh_take_signal(HH_SIGNAL(number), &info) || info.si_pid == NO_SENDER)
        return false;
    hh_queue_signal(number, &info);
    return true;
}

// Those that a write can cause, and that are pending for this thread already.
static hh_signals pending_here(void) {
    hh_signals pending = 0;
    HH_SYSCALL(SYS_rt_sigpending, &pending, sizeof pending);
    bool pipe = pending & HH_SIGNAL(SIGPIPE) && is_for_this_thread(SIGPIPE);
    bool limit = pending & HH_SIGNAL(SIGXFSZ) && is_for_this_thread(SIGXFSZ);
    return (pipe ? HH_SIGNAL(SIGPIPE) : 0) | (limit ? HH_SIGNAL(SIGXFSZ) : 0);
}

int hh_write_all(int descriptor, const char *bytes, size_t size, uint64_t patience) {
    hh_signals pending = pending_here();
    while (size) {
        long written = write_some(descriptor, bytes, size, patience);
        // Ours goes to this thread, where it merges with one of the program's, which must stay.
        if (written == -EPIPE || written == -EFBIG)
            hh_take_signal(HH_SIGNAL(written == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending, NULL);
        if (written < 0)
            return (int)written;
        bytes += written;
        size -= (size_t)written;
    }
    return 0;
}

const char *hh_error_text(int negated_error) {
    const char *text = strerrordesc_np(-negated_error);
    return text ? text : "Unknown error";
}
