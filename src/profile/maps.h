// The module lines that end a profile, and the addresses that go with them. Signal-safe, and needs
// no /proc. Only the writer's bodies may use it.
#pragma once

#include "profile/jit_names.h"
#include "profile/output.h"
#include "unwind/site.h"

// Decides, once for each file, whether a module keeps its addresses or is moved out of the way.
void hh_maps_place(struct hh_module *module);
// For a forked child, which may find a file half-written.
void hh_maps_forget_places(void);

// Changes when a file ends, as the places may.
uint32_t hh_maps_file(void);

// The return address that stands for a site in the file.
HH_INLINE uintptr_t hh_maps_pc(const struct hh_site *site) {
    uintptr_t pc = (HH_LOAD(site->address) & ~HH_SITE_RETIRED) + 1;
    if (!site->module) {
        hh_jit_names_want(pc - 1);
        return pc;
    }
    if (HH_UNLIKELY(!site->module->placed))
        hh_maps_place(site->module);
    // makecontext fakes a return to the first byte of a function, and readers subtract 1.
    return pc + site->module->shift + (site->rule.kind == HH_RULE_FIBER);
}

// The program first, then every module that the file's stacks pass through.
void hh_maps_write(struct hh_output *out);
