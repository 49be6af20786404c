#include "profile/stack_tree.h"

#include "profile/maps.h"
#include "profile/stack_table.h"
#include "unwind/site.h"

#define SPARE_NODES 48

_Static_assert(HH_SITE_ID_STEP % HH_NODE_KIND_COUNT == 0, "a site's id leaves room for the kind");

struct hh_pool hh_node_pool;
static struct hh_node fixed_nodes[HH_FIXED_NODES];
static const struct hh_site *_Atomic lost_site;

// Never called: its name is what reports show for the samples whose stack could not be kept.
static HH_NOINLINE void hotheap_stack_not_recorded(void) {
    __builtin_trap();
}

void hh_tree_start(void) {
    HH_STORE(hh_node_pool.chunks[0], (char *)fixed_nodes);
    lost_site = hh_site_at((uintptr_t)hotheap_stack_not_recorded);
}

bool hh_tree_refill(struct hh_spare_nodes *spare) {
    uint32_t first = hh_pool_take(&hh_node_pool, SPARE_NODES * sizeof(struct hh_node));
    if (first)
        *spare = (struct hh_spare_nodes){first, first + SPARE_NODES * HH_NODE_UNITS};
    return first;
}

uint32_t hh_tree_root(struct hh_spare_nodes *spare, uint32_t thread_name, uint32_t label,
                      bool cut) {
    uint32_t thread = hh_tree_child(spare, HH_FIXED_NODE(HH_TREE_TOP), 2 * thread_name + cut);
    return hh_tree_child(spare, thread, label * HH_NODE_KIND_COUNT + HH_NODE_LABEL);
}

size_t hh_stack_table_bytes(void) {
    return HH_LOAD(hh_node_pool.used) + HH_LOAD(hh_site_pool.used);
}

void hh_stack_read(hh_stack stack, struct hh_stack_frames *frames) {
    if (stack < HH_FIXED_NODE(HH_FIXED_NODES)) {
        frames->thread_name = frames->label = 0;
        frames->cut = true;
        frames->depth = 1;
        frames->pcs[0] = lost_site ? hh_maps_pc(lost_site) : (uintptr_t)hotheap_stack_not_recorded;
        return;
    }
    const struct hh_node *node = hh_node(stack);
    bool interrupted = node->key % HH_NODE_KIND_COUNT == HH_NODE_CPU_LEAF;
    unsigned depth = 0;
    for (; node->key % HH_NODE_KIND_COUNT != HH_NODE_LABEL; node = hh_node(node->parent))
        frames->pcs[depth++] = hh_maps_pc(hh_site_by_id(node->key & -HH_NODE_KIND_COUNT));
    frames->pcs[0] -= interrupted;
    frames->depth = depth;
    frames->label = node->key / HH_NODE_KIND_COUNT;
    frames->thread_name = hh_node(node->parent)->key / 2;
    frames->cut = hh_node(node->parent)->key % 2;
}
