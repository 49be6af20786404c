// Workloads of small blocks on one thread.

#include "support.h"
#include "workloads.h"

void replace_at_random(void **slots, size_t slot_count, size_t count, uint64_t *random) {
    uint64_t state = *random;
    for (size_t i = 0; i < count; i++) {
        void **slot = &slots[random_below(&state, slot_count)];
        destroy(*slot);
        *slot = create(random_size(&state, 16, 6));
    }
    *random = state;
}

void random_sizes(size_t count) {
    enum { SLOTS = 8192 };
    void **slots = map_table(SLOTS * sizeof *slots);
    uint64_t random = 1;
    replace_at_random(slots, SLOTS, count, &random);
    destroy_all(slots, SLOTS);
}

void tight_pairs(size_t count) {
    static const size_t sizes[] = {24, 64, 40, 200, 24, 32, 100, 16};
    for (size_t i = 0; i < count; i++)
        destroy(create(sizes[i % 8]));
}

struct node {
    struct node *left, *right;
    size_t depth;
};

static struct node *build_tree(size_t depth) {
    struct node *node = malloc(sizeof *node);
    if (!node)
        fail("out of memory");
    node->depth = depth;
    node->left = depth ? build_tree(depth - 1) : NULL;
    node->right = depth ? build_tree(depth - 1) : NULL;
    return node;
}

static void drop_tree(struct node *node, size_t depth) {
    if (node->depth != depth)
        fail("a node lost its contents");
    if (depth) {
        drop_tree(node->left, depth - 1);
        drop_tree(node->right, depth - 1);
    }
    free(node);
}

// A step builds as many nodes in small trees as in middling and in large ones.
void trees(size_t count) {
    enum { DEEPEST = 18 };
    struct node *lasting = build_tree(DEEPEST - 1);
    for (size_t i = 0; i < count; i++)
        for (size_t depth = 6; depth <= DEEPEST; depth += 6)
            for (size_t tree = 0; tree < (size_t)1 << (DEEPEST - depth); tree++)
                drop_tree(build_tree(depth), depth);
    drop_tree(lasting, DEEPEST - 1);
}

// Mostly structures, now and then a hash table, and rarely a vast array that stays sparse.
void zeroed_blocks(size_t count) {
    enum { SLOTS = 2048 };
    void **slots = map_table(SLOTS * sizeof *slots);
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        size_t size = i % 65536 == 0 ? random_size(&random, MIB, 4)
                      : i % 64 == 0  ? random_size(&random, KIB, 6)
                                     : random_size(&random, 16, 6);
        void **slot = &slots[random_below(&random, SLOTS)];
        destroy(*slot);
        char *block = calloc(1, size);
        if (block && (block[0] || block[size / 2] || block[size - 1]))
            fail("calloc gave bytes that are not zero");
        *slot = initialize(block, size);
    }
    destroy_all(slots, SLOTS);
}

// Mostly vectors and cache lines, and now and then a page. The alignment goes unchecked, as
// mimalloc 2.0.9 sometimes misses it and would drop out of the comparison.
void aligned_blocks(size_t count) {
    enum { SLOTS = 4096 };
    static const size_t alignments[] = {32, 64,  64, 32, 64, 128, 64, 32,
                                        64, 256, 64, 32, 64, 128, 64, PAGE};
    void **slots = map_table(SLOTS * sizeof *slots);
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        size_t alignment = alignments[random_below(&random, 16)];
        size_t size = random_size(&random, 32, 6);
        void **slot = &slots[random_below(&random, SLOTS)];
        destroy(*slot);
        if (posix_memalign(slot, alignment, size) != 0)
            fail("out of memory");
        initialize(*slot, size);
    }
    destroy_all(slots, SLOTS);
}

// A step is a phase with sizes of its own. One block in 16 survives it, for a random number of
// phases, and so pins memory that the next phases would like to use for other sizes.
void fragmentation(size_t count) {
    enum { PHASE_BYTES = 16 * MIB, SURVIVORS = 32768, SMALLEST = 32 };
    void **blocks = map_table(PHASE_BYTES / SMALLEST * sizeof *blocks);
    void **survivors = map_table(SURVIVORS * sizeof *survivors);
    uint64_t random = 1;
    for (size_t phase = 0; phase < count; phase++) {
        size_t low = random_size(&random, SMALLEST, 6), made = 0;
        for (size_t bytes = 0; bytes < PHASE_BYTES; made++) {
            size_t size = random_size(&random, low, 2);
            blocks[made] = create(size);
            bytes += size;
        }
        for (size_t i = 0; i < made; i++) {
            void *dying = blocks[i];
            if (random_below(&random, 16) == 0) {
                void **slot = &survivors[random_below(&random, SURVIVORS)];
                dying = *slot;
                *slot = blocks[i];
            }
            destroy(dying);
        }
    }
    destroy_all(survivors, SURVIVORS);
}
