// zstd, loaded only for HOTHEAP_COMPRESS. One stream at a time, for the writer.
#pragma once

#include "base/compiler.h"

// Loads the library and reserves its memory, or says why not. Not in malloc or a handler.
bool hh_compress_load(void);

void hh_compress_begin(void);
// Hands the compressed bytes to `emit`, and returns its first error.
int hh_compress(const char *bytes, size_t size, bool last, int (*emit)(const char *, size_t));
