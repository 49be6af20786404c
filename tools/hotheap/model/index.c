#include "model/index.h"

#include <glib.h>

enum { FIRST_SLOT_COUNT = 64 };

void index_init(struct index *index) {
    *index = (struct index){.slots = g_new0(struct index_slot, FIRST_SLOT_COUNT),
                            .mask = FIRST_SLOT_COUNT - 1};
}

void index_clear(struct index *index) {
    g_clear_pointer(&index->slots, g_free);
}

void index_grow(struct index *index) {
    uint32_t mask = index->mask * 2 + 1;
    struct index_slot *slots = g_new0(struct index_slot, (size_t)mask + 1);
    for (size_t old = 0; old <= index->mask; old++) {
        if (index->slots[old].id_plus_one == 0)
            continue;
        uint32_t at = index->slots[old].hash;
        while (slots[at & mask].id_plus_one)
            at++;
        slots[at & mask] = index->slots[old];
    }
    g_free(index->slots);
    index->slots = slots;
    index->mask = mask;
}
