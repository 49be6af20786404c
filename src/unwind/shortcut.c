#include "unwind/shortcut.h"

#include "base/hash.h"

_Alignas(HH_CACHE_LINE) struct hh_shortcut_entry hh_shortcuts[1 << 13];

// An address may be in any entry of its line, so that two busy ones do not keep evicting each
// other.
#define WAYS (HH_CACHE_LINE / sizeof(struct hh_shortcut_entry))

static HH_THREAD_LOCAL unsigned evictions;

static union hh_shortcut shortcut_of(const struct hh_site *site) {
    const struct hh_rule *rule = &site->rule;
    union hh_shortcut shortcut = {.site_and_flags = site->id | HH_SHORTCUT_FITS |
                                                    rule->from_fp * HH_SHORTCUT_FROM_FP |
                                                    rule->saves_fp * HH_SHORTCUT_SAVES_FP,
                                  .cfa_offset = (uint16_t)rule->cfa_offset,
                                  .fp_offset = (int16_t)rule->fp_offset};
    bool plain =
        rule->kind == HH_RULE_PLAIN || (rule->kind == HH_RULE_GUESSED && HH_RECORD_ENDS_FRAME);
    bool fits = HH_HAS_WALKER && plain && shortcut.cfa_offset == rule->cfa_offset &&
                shortcut.fp_offset == rule->fp_offset &&
                hh_shortcut_pc_offset(shortcut) == rule->pc_offset &&
                shortcut.cfa_offset + shortcut.fp_offset >= 0;
    return fits ? shortcut : (union hh_shortcut){.site_and_flags = site->id};
}

static void put(size_t index, uint64_t check, uint64_t shortcut) {
    HH_STORE(hh_shortcuts[index].check, check);
    atomic_store_explicit(&hh_shortcuts[index].shortcut, shortcut, memory_order_release);
}

union hh_shortcut hh_shortcut_search(uintptr_t pc) {
    size_t home = hh_shortcut_index(pc);
    union hh_shortcut shortcut;
    for (size_t way = 1; way < WAYS; way++)
        if (hh_shortcut_in(home ^ way, pc, &shortcut))
            return shortcut;

    const struct hh_site *site = hh_site_at(pc - 1);
    if (!site)
        return (union hh_shortcut){0};
    shortcut = shortcut_of(site);
    size_t way = 0;
    while (way < WAYS && HH_LOAD(hh_shortcuts[home ^ way].shortcut))
        way++;
    // In a full line, a victim that varies, so that those in use end up staying.
    way = way < WAYS ? way : hh_hash_word(++evictions) >> 32;
    put(home ^ way % WAYS, pc ^ shortcut.word, shortcut.word);
    return shortcut;
}

void hh_shortcut_forget(uintptr_t pc) {
    union hh_shortcut shortcut;
    for (size_t way = 0; way < WAYS; way++)
        if (hh_shortcut_in(hh_shortcut_index(pc) ^ way, pc, &shortcut))
            put(hh_shortcut_index(pc) ^ way, 0, 0);
}
