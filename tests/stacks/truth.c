#include "stacks/truth.h"

#include "base/random.h"
#include "profile/maps.h"
#include "unwind/walk.h"

#include <alloca.h>
#include <pthread.h>
#include <sys/mman.h>

__thread struct truth *truth;

OPAQUE hh_stack take(void) {
    struct hh_caller caller = HH_CALLER();
    return hh_stack_of_caller(hh_thread_attach(), &caller);
}

const struct hh_stack_frames *frames_of(hh_stack stack) {
    static struct hh_stack_frames frames;
    hh_stack_read(stack, &frames);
    hh_maps_forget_places();
    return &frames;
}

void expect_true_frames(const struct hh_stack_frames *frames) {
    for (unsigned i = 1; i < frames->depth && i <= truth->depth; i++)
        CHECK(frames->pcs[i] == truth->returns[truth->depth - i]);
}

OPAQUE void check_here(void) {
    static uintptr_t walked[HH_MAX_DEPTH];
    ENTER();
    struct hh_caller caller = HH_CALLER();
    unsigned whole = 1 + hh_backtrace(&caller, NULL, 0, walked, HH_MAX_DEPTH);
    const struct hh_stack_frames *frames = frames_of(take());
    CHECK(whole > truth->depth);
    CHECK(frames->depth == HH_MIN(whole, hh_settings.depth));
    CHECK(frames->cut == (whole > hh_settings.depth));
    expect_true_frames(frames);
    LEAVE();
}

struct journey {
    uint64_t random;
    unsigned depth, calls;
    void (*leaf)(void);
};

typedef void shape(struct journey *journey);
static shape plain, twin, large, variable, realigned;

static OPAQUE void use(void *memory) {
    __asm__ volatile("" : : "r"(memory) : "memory");
}

// Few shapes and few sizes, so that different paths often meet at the same stack pointer.
HH_INLINE void go_on(struct journey *journey) {
    static shape *const shapes[] = {plain, twin, plain, twin, large, variable, variable, realigned};
    for (uint64_t dice; journey->calls && (dice = hh_random(&journey->random)) % 3 != 0;) {
        if (dice / 3 % 2 || journey->depth == 0) {
            journey->calls--;
            journey->leaf();
        } else {
            journey->depth--;
            shapes[dice / 6 % HH_COUNT(shapes)](journey);
            journey->depth++;
        }
    }
}

static OPAQUE void plain(struct journey *journey) {
    ENTER();
    go_on(journey);
    LEAVE();
}

static OPAQUE void twin(struct journey *journey) {
    ENTER();
    use(journey);
    go_on(journey);
    LEAVE();
}

static OPAQUE void large(struct journey *journey) {
    char room[128];
    ENTER();
    use(room);
    go_on(journey);
    LEAVE();
}

static OPAQUE void variable(struct journey *journey) {
    ENTER();
    // Old return addresses stay in this memory, where they may pass for current ones.
    use(alloca(16 + hh_random(&journey->random) % 4 * 64));
    go_on(journey);
    LEAVE();
}

static OPAQUE void realigned(struct journey *journey) {
    _Alignas(64) char room[64];
    ENTER();
    use(room);
    use(alloca(16 + hh_random(&journey->random) % 2 * 64));
    go_on(journey);
    LEAVE();
}

OPAQUE void wander(uint64_t seed, unsigned depth, unsigned calls, void (*leaf)(void)) {
    ENTER();
    for (struct journey journey = {seed, depth, calls, leaf}; journey.calls;)
        go_on(&journey);
    LEAVE();
}

static void *run_body(void *body) {
    CHECK(truth = calloc(1, sizeof *truth));
    ((void (*)(void))body)();
    free(truth);
    return NULL;
}

void on_thread(void (*body)(void), size_t stack_size) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    CHECK(pthread_create(&thread, &attributes, run_body, (void *)body) == 0);
    pthread_join(thread, NULL);
}

generated_caller *generate_caller(void) {
#ifdef __x86_64__
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#elif defined(__powerpc64__)
    static const uint32_t code[] = {0x7c0802a6, 0xf8010010, 0xf821ffe1, 0x7c6c1b78, 0x7c6903a6,
                                    0x4e800421, 0x38210020, 0xe8010010, 0x7c0803a6, 0x4e800020};
#elif defined(__riscv)
    static const uint32_t code[] = {0xff010113, 0x00113423, 0x00813023, 0x01010413, 0x000500e7,
                                    0x00813083, 0x00013403, 0x01010113, 0x00008067};
#else
    static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
    char *page =
        mmap(NULL, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    CHECK(mprotect(page, sizeof code, PROT_READ | PROT_EXEC) == 0);
    return (generated_caller *)page;
}
