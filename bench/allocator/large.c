// Workloads of large blocks on one thread.

#include "support.h"
#include "workloads.h"

static void replace_large(size_t slot_count, size_t low, unsigned doublings, size_t count) {
    void **slots = map_table(slot_count * sizeof *slots);
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        void **slot = &slots[random_below(&random, slot_count)];
        size_t size = random_size(&random, low, doublings);
        destroy(*slot);
        *slot = create(size);
        touch_pages(*slot, 0, size);
    }
    destroy_all(slots, slot_count);
}

void buffers(size_t count) {
    replace_large(128, 2 * KIB, 7, count);
}

void huge_blocks(size_t count) {
    replace_large(8, MIB, 5, count);
}

// Grows several blocks in turn, so that each has neighbours in its way. A block gains `increment`
// bytes at a time, or half of its size if that is 0.
static void grow_together(size_t final_size, size_t increment) {
    enum { BLOCKS = 3 };
    void *blocks[BLOCKS];
    size_t size = 16;
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = create(size);
    while (size < final_size) {
        size_t grown = size + (increment ? increment : size / 2);
        for (size_t i = 0; i < BLOCKS; i++) {
            void *moved = realloc(blocks[i], grown);
            if (!moved)
                fail("out of memory");
            blocks[i] = moved;
            ((char *)moved)[grown - 1] = 1;
            touch_pages(moved, size, grown);
        }
        size = grown;
    }
    destroy_all(blocks, BLOCKS);
}

// A step grows many strings and vectors, a few buffers that are read into, and one large array.
void realloc_growth(size_t count) {
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < 2000; j++) {
            grow_together(random_size(&random, 64, 4), 24);
            grow_together(random_size(&random, 64, 9), 0);
        }
        for (size_t j = 0; j < 4; j++)
            grow_together(random_size(&random, 128 * KIB, 3), 8 * KIB);
        grow_together(random_size(&random, 2 * MIB, 3), 0);
    }
}
