// As much of cmocka as the allocator's model test uses, since there is no cross-built one.
#pragma once

#include "scenario.h"

#define assert_true(condition) CHECK(condition)
#define assert_false(condition) CHECK(!(condition))
#define assert_int_equal(a, b) CHECK((uintmax_t)(a) == (uintmax_t)(b))
#define assert_ptr_equal(a, b) CHECK((const void *)(a) == (const void *)(b))
#define assert_memory_equal(a, b, size) CHECK(memcmp(a, b, size) == 0)

struct CMUnitTest {
    void (*run)(void **state);
};

#define cmocka_unit_test(function)                                                                 \
    { function }

#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    ({                                                                                             \
        for (size_t i = 0; i < sizeof(tests) / sizeof *(tests); i++)                               \
            (tests)[i].run(NULL);                                                                  \
        0;                                                                                         \
    })
