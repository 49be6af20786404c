#include "cpu/ticker.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/random.h"
#include "base/settings.h"
#include "cpu/cpu.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

// The kinds of a thread's CPU clock. The first two advance by ticks, the last exactly.
enum cpu_clock { USER_AND_KERNEL_TICKS, USER_TICKS, SCHEDULED_TIME };

// Time that perf missed waits for a tick in the kernel, but no more than this many ticks of it.
#define MOST_WAITING_TICKS 8

static char cookie; // its address marks our timers' signals
static _Atomic bool perf_used, perf_refused;

int hh_cpu_signal(void) {
    return hh_settings.cpu_signal ? hh_settings.cpu_signal : SIGPROF;
}

uint64_t hh_ticker_period(void) {
    return HH_SECOND / HH_MICROSECOND / hh_settings.cpu_frequency * HH_MICROSECOND;
}

static uint64_t tick_length(void) {
    static _Atomic uint64_t length;
    struct timespec resolution;
    if (!HH_LOAD(length) && clock_getres(CLOCK_MONOTONIC_COARSE, &resolution) == 0)
        HH_STORE(length, (uint64_t)resolution.tv_nsec);
    return HH_LOAD(length);
}

// As pthread_getcpuclockid encodes them. A `tid` of 0 is the calling thread.
static clockid_t thread_clock(pid_t tid, enum cpu_clock kind) {
    return (clockid_t)(~(unsigned)tid << 3 | 4 | kind);
}

static clockid_t sampled_clock(pid_t tid) {
    return hh_settings.cpu_realtime ? CLOCK_MONOTONIC : thread_clock(tid, SCHEDULED_TIME);
}

static uint64_t kernel_time(void) {
    // In this order, a tick in between cannot pass for one in the kernel twice.
    uint64_t user = hh_clock(thread_clock(0, USER_TICKS));
    return hh_clock(thread_clock(0, USER_AND_KERNEL_TICKS)) - user;
}

static struct timespec to_timespec(uint64_t time) {
    return (struct timespec){(time_t)(time / HH_SECOND), (long)(time % HH_SECOND)};
}

static void set_timer(int timer, uint64_t first, uint64_t interval) {
    struct itimerspec times = {to_timespec(interval), to_timespec(first)};
    HH_SYSCALL(SYS_timer_settime, timer, 0, &times, NULL);
}

int hh_timer_start(clockid_t clock, pid_t tid, uint64_t first, uint64_t interval) {
    struct sigevent event = {.sigev_notify = tid ? SIGEV_THREAD_ID : SIGEV_SIGNAL,
                             .sigev_signo = hh_cpu_signal(),
                             .sigev_value.sival_ptr = &cookie,
                             ._sigev_un._tid = tid};
    int timer = 0;
    long result = HH_SYSCALL(SYS_timer_create, clock, &event, &timer);
    if (result < 0)
        return (int)result;
    set_timer(timer, first, interval);
    return timer;
}

void hh_timer_stop(int timer) {
    HH_SYSCALL(SYS_timer_delete, timer);
}

static uint64_t random_phase(void) {
    return hh_random_seed() % hh_ticker_period();
}

void hh_ticker_arm(struct hh_ticker *ticker, pid_t tid, bool from_birth) {
    static _Atomic bool warned;
    bool wall = hh_settings.cpu_realtime;
    ticker->armed_at = from_birth && !wall ? 0 : hh_clock(sampled_clock(tid));
    HH_STORE(ticker->tuned, false);
    atomic_store(&ticker->tid, tid);
    // On a CPU clock, this expires at the first tick.
    uint64_t first = 1 + (wall ? random_phase() : 0);
    ticker->timer = hh_timer_start(sampled_clock(tid), tid, first, hh_ticker_period());
    if (ticker->timer >= 0)
        return;
    atomic_store(&ticker->tid, 0);
    // EINVAL means that the thread has just ended.
    if (ticker->timer != -EINVAL && !atomic_exchange(&warned, true))
        hh_message(HH_WARNING, "hotheap: cannot create a timer (%s), so threads go unsampled",
                   hh_error_text(ticker->timer));
}

void hh_ticker_disarm(struct hh_ticker *ticker) {
    if (!atomic_exchange(&ticker->tid, 0))
        return;
    hh_timer_stop(ticker->timer);
    void *page = atomic_exchange(&ticker->perf_page, NULL);
    if (page)
        HH_SYSCALL(SYS_munmap, page, hh_os_page_size());
}

// Returns the event's page, or a negated error number.
static long open_perf_event(pid_t tid) {
    // Ticks interrupt the thread anyway, so the event only makes up the rest of the rate.
    uint64_t period = hh_ticker_period(), tick = tick_length();
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period * tick / (tick - period),
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .remove_on_exec = 1};
    long event = HH_SYSCALL(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return event;
    HH_STORE(perf_used, true);
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    long result = HH_SYSCALL(SYS_fcntl, event, F_SETOWN_EX, &owner);
    if (result == 0)
        result = HH_SYSCALL(SYS_fcntl, event, F_SETSIG, hh_cpu_signal());
    if (result == 0)
        result = HH_SYSCALL(SYS_fcntl, event, F_SETFL, O_ASYNC);
    if (result == 0)
        result = HH_SYSCALL(SYS_mmap, NULL, hh_os_page_size(), PROT_READ, MAP_SHARED, event, 0);
    hh_close((int)event);
    return result;
}

static bool add_perf_event(struct hh_ticker *ticker) {
    static _Atomic bool warned;
    long page = HH_LOAD(perf_refused) ? -EPERM : open_perf_event(HH_LOAD(ticker->tid));
    if (!hh_syscall_failed(page)) {
        HH_STORE(ticker->perf_page, (void *)page);
        return true;
    }
    if (page == -EACCES || page == -ENOSYS)
        HH_STORE(perf_refused, true);
    if (!atomic_exchange(&warned, true))
        hh_message(HH_WARNING,
                   "hotheap: perf events are not available (%s), so CPU samples come at %lu Hz, "
                   "weighted to give the right times",
                   hh_error_text((int)page), HH_SECOND / tick_length());
    return false;
}

bool hh_ticker_sent(const siginfo_t *info) {
    return info->si_code == SI_TIMER ? info->si_value.sival_ptr == &cookie
                                     : info->si_code == POLL_IN && HH_LOAD(perf_used);
}

// Takes the whole periods out of the balance that are above `reserve`.
static uint64_t withdraw(struct hh_ticker *ticker, uint64_t reserve) {
    int64_t period = (int64_t)hh_ticker_period();
    int64_t periods = HH_MAX((ticker->balance - (int64_t)reserve) / period, 0);
    ticker->balance -= periods * period;
    return (uint64_t)periods;
}

uint64_t hh_ticker_tune(struct hh_ticker *ticker) {
    uint64_t period = hh_ticker_period(), tick = tick_length();
    bool wall = hh_settings.cpu_realtime;
    bool with_perf = !wall && period < tick && add_perf_event(ticker);
    ticker->clock = hh_clock(sampled_clock(0));
    ticker->surplus = 0;
    // A tick hits a short thread with a chance in proportion to its life, so counting the first as
    // a whole tick is unbiased. For longer threads it makes up for the time after their last.
    uint64_t elapsed = ticker->clock - ticker->armed_at;
    ticker->balance = (int64_t)(wall ? elapsed + period - elapsed % period + period / 2
                                     : HH_MAX(elapsed, tick) + random_phase());
    uint64_t periods = withdraw(ticker, 0);
    if (with_perf) {
        ticker->kernel_clock = kernel_time();
        ticker->balance = 0;
        set_timer(ticker->timer, tick / 2, tick / 2);
    } else if (!wall) {
        set_timer(ticker->timer, period - (uint64_t)ticker->balance, period);
    }
    HH_STORE(ticker->tuned, true);
    return periods;
}

static void read_clock(struct hh_ticker *ticker) {
    uint64_t now = hh_clock(sampled_clock(0));
    ticker->balance += (int64_t)(now - ticker->clock);
    ticker->clock = now;
}

uint64_t hh_ticker_settle(struct hh_ticker *ticker) {
    if (!HH_LOAD(ticker->perf_page))
        return 0;
    read_clock(ticker);
    // Anything more piled up while the signal was blocked, and belongs to no stack that we saw.
    int64_t most = (int64_t)((MOST_WAITING_TICKS + 1) * tick_length());
    ticker->balance = HH_MIN(ticker->balance, most);
    return withdraw(ticker, 0);
}

uint64_t hh_ticker_weigh(struct hh_ticker *ticker, const siginfo_t *info) {
    int64_t period = (int64_t)hh_ticker_period();
    if (info->si_code != SI_TIMER) {
        if (ticker->surplus) {
            ticker->surplus--;
            return 0;
        }
        ticker->balance -= period;
        return 1;
    }
    read_clock(ticker);
    if (!HH_LOAD(ticker->perf_page))
        return withdraw(ticker, 0);

    uint64_t kernel = kernel_time(), periods = 0;
    if (kernel > ticker->kernel_clock) {
        periods = withdraw(ticker, 0);
    } else if (ticker->balance > -period) {
        ticker->balance -= period;
        periods = 1 + withdraw(ticker, MOST_WAITING_TICKS * tick_length());
    }
    ticker->kernel_clock = kernel;
    // Perf also counts the time that a hypervisor takes away.
    ticker->surplus = (uint64_t)HH_MAX(-ticker->balance / period - 2, 0);
    return periods;
}
