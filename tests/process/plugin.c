#include <stdlib.h>

static __thread void *block;

void plugin_allocate(void) {
    block = malloc(100);
    free(block);
}
