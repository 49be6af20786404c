#include "shim/api/timers.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/syscall.h"
#include "base/thread.h"
#include "profile/names.h"

#define RECENT_BITS 12
#define TALLIES_PER_BLOCK 128
#define FIRST_TIMERS 16
// A reader gives up on a tally whose writer it has itself interrupted.
#define MOST_READS 10000

// Written by its thread alone, with `version` odd meanwhile.
struct tally {
    _Atomic uint32_t version;
    uint32_t id;
    _Atomic uint64_t calls, total, minimum, maximum, squares_low, squares_high;
    char name[];
};

enum state { SPARE, OPEN, CLOSED_ELSEWHERE };

// Only the thread that opened it changes its links.
struct hotheap_timer {
    struct hotheap_timer *outer, *inner; // `outer` also links the spare ones
    struct hh_thread *_Atomic thread;    // NULL once that has ended
    struct tally *tally;
    uint64_t start;
    _Atomic enum state state;
    uint32_t outer_label; // as it was at the start
};

// What a thread has. It passes to the next thread that takes over the record.
struct sheet {
    struct hotheap_timer *innermost, *spare;
    uint16_t recent[1 << RECENT_BITS]; // ids, in pairs, by the address of the name
    // One more, for the ids of names that two threads added at once.
    struct tally *_Atomic *_Atomic blocks[HH_MOST_NAMES / TALLIES_PER_BLOCK + 1];
};

static _Atomic uint32_t last_id;

static void end_thread(struct hh_thread *thread, bool vanished) {
    struct sheet *sheet = HH_LOAD(thread->parts[HH_PART_TIMERS]);
    for (struct hotheap_timer *timer = sheet->innermost; timer; timer = timer->outer)
        HH_STORE(timer->thread, NULL);
    sheet->innermost = NULL;
    if (vanished)
        sheet->spare = NULL;
}

static HH_COLD struct sheet *make_sheet(void) {
    struct hh_thread *thread = hh_thread_attach();
    if (thread && !HH_LOAD(thread->parts[HH_PART_TIMERS])) {
        hh_thread_on_end(HH_PART_TIMERS, end_thread);
        thread->parts[HH_PART_TIMERS] = hh_permanent(sizeof(struct sheet), HH_USE_PROFILER);
    }
    return thread ? HH_LOAD(thread->parts[HH_PART_TIMERS]) : NULL;
}

HH_INLINE struct sheet *own_sheet(void) {
    struct sheet *sheet = hh_this_thread ? HH_LOAD(hh_this_thread->parts[HH_PART_TIMERS]) : NULL;
    return HH_LIKELY(sheet) ? sheet : make_sheet();
}

HH_INLINE struct tally *_Atomic *place_of(struct sheet *sheet, uint32_t id) {
    struct tally *_Atomic *block = sheet ? sheet->blocks[id / TALLIES_PER_BLOCK] : NULL;
    return block ? &block[id % TALLIES_PER_BLOCK] : NULL;
}

static HH_COLD struct tally *add_tally(struct sheet *sheet, uint32_t id, const char *name) {
    if (!place_of(sheet, id))
        sheet->blocks[id / TALLIES_PER_BLOCK] =
            hh_permanent(TALLIES_PER_BLOCK * sizeof(void *), HH_USE_PROFILER);
    size_t length = strnlen(name, HH_NAME_MAX);
    struct tally *tally =
        place_of(sheet, id) ? hh_permanent(sizeof *tally + length + 1, HH_USE_PROFILER) : NULL;
    if (!tally)
        return NULL;
    tally->id = id;
    HH_STORE(tally->minimum, UINT64_MAX);
    memcpy(tally->name, name, length);
    for (uint32_t last = last_id; last < id && !atomic_compare_exchange_weak(&last_id, &last, id);)
        continue;
    *place_of(sheet, id) = tally;
    return tally;
}

static HH_NOINLINE struct tally *find_tally(struct sheet *sheet, const char *name) {
    static atomic_bool told;
    uint32_t id = hh_name_id(HH_NAME_LABEL, name);
    if (id && id / TALLIES_PER_BLOCK < HH_COUNT(sheet->blocks)) {
        struct tally *_Atomic *place = place_of(sheet, id);
        return place && HH_LOAD(*place) ? HH_LOAD(*place) : add_tally(sheet, id, name);
    }
    if (*name && !atomic_exchange(&told, true))
        hh_message(HH_WARNING, "hotheap: timers with more than %d names are left out",
                   HH_MOST_NAMES);
    return NULL;
}

// The address is only a hint: a buffer may hold another name by now.
HH_INLINE struct tally *tally_of(struct sheet *sheet, const char *name) {
    uint16_t *pair = &sheet->recent[hh_hash_word((uintptr_t)name) >> (64 - RECENT_BITS) & ~1U];
    for (int i = 0; i < 2 && pair[i]; i++) {
        struct tally *tally = HH_LOAD(*place_of(sheet, pair[i]));
        if (HH_LIKELY(strcmp(tally->name, name) == 0))
            return tally;
    }
    struct tally *tally = find_tally(sheet, name);
    if (tally)
        pair[1] = pair[0], pair[0] = (uint16_t)tally->id;
    return tally;
}

HH_INLINE void add_time(struct tally *tally, uint64_t time) {
    unsigned __int128 squares = (unsigned __int128)HH_LOAD(tally->squares_high) << 64;
    squares += HH_LOAD(tally->squares_low) + (unsigned __int128)time * time;
    uint32_t version = HH_LOAD(tally->version);
    HH_STORE(tally->version, version + 1);
    atomic_thread_fence(memory_order_release);
    HH_ADD_ALONE(tally->calls, 1);
    HH_ADD_ALONE(tally->total, time);
    if (time < HH_LOAD(tally->minimum))
        HH_STORE(tally->minimum, time);
    if (time > HH_LOAD(tally->maximum))
        HH_STORE(tally->maximum, time);
    HH_STORE(tally->squares_low, (uint64_t)squares);
    HH_STORE(tally->squares_high, (uint64_t)(squares >> 64));
    atomic_store_explicit(&tally->version, version + 2, memory_order_release);
}

HH_INLINE void make_spare(struct sheet *sheet, struct hotheap_timer *timer) {
    HH_STORE(timer->state, SPARE);
    timer->outer = sheet->spare;
    sheet->spare = timer;
}

HH_INLINE void unlink_timer(struct sheet *sheet, struct hotheap_timer *timer) {
    *(timer->inner ? &timer->inner->outer : &sheet->innermost) = timer->outer;
    if (timer->outer)
        timer->outer->inner = timer->inner;
    make_spare(sheet, timer);
}

HH_INLINE bool is_closed(struct hotheap_timer *timer) {
    return atomic_load_explicit(&timer->state, memory_order_acquire) == CLOSED_ELSEWHERE;
}

// The label of the innermost timer that is still open.
HH_INLINE uint32_t open_label(struct sheet *sheet) {
    while (sheet->innermost && HH_UNLIKELY(is_closed(sheet->innermost)))
        unlink_timer(sheet, sheet->innermost);
    return sheet->innermost ? sheet->innermost->tally->id : 0;
}

// Takes back those that other threads have closed, and doubles the number if they are few.
static HH_COLD bool find_spare_timers(struct sheet *sheet) {
    size_t found = 0, open = 0;
    for (struct hotheap_timer *timer = sheet->innermost, *outer; timer; timer = outer) {
        outer = timer->outer;
        if (is_closed(timer))
            unlink_timer(sheet, timer), found++;
        else
            open++;
    }
    size_t more = found > open ? 0 : HH_MAX(open, FIRST_TIMERS);
    struct hotheap_timer *fresh = more ? hh_permanent(more * sizeof *fresh, HH_USE_PROFILER) : NULL;
    while (fresh && more--)
        make_spare(sheet, &fresh[more]);
    return sheet->spare;
}

struct hotheap_timer *hh_timer_open(const char *name) {
    struct sheet *sheet = own_sheet();
    struct tally *tally = sheet && name ? tally_of(sheet, name) : NULL;
    if (HH_UNLIKELY(!tally || (!sheet->spare && !find_spare_timers(sheet))))
        return NULL;
    uint32_t outer_label = open_label(sheet);
    struct hotheap_timer *timer = sheet->spare;
    sheet->spare = timer->outer;
    timer->outer = sheet->innermost, timer->inner = NULL;
    timer->tally = tally, timer->outer_label = outer_label;
    HH_STORE(timer->thread, hh_this_thread);
    HH_STORE(timer->state, OPEN);
    if (timer->outer)
        timer->outer->inner = timer;
    sheet->innermost = timer;
    HH_STORE(hh_this_thread->label, tally->id);
    timer->start = hh_clock(CLOCK_MONOTONIC);
    return timer;
}

// As when a coroutine has moved.
static HH_COLD void close_elsewhere(struct hotheap_timer *timer, uint64_t time) {
    struct sheet *sheet = own_sheet();
    struct tally *tally = sheet ? tally_of(sheet, timer->tally->name) : NULL;
    if (tally)
        add_time(tally, time);
    struct hh_thread *opener = HH_LOAD(timer->thread);
    uint32_t label = timer->tally->id;
    if (opener)
        atomic_compare_exchange_strong(&opener->label, &label, timer->outer_label);
    atomic_store_explicit(&timer->state, CLOSED_ELSEWHERE, memory_order_release);
}

uint64_t hh_timer_close(struct hotheap_timer *timer) {
    if (HH_UNLIKELY(!timer || HH_LOAD(timer->state) != OPEN))
        return 0;
    uint64_t time = hh_clock(CLOCK_MONOTONIC) - timer->start;
    struct hh_thread *thread = hh_this_thread;
    if (HH_UNLIKELY(!thread || HH_LOAD(timer->thread) != thread)) {
        close_elsewhere(timer, time);
        return time;
    }
    struct sheet *sheet = HH_LOAD(thread->parts[HH_PART_TIMERS]);
    add_time(timer->tally, time);
    unlink_timer(sheet, timer);
    HH_STORE(thread->label, open_label(sheet));
    return time;
}

uint32_t hh_timers_last_id(void) {
    return last_id;
}

static struct tally *tally_in(struct hh_thread *thread, uint32_t id) {
    struct tally *_Atomic *place = place_of(thread->parts[HH_PART_TIMERS], id);
    return place ? *place : NULL;
}

static struct hh_timer_sums read_tally(struct tally *tally) {
    for (int reads = 1;; reads++) {
        uint32_t version = atomic_load_explicit(&tally->version, memory_order_acquire);
        struct hh_timer_sums sums = {
            tally->name,
            HH_LOAD(tally->calls),
            HH_LOAD(tally->total),
            HH_LOAD(tally->minimum),
            HH_LOAD(tally->maximum),
            (unsigned __int128)HH_LOAD(tally->squares_high) << 64 | HH_LOAD(tally->squares_low),
        };
        atomic_thread_fence(memory_order_acquire);
        if ((version % 2 == 0 && version == HH_LOAD(tally->version)) || reads == MOST_READS)
            return sums;
        HH_SYSCALL(SYS_sched_yield);
    }
}

struct hh_timer_sums hh_timer_sums(uint32_t id) {
    struct hh_timer_sums sums = {.minimum = UINT64_MAX};
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        struct tally *tally = tally_in(thread, id);
        struct hh_timer_sums part = tally ? read_tally(tally) : (struct hh_timer_sums){0};
        if (part.calls)
            sums = (struct hh_timer_sums){part.name,
                                          sums.calls + part.calls,
                                          sums.total + part.total,
                                          HH_MIN(sums.minimum, part.minimum),
                                          HH_MAX(sums.maximum, part.maximum),
                                          sums.squares + part.squares};
    }
    return sums;
}

void hh_timers_after_fork(void) {
    for (uint32_t id = last_id; id; id--) {
        for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
            struct tally *tally = tally_in(thread, id);
            if (tally)
                *tally = (struct tally){.id = id, .minimum = UINT64_MAX};
        }
    }
}
