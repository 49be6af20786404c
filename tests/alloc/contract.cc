// The standard's contract for operator new and delete. It passes on libstdc++ too.
#include "scenario.h"

#include <cstdint>
#include <new>

static const size_t vast = SIZE_MAX / 4;
static const std::align_val_t wide{4096};
static int handler_calls;

static void every_pairing() {
    using std::nothrow;
    for (size_t size = 0; size < 3000000; size = size * 9 + 1) {
        operator delete(operator new(size));
        operator delete(operator new(size), size);
        operator delete(operator new(size, nothrow), nothrow);
        operator delete[](operator new[](size));
        operator delete[](operator new[](size), size);
        operator delete[](operator new[](size, nothrow), nothrow);
        void *blocks[] = {
            operator new(size, wide),          operator new(size, wide),
                                               operator new(size, wide, nothrow), operator new[](size, wide),
                                                                                  operator new[](size, wide),        operator new[](size, wide, nothrow)};
        for (void *block : blocks)
            CHECK(block && reinterpret_cast<uintptr_t>(block) % 4096 == 0);
        operator delete(blocks[0], wide);
        operator delete(blocks[1], size, wide);
        operator delete(blocks[2], wide, nothrow);
        operator delete[](blocks[3], wide);
        operator delete[](blocks[4], size, wide);
        operator delete[](blocks[5], wide, nothrow);
    }
    operator delete(nullptr);
}

template <class Call> static bool throws(Call call) {
    try {
        call();
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

static void handler_runs_until_it_gives_up() {
    std::set_new_handler([] {
        if (++handler_calls == 3)
            std::set_new_handler(nullptr);
    });
    CHECK(throws([] { return operator new(vast); }) && handler_calls == 3);
    CHECK(throws([] { return operator new[](vast, wide); }));
    CHECK(!operator new(vast, std::nothrow));
}

static void nothrow_catches_what_the_handler_throws() {
    std::set_new_handler([] {
        handler_calls++;
        throw std::bad_alloc();
    });
    CHECK(!operator new(vast, std::nothrow) && !operator new[](vast, std::nothrow));
    CHECK(!operator new(vast, wide, std::nothrow) && !operator new[](vast, wide, std::nothrow));
    CHECK(handler_calls == 4);
}

SCENARIO_MAIN(SCENARIO(every_pairing), SCENARIO(handler_runs_until_it_gives_up),
              SCENARIO(nothrow_catches_what_the_handler_throws))
