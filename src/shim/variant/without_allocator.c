// In libhotheap_cpu.so the program keeps its malloc, and there is no heap profiler to start.
#include "alloc/alloc.h"
#include "alloc/fork.h"
#include "alloc/statistics.h"
#include "heap/heap.h"
#include "shim/allocator_api/start.h"
#include "shim/api/own_calls.h"
#include "shim/process/wrapper.h"

const bool hh_has_allocator = false;

HH_DEFINE_CALLS(hotheap_private_cpu_calls_1, &hotheap_private_calls_1, &hotheap_private_calls_1);

void hh_allocator_api_start(void) {}
void hh_alloc_lock_all(void) {}
void hh_alloc_unlock_all(void) {}

size_t hh_trim(void) {
    return 0;
}

struct hh_alloc_statistics hh_alloc_statistics(void) {
    return (struct hh_alloc_statistics){0};
}

void hh_heap_write(struct hh_output *out) {
    (void)out;
}

void hh_heap_write_growth(struct hh_output *out) {
    (void)out;
}

bool hh_heap_start(uint64_t sample) {
    (void)sample;
    return false;
}

bool hh_heap_running(void) {
    return false;
}

uint64_t hh_heap_allocated_bytes(void) {
    return 0;
}

void hh_heap_dump(const char *reason) {
    (void)reason;
}

void hh_heap_dump_final(void) {}
void hh_heap_stop(void) {}
void hh_heap_after_fork(void) {}
