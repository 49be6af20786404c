#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

extern "C" char *greeting(size_t size) {
    return strcpy(static_cast<char *>(malloc(size)), "hello");
}

extern "C" int catches_bad_alloc() {
    volatile size_t vast = SIZE_MAX / 4;
    void *volatile block = operator new(vast, std::nothrow);
    try {
        block = block ? block : operator new(vast);
    } catch (const std::bad_alloc &) {
        return 1;
    }
    return 0;
}
