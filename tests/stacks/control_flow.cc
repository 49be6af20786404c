// Exceptions, registered unwind tables, cancellation and dlclose at once, on several threads.
// Its argument is the directory of the plug-ins.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <thread>

extern "C" void __register_frame(void *), __deregister_frame(void *);

static constexpr int rounds = 400;
static std::atomic<int> caught, cleaned;
static void *volatile sink;

__attribute__((noinline)) static void allocate_and_throw() {
    sink = malloc(1000);
    throw std::runtime_error("thrown through a plug-in");
}

static void load_and_unload(const std::string &path) {
    for (int round = 0; round < rounds; round++) {
        void *library = dlopen(path.c_str(), RTLD_NOW);
        try {
            reinterpret_cast<void (*)(void (*)())>(dlsym(library, "call_back"))(allocate_and_throw);
        } catch (const std::runtime_error &) {
            caught++;
        }
        dlclose(library);
    }
}

// The compiler's unwinder sorts a new table at the next throw, calling malloc under its own lock.
static void register_and_throw() {
    static uint32_t table[] = {12, 0,  0x78010001, 16, // a common entry
                               20, 20, 4096,       0,
                               16, 0, // an entry for 16 bytes at address 4096
                               0};
    for (int round = 0; round < rounds; round++) {
        __register_frame(table);
        try {
            allocate_and_throw();
        } catch (const std::runtime_error &) {
            caught++;
        }
        __deregister_frame(table);
    }
}

static void *wait_for_cancellation(void *) {
    struct Cleanup {
        ~Cleanup() {
            cleaned++;
        }
    } cleanup;
    for (;;) {
        std::string text(100, 'x');
        pthread_testcancel();
    }
}

int main(int, char **argv) {
    std::string prefix = std::string(argv[1]) + "/libstacks_plugin_";
    std::thread threads[] = {std::thread(load_and_unload, prefix + "small.so"),
                             std::thread(load_and_unload, prefix + "large.so"),
                             std::thread(register_and_throw)};
    for (int round = 0; round < 20; round++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, wait_for_cancellation, nullptr);
        pthread_cancel(thread);
        pthread_join(thread, nullptr);
    }
    for (std::thread &thread : threads)
        thread.join();
    printf("caught %d, cleaned %d\n", caught.load(), cleaned.load());
}
