#include "record/generated_code.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/jit_map.h"
#include "record/procfs.h"

// Maps are read no further than this. A longer line is passed over.
enum { MAX_MAP_BYTES = 1 << 30, CHUNK_BYTES = 256 << 10 };

struct generated_code {
    struct code *code;
    const struct hotheap_module *module;
    GHashTable *sites; // the newest at each address
    char *paths[2];    // as the process sees it; as we do, for when it has ended
    long user;
    int descriptor;
    off_t bytes_read;
    uint64_t batch;
    struct jit_map *map;
};

struct generated_code *generated_code_new(struct code *code, pid_t pid) {
    g_autofree char *name = g_strdup_printf("[jit:%d]", pid);
    long own_pid = procfs_status(pid, "NSpid");
    struct generated_code *generated = g_new(struct generated_code, 1);
    *generated = (struct generated_code){
        .code = code,
        .module = code_add_module(code, name),
        .sites = site_table_new(),
        .paths = {g_strdup_printf("/proc/%d/root/tmp/perf-%ld.map", pid, own_pid),
                  g_strdup_printf("/tmp/perf-%d.map", pid)},
        .user = procfs_status(pid, "Uid"),
        .descriptor = -1,
        .map = jit_map_new(),
    };
    return generated;
}

// Anyone can make files in /tmp, so take only those of the process's user, ours and root's.
static int open_map(const char *path, long user) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                           (status.st_uid == user || status.st_uid == geteuid() || !status.st_uid)))
        return descriptor;
    close(descriptor);
    return -1;
}

static void read_new_lines(struct generated_code *generated) {
    for (size_t i = 0; generated->descriptor < 0 && i < G_N_ELEMENTS(generated->paths); i++)
        generated->descriptor = open_map(generated->paths[i], generated->user);
    if (generated->descriptor < 0)
        return;
    if (lseek(generated->descriptor, 0, SEEK_END) < generated->bytes_read)
        generated->bytes_read = 0; // it was begun afresh

    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    while (generated->bytes_read < MAX_MAP_BYTES) {
        ssize_t size = pread(generated->descriptor, chunk, CHUNK_BYTES, generated->bytes_read);
        const char *newline = size > 0 ? memrchr(chunk, '\n', size) : NULL;
        if (newline)
            jit_map_add_perf_map(generated->map, (struct span){chunk, newline});
        else if (size < CHUNK_BYTES)
            return;
        generated->bytes_read += newline ? newline + 1 - chunk : size;
    }
}

static void name_site(struct generated_code *generated, struct site *site,
                      const struct translation *entry) {
    code_name_site(generated->code, site, entry->name);
    site->frame.jit_start = entry->start;
    site->frame.jit_size = entry->size;
}

struct site *generated_code_site(struct generated_code *generated, uint64_t address,
                                 uint64_t batch) {
    if (generated->batch != batch)
        read_new_lines(generated);
    generated->batch = batch;

    const struct translation *entry = jit_map_find(generated->map, address);
    struct site *site = site_table_find(generated->sites, address);
    bool replaced =
        site && entry && site->frame.line_count &&
        (site->frame.jit_start != entry->start || strcmp(site->frame.name, entry->name) != 0);
    if (!site || replaced) {
        site = code_add_site(generated->code, generated->module, address);
        site_table_add(generated->sites, site);
    }
    if (entry && !site->frame.line_count)
        name_site(generated, site, entry);
    return site;
}

void generated_code_catch_up(struct generated_code *generated) {
    read_new_lines(generated);
    GHashTableIter each;
    g_hash_table_iter_init(&each, generated->sites);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct site *site = value;
        const struct translation *entry =
            site->frame.line_count ? NULL : jit_map_find(generated->map, site->frame.address);
        if (entry)
            name_site(generated, site, entry);
    }
}

void generated_code_free(struct generated_code *generated) {
    generated_code_catch_up(generated);
    if (generated->descriptor >= 0)
        close(generated->descriptor);
    for (size_t i = 0; i < G_N_ELEMENTS(generated->paths); i++)
        g_free(generated->paths[i]);
    g_hash_table_unref(generated->sites);
    jit_map_free(generated->map);
    g_free(generated);
}
