#include "model/intern.h"

const char *intern(const char *text) {
    enum { BLOCK_BYTES = 64 << 10 };
    static GMutex lock;
    static GStringChunk *strings;
    if (!text)
        return NULL;
    g_mutex_lock(&lock);
    if (!strings)
        strings = g_string_chunk_new(BLOCK_BYTES);
    const char *kept = g_string_chunk_insert_const(strings, text);
    g_mutex_unlock(&lock);
    return kept;
}
