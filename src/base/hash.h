// Hashes for the library's own tables.
#pragma once

#include "base/random.h"

#include <string.h>

// Its high bits are the well-mixed ones.
HH_INLINE uint64_t hh_hash_word(uint64_t word) {
    return word * UINT64_C(0x9e3779b97f4a7c15);
}

HH_INLINE uint64_t hh_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof hash) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, (const char *)bytes + done, sizeof word);
        else
            memcpy(&word, (const char *)bytes + done, size - done);
        word ^= hash;
        hash = hh_random(&word);
    }
    return hash;
}
