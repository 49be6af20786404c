#include "symbol/debuginfod.h"

#include "model/late.h"

#include <elfutils/debuginfod.h>
#include <unistd.h>

static void *load_client(void *unused G_GNUC_UNUSED) {
    return late_load(DEBUGINFOD_SONAME);
}

// Fetches `source` if it is given, or else a file of that `kind`.
static char *download(const char *build_id, enum fetch_kind kind, const char *source) {
    static GOnce once = G_ONCE_INIT;
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    void *library = build_id && urls && *urls ? g_once(&once, load_client, NULL) : NULL;
    debuginfod_client *client = library ? LATE(library, debuginfod_begin)() : NULL;
    if (!client)
        return NULL;
    const unsigned char *id = (const unsigned char *)build_id;
    char *path = NULL;
    int descriptor;
    if (source)
        descriptor = LATE(library, debuginfod_find_source)(client, id, 0, source, &path);
    else if (kind == FETCH_EXECUTABLE)
        descriptor = LATE(library, debuginfod_find_executable)(client, id, 0, &path);
    else
        descriptor = LATE(library, debuginfod_find_debuginfo)(client, id, 0, &path);
    LATE(library, debuginfod_end)(client);
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    return path;
}

struct elf_file *debuginfod_fetch(const char *build_id, enum fetch_kind kind) {
    g_autofree char *path = download(build_id, kind, NULL);
    struct elf_file *file = path ? elf_file_open(path, NULL) : NULL;
    if (file && g_strcmp0(file->build_id, build_id) != 0)
        g_clear_pointer(&file, elf_file_close);
    return file;
}

char *debuginfod_fetch_source(const char *build_id, const char *path) {
    return download(build_id, FETCH_DEBUG_FILE, path);
}
