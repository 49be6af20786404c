/* The usable size that an allocation would get, or 0 if it is too large. */
#pragma once

#include <stddef.h>

/* For `flags`: an alignment of 2^shift. */
#define MALLOCX_LG_ALIGN(shift) ((int)(shift))

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

size_t nallocx(size_t size, int flags);
size_t tc_nallocx(size_t size, int flags);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
