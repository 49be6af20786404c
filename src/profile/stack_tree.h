// The tree that holds all stacks: a node is a frame, and its parent is the caller. Nodes are only
// ever added, by one compare-and-swap each, and nothing is ever moved or resized.
#pragma once

#include "unwind/site.h"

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
    // Siblings form a search tree on the bits of their keys.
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

HH_INLINE enum hh_node_kind hh_node_kind(const struct hh_node *node) {
    return node->key % HH_NODE_KIND_COUNT;
}

HH_INLINE const struct hh_site *hh_node_site(const struct hh_node *node) {
    return hh_site_by_id(node->key - hh_node_kind(node));
}

// Fills an empty link. Returns what it then holds, which may be another thread's node.
uint32_t hh_tree_add(struct hh_spare_nodes *spare, _Atomic uint32_t *link, uint32_t parent,
                     uint32_t key);

// A node by both of its names.
struct hh_tree_place {
    uint32_t id;
    struct hh_node *node;
};

HH_INLINE struct hh_tree_place hh_tree_place(uint32_t id) {
    return (struct hh_tree_place){id, hh_node(id)};
}

// Moves to a child, which is added if need be. False without memory.
HH_INLINE bool hh_tree_descend(struct hh_spare_nodes *spare, struct hh_tree_place *place,
                               uint32_t key) {
    _Atomic uint32_t *link = &place->node->child;
    // A first child was mostly made just after its parent. Guessing so spares waiting for the link.
    uint32_t next = place->id + HH_NODE_UNITS,
             child = atomic_load_explicit(link, memory_order_acquire);
    bool adjacent = child == next;
    __asm__("" : "+r"(next));
    if (adjacent && place->node[1].key == key) {
        *place = (struct hh_tree_place){next, place->node + 1};
        return true;
    }
    // Sites are numbered in a row, so the lowest bits of their numbers spread them best.
    for (uint32_t path = key >> 4 | key << 28;; path >>= 1) {
        uint32_t id = atomic_load_explicit(link, memory_order_acquire);
        if (HH_UNLIKELY(!id) && !(id = hh_tree_add(spare, link, place->id, key)))
            return false;
        struct hh_node *node = hh_node(id);
        if (HH_LIKELY(node->key == key)) {
            *place = (struct hh_tree_place){id, node};
            return true;
        }
        link = &node->branches[path & 1];
    }
}

// What a stack has besides its frames.
struct hh_stack_root {
    uint32_t thread_name, label; // ids for `t=` and `l=`
    bool cut;
};

// The parent for a stack's outermost frame; HH_NO_NODE without memory.
uint32_t hh_tree_root(struct hh_spare_nodes *spare, struct hh_stack_root root);
struct hh_stack_root hh_tree_read_root(const struct hh_node *label);
