// The sampled processes and threads as they were at the time of the record in hand: their names
// and what they had mapped. It starts from /proc and follows the kernel's records from there.
#pragma once

#include "record/code.h"
#include "record/records.h"

struct process {
    struct processes *owner;
    pid_t pid;
    const char *name;
    bool wanted;     // by the filter
    GTree *mappings; // a range map to struct code_file, or to NULL for anonymous memory
    struct generated_code *generated;
    unsigned thread_count;
    uint64_t losses_seen;
};

struct thread {
    struct process *process;
    const char *name;
    uint32_t attachment; // the newest that has sampled it
};

struct processes *processes_new(struct code *code, bool (*filter)(pid_t, void *), void *context);
void processes_free(struct processes *processes);

bool processes_contain(const struct processes *processes, pid_t pid);

// The thread, which is looked up in /proc if it is new.
struct thread *processes_thread(struct processes *processes, pid_t pid, pid_t tid);

// Takes note of any record but a sample.
void processes_follow(struct processes *processes, const struct record *record);

// Call these before each batch of records, and after the last.
void processes_begin_batch(struct processes *processes);
void processes_catch_up(struct processes *processes);

// The site of an instruction. For an address where nothing executable is mapped it is NULL, unless
// the address is `certain` to be code.
struct site *process_site(struct process *process, uint64_t address, bool certain);
