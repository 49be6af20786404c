#include "alloc/misuse.h"

#include "base/message.h"

#include <stdlib.h>

void hh_double_free(const void *block) {
    hh_message(HH_ALWAYS, "hotheap: double free of %p", block);
    abort();
}

void hh_invalid_pointer(const void *pointer) {
    hh_message(HH_ALWAYS, "hotheap: invalid pointer %p: not from malloc, or already freed",
               pointer);
    abort();
}
