// What the kernel writes to a ring, copied out of it.
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct sample_fields {
    uint64_t address, period;
    const uint64_t *kernel_chain; // leaf first, with PERF_CONTEXT_ markers
    size_t kernel_depth;
    uint64_t abi;              // PERF_SAMPLE_REGS_ABI_NONE if there are no user registers
    const uint64_t *registers; // as in SAMPLED_REGISTER_MASK
    const char *stack;         // from the user stack pointer up
    size_t stack_bytes;
};

struct mapping_fields {
    uint32_t pid, tid;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

struct name_fields {
    uint32_t pid, tid;
    char name[];
};

struct task_fields {
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct lost_fields {
    uint64_t event_id, count;
};

struct record {
    struct perf_event_header header;
    size_t bytes; // of memory that it takes
    uint64_t time, event_id;
    pid_t pid, tid;              // of the thread that was running
    struct sample_fields sample; // points into the body
    uint64_t body[];             // for other types, one of the structures above
};

// Copies a record, without the unused end of a sample's stack. Free it with g_free.
struct record *record_decode(const struct perf_event_header *header, uint64_t sample_fields);
