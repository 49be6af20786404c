#include "unwind/site.h"

#include "base/hash.h"
#include "unwind/shortcut.h"

#include <link.h>

_Static_assert(sizeof(struct hh_site) == HH_CACHE_LINE, "a step touches one line of its site");

struct hh_pool hh_site_pool;
_Alignas(HH_CACHE_LINE) _Atomic uint32_t hh_site_epoch;

static struct hh_site *_Atomic buckets[1021];
static _Atomic unsigned unloads;
static HH_THREAD_LOCAL unsigned own_unloads;

static void retire(struct hh_module *module) {
    for (struct hh_site *site = atomic_load(&module->sites); site; site = site->next_in_module) {
        uintptr_t address = HH_LOAD(site->address) & ~HH_SITE_RETIRED;
        HH_STORE(site->address, address | HH_SITE_RETIRED);
        hh_shortcut_forget(address + 1);
    }
    atomic_store(&module->loaded, false);
    atomic_fetch_add(&hh_site_epoch, 1);
}

// A module may lie between another's segments, as aarch64's vDSO does between the loader's.
static bool overlap(const struct hh_module *one, const struct hh_module *other) {
    for (unsigned i = 0; i < one->segment_count; i++)
        for (unsigned j = 0; j < other->segment_count; j++)
            if (hh_ranges_overlap(one->segments[i].range, other->segments[j].range))
                return true;
    return false;
}

// glibc unloads some libraries of its own without dlclose. They are found out here.
static void mark_loaded(struct hh_module *module) {
    if (atomic_load(&module->loaded))
        return;
    for (struct hh_module *other = hh_first_module(); other; other = other->next) {
        if (other == module || !hh_ranges_overlap(other->range, module->range) ||
            !overlap(other, module))
            continue;
        HH_STORE(module->shares_place, true);
        if (atomic_load(&other->loaded))
            retire(other);
    }
    atomic_store(&module->loaded, true);
}

static bool is_code(const struct hh_module *module, uintptr_t address) {
    if (!module)
        return address < HH_SITE_RETIRED >> 7 && hh_probe(address + 1, 1);
    const struct hh_segment *segment = hh_module_segment(module, address);
    return segment && segment->executable;
}

static struct hh_site *make_site(uintptr_t address, struct hh_module *module, struct hh_rule rule) {
    uint32_t id = hh_pool_take(&hh_site_pool, sizeof(struct hh_site));
    if (!id)
        return NULL;
    struct hh_site *site = hh_pool_at(&hh_site_pool, id);
    *site = (struct hh_site){.address = address, .rule = rule, .id = id, .module = module};
    if (module) {
        site->next_in_module = atomic_load(&module->sites);
        while (!atomic_compare_exchange_weak(&module->sites, &site->next_in_module, site)) {
        }
    }
    return site;
}

static HH_COLD const struct hh_site *add_site(uintptr_t address) {
    struct hh_module *module = hh_module_at(address);
    if (!is_code(module, address))
        return NULL;
    if (module)
        mark_loaded(module);
    struct hh_rule rule = hh_rule_at(module, address);

    struct hh_site *_Atomic *link = &buckets[address % HH_COUNT(buckets)], *fresh = NULL;
    for (uint64_t path = hh_hash_word(address);; path <<= 1) {
        struct hh_site *site = atomic_load(link);
        if (!site) {
            if (!fresh && !(fresh = make_site(address, module, rule)))
                return NULL;
            if (atomic_compare_exchange_strong(link, &site, fresh))
                return fresh;
        }
        // Either another thread was faster, or the module has come back.
        if ((HH_LOAD(site->address) & ~HH_SITE_RETIRED) == address && site->module == module &&
            memcmp(&site->rule, &rule, sizeof rule) == 0) {
            // Releases what mark_loaded has found.
            atomic_store_explicit(&site->address, address, memory_order_release);
            return site;
        }
        link = &site->branches[path >> 63];
    }
}

const struct hh_site *hh_site_at(uintptr_t address) {
    struct hh_site *_Atomic *link = &buckets[address % HH_COUNT(buckets)];
    for (uint64_t path = hh_hash_word(address);; path <<= 1) {
        struct hh_site *site = atomic_load_explicit(link, memory_order_acquire);
        if (!site)
            return add_site(address);
        if (atomic_load_explicit(&site->address, memory_order_acquire) == address)
            return site;
        link = &site->branches[path >> 63];
    }
}

bool hh_sites_confirm(struct hh_module *module) {
    bool present = hh_module_is_present(module);
    if (!present)
        retire(module);
    return present;
}

void hh_sites_before_unload(void) {
    own_unloads++;
    atomic_fetch_add(&unloads, 1);
    atomic_fetch_add(&hh_site_epoch, 1);
}

static int confirm_all(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)info, (void)size, (void)argument;
    for (struct hh_module *module = hh_first_module(); module; module = module->next)
        if (atomic_load(&module->loaded))
            hh_sites_confirm(module);
    return 1;
}

void hh_sites_after_unload(void) {
    // Called for its lock alone, which keeps other threads from unmapping what is being compared.
    if (hh_first_module())
        dl_iterate_phdr(confirm_all, NULL);
    atomic_fetch_sub(&unloads, 1);
    own_unloads--;
}

bool hh_sites_in_doubt(void) {
    return atomic_load(&unloads) != 0;
}

void hh_sites_after_fork(void) {
    atomic_store(&unloads, own_unloads);
}
