// Allocates known amounts through the C++ library's wrappers, and keeps them.
#include <cstdlib>
#include <cstring>
#include <vector>

namespace core {
void *volatile kept;

[[gnu::noinline]] void with_new() {
    kept = new char[100000];
}

[[gnu::noinline]] void with_vector() {
    static auto *numbers = new std::vector<long>;
    for (long i = 0; i < 32768; i++)
        numbers->push_back(i); // NOLINT(performance-inefficient-vector-operation)
}

[[gnu::noinline]] void with_strdup() {
    static char text[50000];
    memset(text, 'x', sizeof text - 1);
    kept = strdup(text);
}
} // namespace core

// The program's own wrapper, with a name that runtimes use too.
[[gnu::noinline]] void allocate(size_t size) {
    core::kept = malloc(size);
}

int main() {
    core::with_new();
    core::with_vector();
    core::with_strdup();
    allocate(70000);
}
