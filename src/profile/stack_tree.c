#include "profile/stack_tree.h"

#include "profile/stack_table.h"

#define SPARE_NODES 48

_Static_assert(HH_SITE_ID_STEP % HH_NODE_KIND_COUNT == 0, "a site's id leaves room for the kind");

struct hh_pool hh_node_pool;
static struct hh_node fixed_nodes[HH_FIXED_NODES];

void hh_tree_start(void) {
    HH_STORE(hh_node_pool.chunks[0], (char *)fixed_nodes);
}

uint32_t hh_tree_add(struct hh_spare_nodes *spare, _Atomic uint32_t *link, uint32_t parent,
                     uint32_t key) {
    if (HH_UNLIKELY(spare->next == spare->end)) {
        uint32_t first = hh_pool_take(&hh_node_pool, SPARE_NODES * sizeof(struct hh_node));
        if (!first)
            return HH_NO_NODE;
        *spare = (struct hh_spare_nodes){first, first + SPARE_NODES * HH_NODE_UNITS};
    }
    uint32_t id = spare->next, found = HH_NO_NODE;
    hh_node(id)->key = key;
    hh_node(id)->parent = parent;
    if (!atomic_compare_exchange_strong(link, &found, id))
        return found;
    spare->next += HH_NODE_UNITS;
    return id;
}

uint32_t hh_tree_root(struct hh_spare_nodes *spare, struct hh_stack_root root) {
    struct hh_tree_place place = hh_tree_place(HH_FIXED_NODE(HH_TREE_TOP));
    bool found = hh_tree_descend(spare, &place, 2 * root.thread_name + root.cut) &&
                 hh_tree_descend(spare, &place, root.label * HH_NODE_KIND_COUNT + HH_NODE_LABEL);
    return found ? place.id : HH_NO_NODE;
}

struct hh_stack_root hh_tree_read_root(const struct hh_node *label) {
    uint32_t thread = hh_node(label->parent)->key;
    return (struct hh_stack_root){thread / 2, label->key / HH_NODE_KIND_COUNT, thread % 2};
}

size_t hh_stack_table_bytes(void) {
    return HH_LOAD(hh_node_pool.used) + HH_LOAD(hh_site_pool.used);
}
