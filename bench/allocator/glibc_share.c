// Prints the share of some allocations that came from glibc's own heap. A library that fails to
// load, does not export malloc or forwards it would otherwise be timed as if it were an allocator.

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <stdio.h>

enum { BLOCKS = 1000, SIZE = 1000 };

int main(void) {
    struct mallinfo2 (*glibc_info)(void) =
        dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "mallinfo2");
    size_t before = glibc_info().uordblks;
    for (int i = 0; i < BLOCKS; i++)
        if (!malloc(SIZE))
            return 1;
    printf("share: %f\n", (double)(glibc_info().uordblks - before) / (BLOCKS * SIZE));
    return 0;
}
