// The sampler that the allocator calls, and the profiler's life.
#include "alloc/observer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "heap/growth.h"
#include "heap/heap.h"
#include "heap/mappings.h"
#include "heap/pace.h"
#include "heap/poisson.h"
#include "heap/samples.h"
#include "heap/session.h"
#include "heap/triggers.h"

#define SHORT_LIFE HH_MILLISECOND
// Reading the clock twice would double the cost of a sample, so when they come fast only one in so
// many is timed.
#define EXACT_PER_TIMED 64
#define THINNEST_PER_TIMED 8

// A note is a pointer to a struct hh_sample, or, for a block of weight 1 that is not timed, this
// tag with the size and the row.
#define NOTE_TAG 1
#define LARGEST_NOTED_SIZE INT32_MAX

struct recorder {
    uint64_t random;
    uint64_t interval; // with which the pending gap was drawn
    double per_interval;
    uint64_t session_start;
    unsigned shard;
    struct hh_traffic traffic;
    struct hh_sample_pool pool;
};

struct hh_session hh_session;

static HH_NOINLINE struct recorder *prepare_recorder(struct hh_thread *thread) {
    struct recorder *recorder = HH_LOAD(thread->parts[HH_PART_HEAP]);
    if (!recorder && !(recorder = hh_permanent(sizeof *recorder, HH_USE_PROFILER)))
        return NULL;
    uint64_t seed = hh_settings.seed;
    recorder->random = seed ? hh_random(&seed) * (2 * thread->index + 1) : hh_random_seed();
    recorder->session_start = hh_session.start;
    recorder->shard = hh_shard_of(thread);
    recorder->traffic = (struct hh_traffic){.of_first_thread = thread->index == 0};
    HH_STORE(thread->parts[HH_PART_HEAP], recorder);
    return recorder;
}

HH_INLINE struct recorder *recorder_of(struct hh_thread *thread) {
    struct recorder *recorder = HH_LOAD(thread->parts[HH_PART_HEAP]);
    bool ready = recorder && recorder->session_start == HH_LOAD(hh_session.start);
    return HH_LIKELY(ready) ? recorder : prepare_recorder(thread);
}

HH_INLINE int64_t gap_for(struct recorder *recorder, uint64_t interval) {
    if (HH_UNLIKELY(interval != recorder->interval)) {
        recorder->interval = interval;
        recorder->per_interval = 1 / (double)interval;
    }
    if (interval == HH_SAMPLE_EXACT)
        return 0;
    return (int64_t)(hh_exponential(hh_random(&recorder->random)) * (double)(int64_t)interval);
}

static int64_t draw_gap(struct hh_thread *thread) {
    if (hh_settings.only_mmap)
        return INT64_MAX;
    struct recorder *recorder = recorder_of(thread);
    uint64_t mode = hh_session.sample;
    return recorder ? gap_for(recorder, mode == HH_SAMPLE_AUTO ? hh_pace_interval() : mode) : 0;
}

struct amount {
    uint64_t objects, bytes;
};

HH_INLINE struct amount weighted(uint64_t size, double weight) {
    return (struct amount){(uint64_t)(int64_t)(weight * HH_ONE_OBJECT + 0.5),
                           (uint64_t)(int64_t)(weight * (double)(int64_t)size + 0.5)};
}

HH_INLINE uint32_t lifetime_weight(struct recorder *recorder, uint64_t mode) {
    if (hh_pace_is_early() || (mode == HH_SAMPLE_AUTO && recorder->interval < HH_WIDEST_INTERVAL))
        return 1;
    uint32_t per_timed = mode == HH_SAMPLE_EXACT ? EXACT_PER_TIMED : THINNEST_PER_TIMED;
    return hh_random(&recorder->random) & (per_timed - 1) ? 0 : per_timed;
}

static HH_NOINLINE hh_note unrecorded(void) {
    HH_ADD(hh_session.unrecorded, 1);
    return 0;
}

HH_INLINE hh_note count_in(struct recorder *recorder, hh_row row, uint64_t size, float weight,
                           uint32_t timed) {
    struct hh_row_place place;
    if (HH_UNLIKELY(!hh_row_find(row, &place)))
        return unrecorded();
    struct hh_tally tally = hh_tally(place, recorder->shard);
    struct amount amount = {HH_ONE_OBJECT, size};
    hh_note note = (uint64_t)row << 32 | size << 1 | NOTE_TAG;
    if (weight > 1 || timed || size > LARGEST_NOTED_SIZE) {
        struct hh_sample *sample = hh_sample_new(&recorder->pool);
        if (HH_UNLIKELY(!sample))
            return unrecorded();
        HH_STORE(sample->dumps_before, HH_LOAD(hh_session.dumps));
        HH_STORE(sample->weight, weight);
        HH_STORE(sample->size, size);
        sample->lifetime_weight = timed;
        sample->birth = timed ? hh_clock(CLOCK_MONOTONIC) : 0;
        atomic_store_explicit(&sample->row, row, memory_order_release);
        note = (uintptr_t)sample;
        amount = weighted(size, weight);
    }
    if (weight > 1) {
        struct hh_variance variance = hh_variance_of(weight, size);
        hh_tally_add(tally, &tally.moments->object_variance, variance.objects);
        hh_tally_add(tally, &tally.moments->byte_variance, variance.bytes);
    }
    hh_tally_count(tally, &tally.counts->allocated_objects, amount.objects);
    hh_tally_count(tally, &tally.counts->allocated_bytes, amount.bytes);
    hh_triggers_count(&recorder->traffic, amount.bytes, 0);
    return note;
}

static hh_note record(struct hh_thread *thread, const struct hh_request *request, int64_t *gap) {
    struct recorder *recorder = recorder_of(thread);
    if (HH_UNLIKELY(!recorder)) {
        *gap = 0;
        return unrecorded();
    }
    uint64_t mode = HH_LOAD(hh_session.sample);
    float weight = 1;
    if (recorder->interval > HH_SAMPLE_EXACT)
        weight = (float)hh_sample_weight((double)(int64_t)HH_MAX(request->size, 1) *
                                         recorder->per_interval);
    uint32_t timed = lifetime_weight(recorder, mode);
    *gap = gap_for(recorder, mode == HH_SAMPLE_AUTO ? hh_pace_charge() : mode);
    hh_row row = hh_row_of(hh_stack_of_caller(thread, &request->caller));
    return count_in(recorder, row, request->size, weight, timed);
}

static HH_NOINLINE void count_lifetime(struct hh_tally tally, const struct hh_sample *sample) {
    uint64_t life = hh_clock(CLOCK_MONOTONIC) - sample->birth;
    double weight = (double)HH_LOAD(sample->weight) * sample->lifetime_weight;
    hh_tally_add(tally, &tally.moments->timed, weight);
    hh_tally_add(tally, &tally.moments->microseconds, weight * (double)life / HH_MICROSECOND);
    if (life < SHORT_LIFE)
        hh_tally_add(tally, &tally.moments->short_lived, weight);
}

// A variance is counted in before its block and out after it, so a reader never sees too little.
HH_INLINE void count_variance_out(struct hh_tally tally, const struct hh_sample *sample) {
    struct hh_variance variance = hh_variance_of(HH_LOAD(sample->weight), HH_LOAD(sample->size));
    hh_tally_add(tally, &tally.moments->freed_object_variance, variance.objects);
    hh_tally_add(tally, &tally.moments->freed_byte_variance, variance.bytes);
}

HH_INLINE void count_out(struct recorder *recorder, hh_note note) {
    struct hh_sample *sample = note & NOTE_TAG ? NULL : (struct hh_sample *)(uintptr_t)note;
    struct amount amount = {0};
    struct hh_row_place place;
    if (hh_row_find(sample ? HH_LOAD(sample->row) : (hh_row)(note >> 32), &place)) {
        struct hh_tally tally = hh_tally(place, recorder->shard);
        amount = sample ? weighted(HH_LOAD(sample->size), HH_LOAD(sample->weight))
                        : (struct amount){HH_ONE_OBJECT, (uint32_t)note >> 1};
        hh_tally_count(tally, &tally.counts->freed_objects, amount.objects);
        hh_tally_count(tally, &tally.counts->freed_bytes, amount.bytes);
        if (sample && HH_LOAD(sample->weight) > 1)
            count_variance_out(tally, sample);
        if (sample && sample->lifetime_weight)
            count_lifetime(tally, sample);
    }
    if (sample)
        hh_sample_delete(&recorder->pool, sample);
    hh_triggers_count(&recorder->traffic, 0, amount.bytes);
}

static HH_COLD void forget_without_recorder(hh_note note) {
    count_out(&(struct recorder){.shard = HH_MAIN_SHARD}, note);
}

static void forget(hh_note note) {
    struct recorder *recorder = hh_this_thread ? recorder_of(hh_this_thread) : NULL;
    if (HH_LIKELY(recorder))
        count_out(recorder, note);
    else
        forget_without_recorder(note);
}

static const struct hh_sampler sampler = {draw_gap, record, forget, hh_growth_record};

static void begin_run(void) {
    hh_session.id = hh_random_seed();
    hh_session.dumps_before_run = hh_session.dumps;
}

bool hh_heap_start(uint64_t sample) {
    if (atomic_exchange(&hh_session.running, true))
        return false;
    hh_stacks_start();
    hh_rows_restart();
    hh_pace_start();
    hh_triggers_start();
    begin_run();
    hh_session.sample = sample;
    hh_session.start = hh_clock(CLOCK_REALTIME);
    hh_session.unrecorded = 0;
    hh_set_sampler(&sampler);
    return true;
}

void hh_heap_stop(void) {
    hh_set_sampler(NULL);
    hh_session.running = false;
}

bool hh_heap_running(void) {
    return hh_session.running;
}

void hh_heap_after_fork(void) {
    hh_mappings_after_fork();
    if (!hh_session.running)
        return;
    // The child's series starts over, and all that it inherited first appears in its first dump.
    begin_run();
    hh_triggers_after_fork();
    // Else every worker would sample the same allocations as its siblings.
    for (struct hh_thread *thread = hh_first_thread(); thread; thread = thread->next) {
        struct recorder *recorder = HH_LOAD(thread->parts[HH_PART_HEAP]);
        if (recorder && !hh_settings.seed)
            recorder->random = hh_random_seed();
    }
    hh_set_sampler(&sampler);
}
