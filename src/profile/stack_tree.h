// The tree that holds all stacks: a node is a frame, and its parent is the caller. Nodes are only
// ever added, by one compare-and-swap each, and nothing is ever moved or resized.
#pragma once

#include "base/hash.h"
#include "base/pool.h"

// The low bits of a key. The rest is a site's id, or for a label the label's id.
enum hh_node_kind {
    HH_NODE_INNER,
    HH_NODE_HEAP_LEAF,
    HH_NODE_CPU_LEAF,
    HH_NODE_LABEL, // its parent's key is twice the thread name's id, plus 1 for a cut stack
    HH_NODE_KIND_COUNT
};

struct hh_node {
    uint32_t key;
    // Siblings form a search tree on the bits of their keys' hashes.
    _Atomic uint32_t branches[2];
    _Atomic uint32_t child; // a leaf has none, and lends this word to its profiler
    uint32_t parent;
};

// The nodes that exist from the start.
enum hh_fixed_node { HH_NO_NODE, HH_TREE_TOP, HH_LOST_HEAP_LEAF, HH_LOST_CPU_LEAF, HH_FIXED_NODES };
#define HH_NODE_UNITS (uint32_t)(sizeof(struct hh_node) / HH_POOL_UNIT)
#define HH_FIXED_NODE(which) (HH_NODE_UNITS * (which))

// Unused nodes that belong to one taker of stacks.
struct hh_spare_nodes {
    uint32_t next, end;
};

extern HH_HIDDEN struct hh_pool hh_node_pool;

void hh_tree_start(void);

HH_INLINE struct hh_node *hh_node(uint32_t id) {
    return hh_pool_at(&hh_node_pool, id);
}

bool hh_tree_refill(struct hh_spare_nodes *spare);

// Finds or adds a child. Without memory, and under HH_NO_NODE, gives HH_NO_NODE.
HH_INLINE uint32_t hh_tree_child(struct hh_spare_nodes *spare, uint32_t parent, uint32_t key) {
    _Atomic uint32_t *link = &hh_node(parent)->child;
    for (uint64_t path = hh_hash_word(key);; path <<= 1) {
        uint32_t id = atomic_load_explicit(link, memory_order_acquire);
        if (HH_UNLIKELY(!id)) {
            if (!parent || (spare->next == spare->end && !hh_tree_refill(spare)))
                return HH_NO_NODE;
            struct hh_node *fresh = hh_node(spare->next);
            fresh->key = key;
            fresh->parent = parent;
            if (atomic_compare_exchange_strong(link, &id, spare->next))
                return (spare->next += HH_NODE_UNITS) - HH_NODE_UNITS;
        }
        struct hh_node *node = hh_node(id);
        if (HH_LIKELY(node->key == key))
            return id;
        link = &node->branches[path >> 63];
    }
}

// The parent for a stack's outermost frame.
uint32_t hh_tree_root(struct hh_spare_nodes *spare, uint32_t thread_name, uint32_t label, bool cut);
