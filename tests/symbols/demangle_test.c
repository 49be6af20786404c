#include "symbol/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static void expect(const char *symbol, bool full, const char *wanted) {
    g_autofree char *name = demangle_symbol(symbol, full);
    assert_string_equal(name, wanted);
}

static void shortens_cpp(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
        {"_Z3maxIiET_S0_S0_", "max"},
        {"_Znwm", "operator new"},
        {"_Znam", "operator new[]"},
        {"_ZN1AIiElsIcEEvT_", "A::operator<<"},
        {"_ZNK1AIiEltERKS0_", "A::operator<"},
        {"_ZNK1AIiEptEv", "A::operator->"},
        {"_ZNK1AIiEclIcEEvT_", "A::operator()"},
        {"_ZNK1AcvbEv", "A::operator bool"},
        {"_ZN12_GLOBAL__N_14workEi", "(anonymous namespace)::work"},
        {"_ZZNK1A3runEiENKUlcE_clEc", "A::run::{lambda#1}::operator()"},
        {"_ZN1A4nameB5cxx11Ev", "A::name"},
        {"_ZN1AIPFviEE3runEv", "A::run"},
        {"_ZN1AIXltLi1ELi2EEE3runEv", "A::run"},
        {"_ZN1AIXgtLi1ELi2EEE3runEv", "A::run"},
        {"_ZThn8_N1A3runEv", "non-virtual thunk to A::run"},
        {"_ZN1A3runEv.part.0.cold", "A::run"},
        {"_ZN1A3runEv@plt", "A::run@plt"},
        // Other profilers' files bring names that are demangled already.
        {"std::pair<int, int> ns::make<int>(int const&) const", "ns::make"},
        {"operator new(unsigned long)", "operator new"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect(cases[i][0], false, cases[i][1]);
    expect("_ZNK1AIiE3getEc.isra.0", true, "A<int>::get(char) const");
}

static void shortens_rust(void **state G_GNUC_UNUSED) {
    const char *legacy = "_ZN5alloc7raw_vec19RawVec$LT$T$C$A$GT$8grow_one17h0123456789abcdefE";
    expect(legacy, false, "alloc::raw_vec::RawVec::grow_one");
    expect(legacy, true, "alloc::raw_vec::RawVec<T,A>::grow_one");
    expect("_ZN38_$LT$a..B$LT$T$GT$$u20$as$u20$c..D$GT$4drop17h0123456789abcdefE", false,
           "<a::B as c::D>::drop");
    expect("_RINvCs1_3app4growlEB2_", false, "app::grow");
    expect("_RINvCs1_3app4growlEB2_", true, "app::grow::<i32>");
    expect("_RNvMCs1_3appNtB2_5Cache4fill.llvm.123", false, "app::Cache::fill");
}

static void leaves_other_names_alone(void **state G_GNUC_UNUSED) {
    static const char *const names[] = {
        "",
        "main",
        "_Z",
        "_start",
        "main.(*Server).Run",
        "pkg.parts",
        "libz.so+0x10",
        "JS:*fib a.js",
        "<module> (a.py)",
        "Ljava/util/Map;::<init>",
        "a::b<c",
        "[unknown]",
        "io.cold.Read",
        "handler(app.py:3)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        expect(names[i], false, names[i]);
    expect("parse.constprop.0.isra.0", false, "parse");
    expect("parse.cold", true, "parse");
}

// Each template argument holds the one before it twice, so the name doubles thirty times.
static void gives_up_on_a_huge_name(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) symbol = g_string_new("_Z1fI1PIiiE");
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTU"; *digit; digit++)
        g_string_append_printf(symbol, "S0_IS%c_S%c_E", *digit, *digit);
    g_string_append(symbol, "Evv");
    expect(symbol->str, true, symbol->str);
}

static void shortening_never_lengthens(void **state G_GNUC_UNUSED) {
    static const char *const pieces[] = {"a", "::",       "<",     ">",      "(",  ")",
                                         " ", "operator", "[abi:", "]",      "{",  "}",
                                         "=", "-",        ".cold", " const", ">::"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 12); left > 0; left--)
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *shortened = demangle_symbol(name->str, false);
        assert_in_range(strlen(shortened), name->len > 0, name->len);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shortens_cpp),
        cmocka_unit_test(shortens_rust),
        cmocka_unit_test(leaves_other_names_alone),
        cmocka_unit_test(gives_up_on_a_huge_name),
        cmocka_unit_test(shortening_never_lengthens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
