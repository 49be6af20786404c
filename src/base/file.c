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

int hh_write_all(int descriptor, const char *bytes, size_t size, uint64_t patience) {
    hh_signals pending = 0;
    HH_SYSCALL(SYS_rt_sigpending, &pending, sizeof pending);
    while (size) {
        long written = write_some(descriptor, bytes, size, patience);
        // Ours merges with one that was pending, and a second one is the program's.
        if (written == -EPIPE || written == -EFBIG)
            hh_discard_one(HH_SIGNAL(written == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending);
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
