// The sampler's arithmetic against libm.
#include "heap/poisson.h"
#include "base/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_variate_is_minus_the_logarithm(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int trial = 0; trial < 200000; trial++) {
        uint64_t bits = hh_random(&random) >> trial % 60 | 1;
        assert_true(fabs(hh_exponential(bits) + log(ldexp((double)bits, -64))) < 1e-9);
    }
    assert_true(hh_exponential(0) < 45);
    assert_int_equal((int64_t)(hh_exponential(UINT64_MAX) * 1e6), 0);
}

static void a_weight_is_one_over_the_probability(void **state) {
    (void)state;
    for (int step = -3000; step < 1000; step++) {
        double x = exp(step / 100.0);
        assert_true(fabs(hh_sample_weight(x) * -expm1(-x) - 1) < 1e-7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_variate_is_minus_the_logarithm),
                                       cmocka_unit_test(a_weight_is_one_over_the_probability)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
