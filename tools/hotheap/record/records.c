#include "record/records.h"

#include <glib.h>
#include <string.h>

#include "record/registers.h"

static struct record *copy(const struct perf_event_header *header, size_t body_bytes) {
    struct record *record = g_malloc(sizeof *record + body_bytes);
    *record = (struct record){.header = *header, .bytes = sizeof *record + body_bytes};
    memcpy(record->body, header + 1, body_bytes);
    return record;
}

static void set_origin(struct record *record, uint64_t event_id, const uint64_t *ids_and_time) {
    uint32_t ids[2];
    memcpy(ids, ids_and_time, sizeof ids);
    record->event_id = event_id;
    record->pid = (pid_t)ids[0];
    record->tid = (pid_t)ids[1];
    record->time = ids_and_time[1];
}

// The order of the fields is that of perf_event_open(2).
static struct record *decode_sample(const struct perf_event_header *header, uint64_t fields) {
    const uint64_t *words = (const uint64_t *)(header + 1);
    struct sample_fields sample = {.address = words[1]};
    size_t next = 4, chain = 0, registers = 0;
    if (fields & PERF_SAMPLE_PERIOD)
        sample.period = words[next++];
    if (fields & PERF_SAMPLE_CALLCHAIN) {
        sample.kernel_depth = words[next++];
        chain = next;
        next += sample.kernel_depth;
    }
    if (fields & PERF_SAMPLE_REGS_USER) {
        sample.abi = words[next++];
        registers = next;
        next += sample.abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : REGISTER_COUNT;
    }
    if (fields & PERF_SAMPLE_STACK_USER) {
        uint64_t reserved = words[next++];
        sample.stack_bytes = reserved ? words[next + reserved / sizeof *words] : 0;
    }

    struct record *record = copy(header, next * sizeof *words + sample.stack_bytes);
    set_origin(record, words[0], words + 2);
    sample.kernel_chain = record->body + chain;
    sample.registers = record->body + registers;
    sample.stack = (const char *)(record->body + next);
    record->sample = sample;
    return record;
}

struct record *record_decode(const struct perf_event_header *header, uint64_t sample_fields) {
    if (header->type == PERF_RECORD_SAMPLE)
        return decode_sample(header, sample_fields);
    size_t bytes = header->size - sizeof *header;
    struct record *record = copy(header, bytes);
    const uint64_t *end = record->body + bytes / sizeof *record->body;
    set_origin(record, end[-1], end - 3);
    return record;
}
