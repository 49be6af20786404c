// The allocator's arithmetic, against the obvious slow ways.
#include "alloc/alloc.h"
#include "alloc/bits.h"
#include "alloc/fast.h"
#include "alloc/filling.h"
#include "alloc/store.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

static struct hh_cache *cache;

static time_t seconds = 1;

// Time passes only when a test says so.
int clock_gettime(clockid_t clock, struct timespec *now) {
    (void)clock;
    *now = (struct timespec){.tv_sec = seconds};
    return 0;
}

static int set_up(void **state) {
    (void)state;
    cache = hh_cache_of(hh_thread_attach());
    return !cache;
}

static void each_size_gets_the_smallest_class_that_holds_it(void **state) {
    (void)state;
    for (size_t size = 1; size <= HH_CLASS_MAX; size++) {
        size_t size_class = hh_class_of(size);
        assert_in_range(size, hh_classes.size[size_class - 1] + 1, hh_classes.size[size_class]);
        assert_true(hh_classes.size[size_class] - size < HH_MAX(HH_MIN_ALIGNMENT, size / 4));
    }
    assert_int_equal(hh_class_of(0), 0);
    assert_int_equal(hh_class_of(HH_CLASS_MAX + 1), 0);
}

static void an_aligned_request_gets_a_class_whose_blocks_are_all_aligned(void **state) {
    (void)state;
    for (size_t alignment = 1; alignment <= HH_SLICE; alignment *= 2) {
        for (size_t size = 1; size <= HH_CLASS_MAX; size += 1 + size / 97) {
            size_t size_class = hh_class_of_aligned(size, alignment);
            assert_true(hh_classes.size[size_class] >= size);
            assert_int_equal(hh_class_stride(size_class) % alignment, 0);
        }
        assert_int_equal(hh_class_of_aligned(SIZE_MAX, alignment), 0);
    }
}

static void the_stride_test_is_exact_for_any_address(void **state) {
    (void)state;
    uint64_t random = 1;
    for (size_t size_class = 1; size_class < HH_CLASS_COUNT; size_class++) {
        size_t stride = hh_class_stride(size_class);
        for (int trial = 0; trial < 2000; trial++) {
            uintptr_t address = hh_random(&random) >> (64 - HH_ADDRESS_BITS);
            address += trial % 4 ? trial % 4 - 2 - address % stride : 0;
            assert_int_equal(hh_on_stride(cache, size_class, (void *)address),
                             address % stride == 0);
        }
    }
}

static void a_page_knows_its_blocks_from_every_other_address(void **state) {
    (void)state;
    uint64_t random = 3;
    for (size_t size_class = 1; size_class < HH_CLASS_COUNT; size_class++) {
        struct hh_page *page = hh_page_new(NULL, size_class, false, false);
        for (int trial = 0; trial < 4000; trial++) {
            uint64_t offset = hh_random(&random) % (page->capacity + 2) * page->block_size;
            offset += trial % 2 ? hh_random(&random) << hh_random(&random) % 64 : 0;
            size_t index = offset % page->block_size ? SIZE_MAX : offset / page->block_size;
            size_t found = hh_page_index(page, (void *)((uintptr_t)page->blocks + offset));
            assert_int_equal(HH_MIN(found, page->capacity), HH_MIN(index, page->capacity));
        }
        hh_page_delete(page);
    }
}

static void *buffer_of(size_t size, size_t written) {
    return memset(hh_allocate(&(struct hh_request){.size = size}), 1, written);
}

static void only_sizes_that_were_filled_are_expected_to_be_and_not_for_ever(void **state) {
    (void)state;
    const size_t size = 3 * HH_MIB;
    void *filled = buffer_of(size, size), *half = buffer_of(size, size / 2);
    assert_false(hh_filling_expected(size));
    hh_filling_observe(filled, size);
    assert_true(hh_filling_expected(size));
    assert_false(hh_filling_expected(size / 2) || hh_filling_expected(size * 2));
    buffer_of(4 * size, 0);
    assert_false(hh_filling_expected(size));

    hh_filling_observe(filled, size);
    assert_true(hh_filling_expected(size));
    buffer_of(size, 0);
    hh_filling_observe(half, size);
    assert_false(hh_filling_expected(size));
}

static void take_and_put(size_t bytes) {
    hh_store_put(hh_store_take(bytes, 0, HH_TAKE_PLAIN), bytes);
}

static void free_memory_stays_only_while_it_is_needed(void **state) {
    (void)state;
    hh_store_purge(SIZE_MAX);
    for (int second = 0; second < 30; second++, seconds++) {
        take_and_put(24 * HH_MIB);
        assert_int_equal(hh_store_dirty_bytes(), 24 * HH_MIB);
    }
    for (int second = 0; second <= 10; second++, seconds++)
        take_and_put(8 * HH_MIB);
    assert_in_range(hh_store_dirty_bytes(), 8 * HH_MIB, 10 * HH_MIB);
}

static void bit_searches_agree_with_a_scan(void **state) {
    (void)state;
    enum { BITS = 300 };
    uint64_t random = 2, words[HH_BIT_WORDS(BITS)] = {0};
    bool model[BITS] = {0};
    for (int trial = 0; trial < 5000; trial++) {
        size_t first = hh_random(&random) % BITS, count = hh_random(&random) % (BITS - first + 1);
        bool value = hh_random(&random) % 2;
        size_t changed = 0;
        for (size_t i = first; i < first + count; model[i++] = value)
            changed += model[i] != value;
        assert_int_equal(hh_bits_assign(words, first, count, value), changed);

        size_t end = hh_random(&random) % (BITS + 1), last = end;
        while (last && model[last - 1] != value)
            last--;
        assert_int_equal(hh_bits_last(words, end, value), last);

        size_t length = 1 + hh_random(&random) % 90, step = (size_t)1 << hh_random(&random) % 6;
        size_t found = 0;
        while (found + length <= end && memchr(model + found, false, length))
            found += step;
        assert_int_equal(hh_bits_find_run(words, end, length, step),
                         found + length <= end ? found : end);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_gets_the_smallest_class_that_holds_it),
        cmocka_unit_test(an_aligned_request_gets_a_class_whose_blocks_are_all_aligned),
        cmocka_unit_test(the_stride_test_is_exact_for_any_address),
        cmocka_unit_test(a_page_knows_its_blocks_from_every_other_address),
        cmocka_unit_test(only_sizes_that_were_filled_are_expected_to_be_and_not_for_ever),
        cmocka_unit_test(free_memory_stays_only_while_it_is_needed),
        cmocka_unit_test(bit_searches_agree_with_a_scan),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
