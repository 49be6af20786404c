// Templates, and the functions to which gcc gives no linkage name.
#include <stdlib.h>

void *volatile kept;

namespace store {
template <typename Item> struct Bag {
    __attribute__((always_inline)) void grow(size_t count) {
        kept = malloc(count * sizeof(Item));
    }
};
} // namespace store

namespace {
struct Hidden {
    __attribute__((always_inline)) void fill() {
        kept = malloc(7);
    }
};
} // namespace

int main() {
    store::Bag<int>().grow(10);
    store::Bag<double>().grow(10);
    Hidden().fill();
    []() __attribute__((noinline)) {
        kept = malloc(9);
    }
    ();
}
