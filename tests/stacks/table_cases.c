// Ordinary frames: the remembered stack, and what the table makes of it.
#include "stacks/cases.h"

#include "profile/names.h"
#include "unwind/walk.h"

#include <pthread.h>

static void wander_and_check(void) {
    wander(1, 40, 20000, check_here);
}

void random_paths(void) {
    wander_and_check();
    on_thread(wander_and_check, 0);
}

void random_paths_cut_for_depth(void) {
    hh_settings.depth = 12;
    random_paths();
}

static OPAQUE void recurse(unsigned levels) {
    ENTER();
    check_here();
    if (levels)
        recurse(levels - 1);
    check_here();
    LEAVE();
}

void deep_recursion(void) {
    recurse(2 * hh_settings.depth);
}

static hh_stack taken[2][2000];
static unsigned taken_count;

static void collect(void) {
    taken[taken_count / HH_COUNT(*taken)][taken_count % HH_COUNT(*taken)] = take();
    taken_count++;
}

static void wander_and_collect(void) {
    wander(2, 20, HH_COUNT(*taken), collect);
}

void equal_stacks_share_a_number(void) {
    on_thread(wander_and_collect, 0);
    size_t bytes = hh_stack_table_bytes();
    on_thread(wander_and_collect, 0);
    CHECK(memcmp(taken[0], taken[1], sizeof *taken) == 0);
    CHECK(bytes > 10000 && hh_stack_table_bytes() == bytes);
}

static void compare_text(void) {
    static struct hh_stack_frames frames;
    static char expected[HH_MAX_DEPTH * 20];
    hh_stack stack = take();
    hh_stack_read(stack, &frames);
    struct hh_stack_text text = hh_stack_text(stack);
    size_t length = 0;
    unsigned i = 0;
    for (; i < frames.depth && length < text.length; i++)
        length += sprintf(expected + length, " 0x%lx", frames.pcs[i]);
    CHECK(length == text.length && length <= 63 * HH_KIB && !memcmp(text.start, expected, length));
    CHECK(text.root.thread_name == frames.thread_name);
    CHECK(text.root.cut == (frames.cut || i < frames.depth));
}

static OPAQUE void compare_text_below(unsigned levels) {
    if (levels)
        compare_text_below(levels - 1);
    if (levels % 1000 == 0)
        compare_text();
}

void stacks_as_text(void) {
    hh_settings.depth = HH_MAX_DEPTH;
    wander(12, 40, 5000, compare_text);
    compare_text_below(HH_MAX_DEPTH + 1000);
}

void names_and_labels(void) {
    static const char *const names[] = {"first", "first", "second", "first"};
    static const char *const labels[] = {"", "parse", "parse", ""};
    hh_stack stacks[HH_COUNT(names)];
    for (volatile size_t i = 0; i < HH_COUNT(names); i++) {
        pthread_setname_np(pthread_self(), names[i]);
        hh_stacks_thread_renamed();
        hh_thread_attach()->label = hh_name_id(HH_NAME_LABEL, labels[i]);
        const struct hh_stack_frames *frames = frames_of(stacks[i] = take());
        CHECK(frames->thread_name == hh_name_id(HH_NAME_THREAD, names[i]));
        CHECK(frames->label == hh_name_id(HH_NAME_LABEL, labels[i]));
    }
    CHECK(stacks[0] != stacks[1] && stacks[1] != stacks[2] && stacks[0] == stacks[3]);
}

static uintptr_t early_pcs[16];
static unsigned early_count;

// The plug-in that this program is linked with calls this from its constructor.
HH_EXPORT void plugin_was_loaded(char **argv) {
    struct hh_caller caller = HH_CALLER();
    if (!early_count)
        early_count = hh_backtrace(&caller, NULL, 0, early_pcs, HH_COUNT(early_pcs));
    if (!truth && argv[1] && strcmp(argv[1], "constructor_frames") == 0) {
        hh_stacks_start();
        taken[0][0] = take();
    }
}

void constructor_frames(void) {
    const struct hh_stack_frames *frames = frames_of(taken[0][0]);
    CHECK(!frames->cut && early_count >= 3 && frames->depth == early_count + 1);
}

static void take_whatever_comes(void) {
    const struct hh_stack_frames *frames = frames_of(take());
    bool lost = frames->cut && frames->depth == 1;
    taken_count += lost;
    CHECK(lost || frames->cut || frames->pcs[2] == truth->returns[truth->depth - 1]);
}

void no_memory(void) {
    wander(3, 40, 1000, check_here);
    // Using up the table's numbers is the same to it as a kernel that has no more pages.
    hh_node_pool.used = HH_COUNT(hh_node_pool.chunks) * HH_POOL_CHUNK;
    wander(4, 40, 1000, take_whatever_comes);
    CHECK(taken_count > 0);
}
