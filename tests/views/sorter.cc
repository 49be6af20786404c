// Spends its time in libc, the C++ library and the allocator, all called from one function.
#include "cpu_time.h"

#include <algorithm>
#include <ctime>
#include <string>
#include <vector>

static volatile size_t result;

[[gnu::noinline]] static void sort_words() {
    std::vector<std::string> words(100);
    for (size_t i = 0; i < words.size(); i++)
        words[i].assign(40, static_cast<char>('a' + i * 7 % 26));
    std::sort(words.begin(), words.end());
    result = words.front().size();
}

int main() {
    FOR_CPU_MILLISECONDS (500)
        for (int i = 0; i < 100; i++)
            sort_words();
}
