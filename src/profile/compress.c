#include "profile/compress.h"

#include "base/memory.h"
#include "base/message.h"

#include <dlfcn.h>
#include <errno.h>

// From zstd.h, whose binary interface is stable, so that building needs no package.
struct zstd_buffer {
    const void *start;
    size_t size, position;
};
enum { ZSTD_LEVEL = 100, ZSTD_CHECKSUM = 201 };
enum { ZSTD_RESET_SESSION = 1 };
enum { ZSTD_CONTINUE = 0, ZSTD_END = 2 };

enum { LEVEL = 1 };

static void *context;
static size_t (*reset)(void *, int);
static size_t (*compress)(void *, struct zstd_buffer *out, struct zstd_buffer *in, int);
static unsigned (*is_error)(size_t);

static void *create_context(void *library) {
    size_t (*estimate)(int) = dlsym(library, "ZSTD_estimateCStreamSize");
    void *(*create_in)(void *, size_t) = dlsym(library, "ZSTD_initStaticCStream");
    size_t (*set)(void *, int, int) = dlsym(library, "ZSTD_CCtx_setParameter");
    reset = dlsym(library, "ZSTD_CCtx_reset");
    compress = dlsym(library, "ZSTD_compressStream2");
    is_error = dlsym(library, "ZSTD_isError");
    if (!estimate || !create_in || !set || !reset || !compress || !is_error)
        return NULL;
    // A context in our own memory never calls malloc.
    size_t size = estimate(LEVEL);
    void *memory = hh_permanent(size, HH_USE_PROFILER);
    void *created = memory ? create_in(memory, size) : NULL;
    if (created) {
        set(created, ZSTD_LEVEL, LEVEL);
        set(created, ZSTD_CHECKSUM, 1);
    }
    return created;
}

bool hh_compress_load(void) {
    if (context)
        return true;
    void *library = dlopen("libzstd.so.1", RTLD_NOW | RTLD_LOCAL);
    context = library ? create_context(library) : NULL;
    if (!context) {
        const char *cause = dlerror();
        hh_message(HH_WARNING, "hotheap: HOTHEAP_COMPRESS=zstd cannot be used (%s); using none",
                   cause ? cause : "out of memory");
    }
    return context;
}

void hh_compress_begin(void) {
    reset(context, ZSTD_RESET_SESSION);
}

int hh_compress(const char *bytes, size_t size, bool last, int (*emit)(const char *, size_t)) {
    char packed[64 * HH_KIB];
    struct zstd_buffer in = {bytes, size, 0};
    size_t held_back;
    do {
        struct zstd_buffer out = {packed, sizeof packed, 0};
        held_back = compress(context, &out, &in, last ? ZSTD_END : ZSTD_CONTINUE);
        int error = is_error(held_back) ? -EIO : emit(packed, out.position);
        if (error)
            return error;
    } while (in.position < size || (last && held_back));
    return 0;
}
