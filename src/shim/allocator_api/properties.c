// gperftools' numeric properties, and the tuning that they and its variables set.
#include "alloc/statistics.h"
#include "alloc/tuning.h"
#include "base/memory.h"
#include "base/settings.h"
#include "shim/allocator_api/extension.h"
#include "shim/allocator_api/heap.h"
#include "shim/process/wrapper.h"

#include <string.h>

void hh_apply_tuning(void) {
    HH_STORE(hh_tuning.heap_limit, hh_settings.heap_limit);
    if (hh_settings.cache_budget != UINT64_MAX)
        HH_STORE(hh_tuning.cache_budget, hh_settings.cache_budget);
    HH_STORE(hh_tuning.retention, hh_settings.never_release         ? HH_RETAIN_ALL
                                  : hh_settings.aggressive_decommit ? HH_RETAIN_NONE
                                  : hh_settings.release_rate > 0    ? HH_RETAIN_SOME
                                                                    : HH_RETAIN_ALL);
}

// A chain of comparisons rather than a table of names, which would need relocating at start-up.
#define IS(text) (strcmp(name, text) == 0)

static bool read_setting(const char *name, size_t *value) {
    if (IS("tcmalloc.max_total_thread_cache_bytes"))
        *value = HH_LOAD(hh_tuning.cache_budget);
    else if (IS("tcmalloc.aggressive_memory_decommit"))
        *value = hh_settings.aggressive_decommit;
    else if (IS("tcmalloc.heap_limit_mb"))
        *value = hh_settings.heap_limit / HH_MIB;
    else if (IS("tcmalloc.sample_parameter"))
        *value = hh_settings.sample_parameter;
    else
        return false;
    return true;
}

static bool read_figure(const char *name, size_t *value) {
    struct hh_alloc_statistics heap = hh_alloc_statistics();
    if (IS("generic.current_allocated_bytes"))
        *value = heap.in_use;
    else if (IS("generic.heap_size"))
        *value = heap.mapped;
    else if (IS("generic.total_physical_bytes"))
        *value = heap.mapped - heap.store_clean + hh_permanent_resident_bytes(HH_USE_METADATA);
    else if (IS("tcmalloc.pageheap_free_bytes"))
        *value = heap.store_dirty;
    else if (IS("tcmalloc.pageheap_unmapped_bytes"))
        *value = heap.store_clean;
    else if (IS("tcmalloc.slack_bytes"))
        *value = heap.store_dirty + heap.store_clean;
    else if (IS("tcmalloc.pageheap_committed_bytes"))
        *value = heap.mapped - heap.store_clean;
    else if (IS("tcmalloc.central_cache_free_bytes"))
        *value = heap.page_free;
    else if (IS("tcmalloc.transfer_cache_free_bytes"))
        *value = 0;
    else if (IS("tcmalloc.thread_cache_free_bytes") ||
             IS("tcmalloc.current_total_thread_cache_bytes"))
        *value = heap.thread_cached;
    else
        return false;
    return true;
}

int MallocExtension_GetNumericProperty(const char *name, size_t *value) {
    hh_start();
    return read_setting(name, value) || read_figure(name, value);
}

int MallocExtension_SetNumericProperty(const char *name, size_t value) {
    hh_start();
    if (IS("tcmalloc.max_total_thread_cache_bytes")) {
        hh_settings.cache_budget = HH_MIN(value, UINT64_MAX - 1);
    } else if (IS("tcmalloc.aggressive_memory_decommit")) {
        hh_settings.aggressive_decommit = value;
    } else if (IS("tcmalloc.heap_limit_mb")) {
        hh_settings.heap_limit = HH_MIN(value, SIZE_MAX / HH_MIB) * HH_MIB;
    } else if (!IS("tcmalloc.sample_parameter")) {
        return 0;
    } else if (value != hh_settings.sample_parameter) {
        hh_settings.sample_parameter = value;
        hh_heap_restart_sampling();
    }
    hh_apply_tuning();
    return 1;
}

void MallocExtension_SetMemoryReleaseRate(double rate) {
    hh_start();
    hh_settings.release_rate = rate;
    hh_apply_tuning();
}

double MallocExtension_GetMemoryReleaseRate(void) {
    hh_start();
    return hh_settings.release_rate;
}
