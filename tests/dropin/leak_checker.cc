// The calls of gperftools' heap-checker.h, around a leak.
#include <cstdio>
#include <gperftools/heap-checker.h>

REGISTER_HEAPCHECK_CLEANUP(cache, std::puts("cleaned up"))

struct Scope : HeapLeakChecker, HeapLeakChecker::Disabler {
    Scope() : HeapLeakChecker("scope") {}
};

static int *volatile block;

int main(int count, char **) {
    std::printf("active %d\n", HeapLeakChecker::IsActive());
    std::printf("global %d\n", HeapLeakChecker::GlobalChecker() != nullptr);
    HeapLeakChecker checker("leak");
    {
        Scope scope;
        HeapLeakChecker::Disabler disabler;
        block = HeapLeakChecker::IgnoreObject(new int);
        HeapLeakChecker::UnIgnoreObject(block);
        block = nullptr;
    }
    std::printf("no leaks %d\n", checker.NoLeaks());
    std::printf("no global leaks %d\n", HeapLeakChecker::NoGlobalLeaks());
    if (count > 1) // gperftools aborts here while it is inactive
        std::printf("leaked %zd %zd\n", checker.BytesLeaked(), checker.ObjectsLeaked());
    HeapLeakChecker::CancelGlobalCheck();
}
