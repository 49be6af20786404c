// Allocates known amounts from known lines, which the tests find by their trailing comments.
#include <stdlib.h>

void *volatile kept;
static volatile int item_size = 600, floors = 2;

static inline __attribute__((always_inline)) void wrap_item(size_t size) {
    kept = malloc(size); // in wrap_item
    kept = NULL;
}

static inline __attribute__((always_inline)) void pack_box(size_t size) {
    wrap_item(size); // in pack_box
}

__attribute__((noinline)) static void take_order(size_t size) {
    pack_box(size);     // in take_order
    kept = malloc(300); // receipt
}

__attribute__((noinline)) void restock(int depth) {
    if (depth > 0)
        restock(depth - 1); // deeper
    kept = malloc(50);      // shelf
}

int main(int count, char **arguments) {
    int orders = count > 1 ? atoi(arguments[1]) : 1;
    for (int i = 0; i < orders; i++)
        take_order(item_size); // order
    restock(floors);           // stock
    return 0;
}
