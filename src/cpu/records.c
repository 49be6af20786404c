#include "cpu/records.h"

#include "base/clock.h"
#include "base/pool.h"
#include "cpu/ticker.h"

#include <string.h>

struct record {
    _Atomic uint64_t counts[HH_CPU_CLIENT_COUNT];
    uint32_t next; // in the list of all records, newest first
    hh_stack stack;
    // The writer's, from the records to the details.
    uint32_t thread_name, label;
    bool written, cut;
};

static struct hh_pool pool;
static _Atomic uint32_t first;
static struct hh_stack_frames frames; // the writer's

static struct record *record_at(uint32_t id) {
    return id ? hh_pool_at(&pool, id) : NULL;
}

static struct record *first_record(void) {
    return record_at(atomic_load(&first));
}

static struct record *record_of(hh_stack stack) {
    _Atomic uint32_t *slot = hh_stack_slot(stack);
    uint32_t id = atomic_load(slot);
    if (id || !(id = hh_pool_take(&pool, sizeof(struct record))))
        return record_at(id);
    // If two threads do this at once, the stack has two records, which readers add up.
    struct record *record = record_at(id);
    record->stack = stack;
    record->next = atomic_load(&first);
    while (!atomic_compare_exchange_weak(&first, &record->next, id)) {
    }
    atomic_store(slot, id);
    return record;
}

void hh_records_add(enum hh_cpu_client client, hh_stack stack, uint64_t count) {
    struct record *record = record_of(stack);
    if (record)
        HH_ADD(record->counts[client], count);
}

void hh_records_clear(enum hh_cpu_client client) {
    // Testing first spares a forked child from copying pages that hold nothing.
    for (struct record *record = first_record(); record; record = record_at(record->next))
        if (HH_LOAD(record->counts[client]))
            HH_STORE(record->counts[client], 0);
}

static size_t write_record(struct hh_output *out, uint64_t count, size_t depth,
                           const uintptr_t *pcs) {
    uintptr_t head[] = {count, depth};
    size_t size = sizeof head + depth * sizeof *pcs;
    char *at = hh_output_reserve(out, size);
    memcpy(at, head, sizeof head);
    memcpy(at + sizeof head, pcs, size - sizeof head);
    hh_output_commit(out, at + size);
    return size;
}

struct hh_records_totals hh_records_write(enum hh_cpu_client client, struct hh_output *out) {
    const uintptr_t header[] = {0, hh_ticker_period() / HH_MICROSECOND, 0};
    struct hh_records_totals totals = {.bytes = write_record(out, 0, HH_COUNT(header), header)};
    size_t rows = 0;
    for (struct record *record = first_record(); record; record = record_at(record->next)) {
        uint64_t count = HH_LOAD(record->counts[client]);
        record->written = count != 0;
        if (!record->written)
            continue;
        hh_stack_read(record->stack, &frames);
        record->thread_name = frames.thread_name;
        record->label = frames.label;
        record->cut = frames.cut;
        totals.samples += count;
        totals.bytes += write_record(out, count, frames.depth, frames.pcs);
        rows++;
    }
    // Both pprofs take a second frame that 31 of 32 records share for a signal handler's, and drop
    // it. Records without samples dilute that share.
    for (size_t padding = rows ? rows / 31 + 1 : 0; padding; padding--)
        totals.bytes += write_record(out, 0, 1, frames.pcs);
    totals.bytes += write_record(out, 0, 1, &(uintptr_t){0});
    return totals;
}

void hh_records_write_details(struct hh_output *out) {
    size_t row = 0;
    for (struct record *record = first_record(); record; record = record_at(record->next)) {
        if (!record->written)
            continue;
        hh_output_print(out, "#r %zu t=%u", row++, record->thread_name);
        if (record->label)
            hh_output_print(out, " l=%u", record->label);
        hh_output_print(out, "%s\n", record->cut ? " c" : "");
    }
}
