// A hash index over an array that its user keeps: from a key to the id of its entry. Unlike
// GHashTable it needs no allocation for an entry and inlines the comparison, which
// is what loading millions of frames a second takes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct index_slot {
    uint32_t hash;
    uint32_t id_plus_one; // 0 in an empty slot
};

struct index {
    struct index_slot *slots;
    uint32_t mask, count;
};

typedef bool index_matches(const void *entries, uint32_t id, const void *key);

void index_init(struct index *index);
void index_clear(struct index *index);
void index_grow(struct index *index);

static inline uint32_t hash_mix(uint32_t hash, uint64_t value) {
    unsigned __int128 product =
        (unsigned __int128)(value ^ 0xe7037ed1a0b428db) * (hash ^ 0xa0761d6478bd642f);
    uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);
    return (uint32_t)(folded ^ folded >> 32);
}

// The id of the entry that matches `key`. If there is none, records and returns `new_id`, and the
// caller then stores the entry there.
__attribute__((always_inline)) static inline uint32_t
index_intern(struct index *index, uint32_t hash, index_matches *matches, const void *entries,
             const void *key, uint32_t new_id) {
    for (uint32_t at = hash;; at++) {
        struct index_slot *slot = &index->slots[at & index->mask];
        if (slot->id_plus_one == 0) {
            *slot = (struct index_slot){hash, new_id + 1};
            if (++index->count > index->mask / 2)
                index_grow(index);
            return new_id;
        }
        if (slot->hash == hash && matches(entries, slot->id_plus_one - 1, key))
            return slot->id_plus_one - 1;
    }
}
