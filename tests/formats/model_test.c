// The catalog against a plain model of it, and text scanning at its edges.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "format/span.h"
#include "model/profile.h"

static void equal_stacks_share_a_node_and_others_do_not(G_GNUC_UNUSED void **state) {
    g_autoptr(Profile) profile = profile_new(NULL);
    struct catalog *catalog = profile->catalog;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) nodes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (int round = 0; round < 20000; round++) {
        uint32_t stack[200], depth = g_rand_int_range(random, 1, round % 50 ? 9 : 200);
        for (uint32_t i = 0; i < depth; i++)
            stack[i] = catalog_location(catalog, NO_MODULE, g_rand_int_range(random, 0, 3), 0);
        uint32_t node = catalog_stack(catalog, stack, depth), stepwise = ROOT_NODE;
        for (uint32_t i = depth; i-- > 0;)
            stepwise = catalog_node(catalog, stepwise, stack[i]);
        assert_int_equal(node, stepwise);

        uint32_t at = node;
        for (uint32_t i = 0; i < depth; i++, at = catalog->nodes[at].parent) {
            assert_int_equal(catalog->nodes[at].location, stack[i]);
            assert_true(catalog->nodes[at].parent < at);
        }
        assert_int_equal(at, ROOT_NODE);

        GBytes *key = g_bytes_new(stack, depth * sizeof *stack);
        uint32_t earlier = GPOINTER_TO_UINT(g_hash_table_lookup(nodes, key));
        assert_true(earlier == ROOT_NODE || earlier == node);
        g_hash_table_insert(nodes, key, GUINT_TO_POINTER(node));
    }
    assert_int_equal(catalog->location_count, 1 + 3);
}

static void columns_grow_with_zeros(G_GNUC_UNUSED void **state) {
    g_autoptr(Profile) profile = profile_new(NULL);
    struct column *column = profile_column(profile, "bytes", UNIT_BYTES);
    column_add(column, 2, 5, 0);
    assert_null(column->variances);
    column_add(column, 1, 1, 4);
    column_add(column, 5000, 7, 9);
    column_add(column, 2, 5, 0);
    assert_true(column_total(column) == 18 && column_value(column, 2) == 10);
    double variance = 0;
    for (uint32_t sample = 0; sample < 6000; sample++)
        variance += column_variance(column, sample);
    assert_true(variance == 13);
}

static void numbers_that_do_not_fit_are_refused(G_GNUC_UNUSED void **state) {
    uint64_t whole;
    double number;
    struct span text = span_of(" 18446744073709551615 18446744073709551616");
    assert_true(span_take_decimal(&text, &whole) && whole == UINT64_MAX);
    assert_false(span_take_decimal(&text, &whole));
    assert_true(span_take_number(&text, &number) && number == 0x1p64 && span_is_empty(text));
    text = span_of("-1.5e3 1e999");
    assert_true(span_take_number(&text, &number) && number == -1500);
    assert_false(span_take_number(&text, &number));
}

static void hexadecimal_is_read_at_every_length(G_GNUC_UNUSED void **state) {
    static const char digits[] = "fEdCbA98765432109";
    static const char *const endings[] = {"", " 0x1234567890abcdef", "g0123456789abcdef", ":"};
    for (int length = 0; length <= 17; length++)
        for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
            g_autofree char *line = g_strdup_printf(" 0x%.*s%s", length, digits, endings[i]);
            struct span text = span_of(line);
            uint64_t value;
            if (length == 17) {
                assert_false(span_take_hex(&text, &value));
            } else if (length > 0) {
                assert_true(span_take_hex(&text, &value) && span_equals(text, endings[i]));
                assert_int_equal(value, 0xfedcba9876543210 >> (64 - 4 * length));
            }
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_stacks_share_a_node_and_others_do_not),
        cmocka_unit_test(columns_grow_with_zeros),
        cmocka_unit_test(numbers_that_do_not_fit_are_refused),
        cmocka_unit_test(hexadecimal_is_read_at_every_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
