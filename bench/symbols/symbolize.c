// llvm-symbolizer's job, done as a report does it: bench_symbolize FILE [DEBUG_DIR] < ADDRESSES
#include "model/profile.h"
#include "symbol/elf_file.h"
#include "symbol/symbolizer.h"

#include <stdio.h>

int main(int count, char **arguments) {
    struct elf_file *file = count > 1 ? elf_file_open(arguments[1], NULL) : NULL;
    if (!file) {
        fputs("usage: bench_symbolize FILE [DEBUG_DIR] < ADDRESSES\n", stderr);
        return EXIT_FAILURE;
    }
    struct profile *profile = profile_new(NULL);
    struct catalog *catalog = profile->catalog;
    uint32_t module = catalog_module(catalog, &(struct module){.path = intern(file->path)});
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint32_t));
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        uint64_t address = strtoull(line, NULL, 16), offset = 0;
        elf_file_offset(file, address, &offset);
        uint32_t location = catalog_location(catalog, module, offset, address);
        g_array_append_val(locations, location);
    }

    struct symbolizer *symbolizer =
        symbolizer_new(&(struct symbol_options){.debug_directories = arguments + 2});
    symbolizer_resolve(symbolizer, profile, NULL);
    for (guint i = 0; i < locations->len; i++) {
        uint32_t location = g_array_index(locations, uint32_t, i);
        const struct frame *frame = catalog_frames(catalog, location);
        for (uint32_t left = catalog->locations[location].frame_count; left > 0; left--, frame++)
            printf("%s\n%s:%u\n", catalog->functions[frame->function].full_name,
                   frame->file ?: "??", frame->line);
        putchar('\n');
    }
    symbolizer_free(symbolizer);
    profile_free(profile);
    elf_file_close(file);
    return EXIT_SUCCESS;
}
