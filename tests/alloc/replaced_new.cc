// Replaces only the two basic operators, with blocks that malloc does not know. The others must
// then call these.
#include "scenario.h"

#include <new>

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wsized-deallocation"

alignas(16) static char arena[1 << 20];
static size_t used, deleted;

__attribute__((noinline)) void *operator new(size_t size) {
    used += (size + 15) / 16 * 16;
    return arena + sizeof arena - used;
}

__attribute__((noinline)) void operator delete(void *block) noexcept {
    deleted += block != nullptr;
}

static void derived_forms_call_the_basic_ones() {
    size_t before = used;
    operator delete(operator new(16, std::nothrow), 16);
    operator delete[](operator new[](16));
    operator delete[](operator new[](16, std::nothrow), 16);
    CHECK(used == before + 48 && deleted == 3);
}

SCENARIO_MAIN(SCENARIO(derived_forms_call_the_basic_ones))
