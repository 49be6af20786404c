// Turns a stack's number back into addresses, for the writer.
#include "profile/stack_table.h"

#include "base/text.h"
#include "profile/maps.h"

#define FRAME_TEXT_ROOM (sizeof " 0x" + 2 * sizeof(uintptr_t))
// Go's pprof refuses a line of 64 KiB.
#define LONGEST_TEXT (63 * HH_KIB)

// The last stack that was made text. Rows that follow each other share most of their callers, so
// the text is built from its end backwards, and the part for those callers stays where it is.
static struct {
    uint32_t file; // that it was made for
    unsigned depth;
    struct hh_stack_root root;
    uint16_t depths[1024]; // by node, a guess at its place in `frames`
    struct {
        uint32_t node, length;  // of the text from this frame to the root
    } frames[HH_MAX_DEPTH + 1]; // root first, from 1
    uint32_t path[HH_MAX_DEPTH];
    char text[HH_MAX_DEPTH * FRAME_TEXT_ROOM];
} last;

// Never called: its name is what reports show for the samples whose stack could not be kept.
static HH_NOINLINE void hotheap_stack_not_recorded(void) {
    __builtin_trap();
}

static uintptr_t lost_pc(void) {
    const struct hh_site *site = hh_site_at((uintptr_t)hotheap_stack_not_recorded);
    return site ? hh_maps_pc(site) : (uintptr_t)hotheap_stack_not_recorded + 1;
}

HH_INLINE bool is_lost(hh_stack stack) {
    return stack < HH_FIXED_NODE(HH_FIXED_NODES);
}

HH_INLINE uintptr_t pc_of(const struct hh_node *node) {
    return hh_maps_pc(hh_node_site(node)) - (hh_node_kind(node) == HH_NODE_CPU_LEAF);
}

void hh_stack_read(hh_stack stack, struct hh_stack_frames *frames) {
    struct hh_stack_root root = {.cut = true};
    frames->depth = 0;
    if (is_lost(stack)) {
        frames->pcs[frames->depth++] = lost_pc();
    } else {
        const struct hh_node *node = hh_node(stack);
        for (; hh_node_kind(node) != HH_NODE_LABEL; node = hh_node(node->parent))
            frames->pcs[frames->depth++] = pc_of(node);
        root = hh_tree_read_root(node);
    }
    frames->thread_name = root.thread_name;
    frames->label = root.label;
    frames->cut = root.cut;
}

HH_INLINE uint16_t *depth_guess(uint32_t id) {
    return &last.depths[id % HH_COUNT(last.depths)];
}

HH_INLINE void add_frame(uint32_t id, uintptr_t pc) {
    size_t digits = hh_log2(pc | 1) / 4 + 1;
    char *end = last.text + sizeof last.text - last.frames[last.depth].length;
    // All sixteen digits are stored; the prefix and later frames cover the leading zeros.
    uint64_t high = hh_hex_digits((uint32_t)(pc >> 32)), low = hh_hex_digits((uint32_t)pc);
    memcpy(end - 2 * sizeof low, &high, sizeof high);
    memcpy(end - sizeof low, &low, sizeof low);
    memcpy(end - digits - 4, "  0x", 4); // NOLINT(bugprone-not-null-terminated-result)
    last.depth++;
    last.frames[last.depth].node = id;
    last.frames[last.depth].length = last.frames[last.depth - 1].length + (uint32_t)digits + 3;
    *depth_guess(id) = (uint16_t)last.depth;
}

static void move_to(hh_stack stack) {
    unsigned count = 0;
    for (uint32_t id = stack;; id = hh_node(id)->parent) {
        unsigned depth = *depth_guess(id);
        if (depth <= last.depth && last.frames[depth].node == id) {
            last.depth = depth;
            break;
        }
        if (hh_node_kind(hh_node(id)) == HH_NODE_LABEL) {
            last.root = hh_tree_read_root(hh_node(id));
            last.depth = 0;
            break;
        }
        last.path[count++] = id;
    }
    while (count--)
        add_frame(last.path[count], pc_of(hh_node(last.path[count])));
}

struct hh_stack_text hh_stack_text(hh_stack stack) {
    if (last.file != hh_maps_file() || is_lost(stack))
        last.depth = 0;
    last.file = hh_maps_file();
    if (is_lost(stack)) {
        last.root = (struct hh_stack_root){.cut = true};
        add_frame(stack, lost_pc());
    } else {
        move_to(stack);
    }
    size_t whole = last.frames[last.depth].length;
    struct hh_stack_text text = {last.root, last.text + sizeof last.text - whole, whole};
    for (unsigned dropped = 1; text.length > LONGEST_TEXT; dropped++) {
        text.length = whole - last.frames[dropped].length;
        text.root.cut = true;
    }
    return text;
}
