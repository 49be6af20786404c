// Faults that the allocator must stop. The argument is the size of the block.
#include "scenario.h"

#include <malloc.h>

static size_t size(void) {
    return strtoul(scenario_arguments[0], NULL, 10);
}

static void twice(void) {
    void *block = malloc(size());
    free(block);
    free(block);
}

static void twice_around_another(void) {
    void *block = malloc(size()), *other = malloc(size());
    free(block);
    free(other);
    free(block);
}

static void twice_far_apart(void) {
    static void *blocks[2000];
    for (int i = 0; i < 2000; i++)
        blocks[i] = malloc(size());
    for (int i = 0; i < 2000; i++) {
        free(blocks[i]);
        if (i == 500)
            free(blocks[400]);
    }
}

static char *block_of_size(void) {
    return malloc(size());
}

static void interior(void) {
    free(malloc(size()));
    free(block_of_size() + 16);
}

static void interior_resized(void) {
    free(realloc(block_of_size() + 16, 3 * size()));
}

static void stack_address(void) {
    _Alignas(16) char local[64] = {0};
    free(local + 16);
}

static void wild_address(void) {
    free((void *)0xdeadbeefdeadbee0);
}

SCENARIO_MAIN(SCENARIO(twice), SCENARIO(twice_around_another), SCENARIO(twice_far_apart),
              SCENARIO(interior), SCENARIO(interior_resized), SCENARIO(stack_address),
              SCENARIO(wild_address))
