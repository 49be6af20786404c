// The heap's calls: ours, and those of gperftools' heap-profiler.h.
#include "shim/allocator_api/heap.h"

#include "alloc/alloc.h"
#include "alloc/statistics.h"
#include "base/settings.h"
#include "control/profilers.h"
#include "heap/heap.h"
#include "shim/process/wrapper.h"

#include <hotheap/compat/gperftools/heap-profiler.h>
#include <hotheap/hotheap.h>
#include <stdlib.h>
#include <string.h>

// Whether it runs and writes dumps.
static bool has_files(void) {
    hh_start();
    return hh_heap_running() && *hh_series_shown_name(HH_SERIES_HEAP);
}

void hh_heap_restart_sampling(void) {
    if (has_files())
        return;
    if (hh_heap_running())
        hh_heap_stop();
    uint64_t interval = hh_settings.sample_parameter;
    if (interval || hh_settings.control) {
        hh_profilers_prepare();
        hh_heap_start(interval ? interval : hh_settings.sample);
    }
}

bool hotheap_heap_start(const char *prefix) {
    hh_start();
    return prefix && *prefix && hh_profilers_start_heap(&(struct hh_series_name){.name = prefix});
}

static bool dump(const char *reason) {
    return has_files() &&
           hh_write_file(HH_FILE_HEAP_DUMP, reason ? reason : "requested", hh_heap_write, true);
}

static void stop(void) {
    if (!has_files())
        return;
    hh_profilers_stop_heap();
    hh_heap_restart_sampling();
}

bool hotheap_heap_dump(const char *reason) {
    return dump(reason);
}

bool hotheap_heap_stop(void) {
    bool written = dump("stop");
    stop();
    return written;
}

struct hotheap_heap_statistics hotheap_heap_measure(void) {
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    return (struct hotheap_heap_statistics){heap.in_use,      heap.thread_cached, heap.page_free,
                                            heap.store_dirty, heap.store_clean,   heap.mapped};
}

size_t hotheap_heap_release(void) {
    return hh_trim();
}

void HeapProfilerStart(const char *prefix) {
    hotheap_heap_start(prefix);
}

void HeapProfilerStop(void) {
    stop();
}

int IsHeapProfilerRunning(void) {
    return has_files();
}

void HeapProfilerDump(const char *reason) {
    dump(reason);
}

char *GetHeapProfile(void) {
    struct hh_bytes text = {0};
    if (has_files())
        text = hh_write_memory("GetHeapProfile", hh_heap_write);
    // By its exported name, as the caller will call free.
    char *copy = calloc(1, text.size + 1);
    if (copy && text.start)
        memcpy(copy, text.start, text.size);
    hh_bytes_free(text);
    return copy;
}
