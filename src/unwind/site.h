// A site is an address of code in one module, with its rule. Sites are made once and never freed,
// so a 32-bit id stands for a frame for good. Signal-safe, and takes no lock.
//
// The address of an interrupted frame is its next instruction. That of any other frame is its
// return address minus 1, which lies inside the call.
#pragma once

#include "base/pool.h"
#include "unwind/rule.h"

// Set in the address of a site whose module is gone, so that no search finds it.
#define HH_SITE_RETIRED ((uintptr_t)1 << 63)
// The ids are multiples of this.
#define HH_SITE_ID_STEP (HH_CACHE_LINE / HH_POOL_UNIT)

struct hh_site {
    _Alignas(HH_CACHE_LINE) _Atomic uintptr_t address;
    struct hh_rule rule;
    uint32_t id;
    struct hh_module *module; // NULL for generated code
    struct hh_site *next_in_module;
    // The sites of a bucket form a search tree on the bits of their addresses' hashes.
    struct hh_site *_Atomic branches[2];
};

extern HH_HIDDEN struct hh_pool hh_site_pool;
// Changes whenever stacks that were taken earlier may no longer be trusted to repeat.
extern HH_HIDDEN _Atomic uint32_t hh_site_epoch;

// For an address on the calling thread's stack. NULL if it is not code, or without memory.
const struct hh_site *hh_site_at(uintptr_t address);

HH_INLINE const struct hh_site *hh_site_by_id(uint32_t id) {
    return hh_pool_at(&hh_site_pool, id);
}

// While any thread is between these two, a library may already have taken the place of another, so
// the sites of each stack need confirming. They are not for signal handlers.
void hh_sites_before_unload(void);
void hh_sites_after_unload(void);
bool hh_sites_in_doubt(void);
// For a module that a frame of the calling thread seems to be in. Retires it if that is wrong.
bool hh_sites_confirm(struct hh_module *module);
void hh_sites_after_fork(void);
