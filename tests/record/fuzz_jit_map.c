// libFuzzer's entry point for both kinds of map. An address that a map covers lies in its entry.
#include "format/jit_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct span text = {(const char *)data, (const char *)data + size};
    g_autoptr(JitMap) map = jit_map_new();
    g_autoptr(GError) error = NULL;
    jit_map_add_perf_map(map, text);
    bool accepted = jit_map_add_table(map, text, &error);
    g_assert(accepted == !error);

    g_autoptr(Profile) profile = profile_new(NULL);
    for (struct span line; span_take_line(&text, &line);) {
        for (uint64_t address; span_take_hex(&line, &address);) {
            const struct translation *entry = jit_map_find(map, address);
            g_assert(!entry || address - entry->start < entry->size);
            if (entry)
                jit_kind_of_name(entry->name);
            catalog_location(profile->catalog, NO_MODULE, address, address);
        }
    }
    jit_map_apply(map, profile);
    return 0;
}
