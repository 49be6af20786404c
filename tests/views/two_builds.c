// With AFTER, `grows` keeps 8,000 bytes more, `shrinks` 1,000 fewer, and `added` is new.
#include <stdlib.h>

static void *volatile kept;

#define KEEPS(name, size)                                                                          \
    __attribute__((noinline)) static void name(void) {                                             \
        kept = malloc(size);                                                                       \
    }

#ifdef AFTER
KEEPS(added, 500)
KEEPS(steady, 4000)
KEEPS(shrinks, 2000)
KEEPS(grows, 9000)
#else
KEEPS(grows, 1000)
KEEPS(shrinks, 3000)
KEEPS(steady, 4000)
#endif

int main(void) {
#ifdef AFTER
    added();
#endif
    grows();
    shrinks();
    steady();
}
