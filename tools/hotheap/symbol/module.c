#include "symbol/module.h"

#include "model/intern.h"
#include "symbol/debug_info.h"
#include "symbol/demangle.h"
#include "symbol/unwind_entries.h"

#include <inttypes.h>

struct symbol_module *symbol_module_new(const struct symbol_options *options,
                                        const struct wanted_module *wanted) {
    struct symbol_module *module = g_new0(struct symbol_module, 1);
    module->options = options;
    module->wanted = *wanted;
    module->answers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return module;
}

void symbol_module_free(struct symbol_module *module) {
    for (unsigned i = 0; i < module->reader_count; i++)
        debug_info_free(module->readers[i]);
    g_clear_pointer(&module->symbols, symbol_table_free);
    if (module->unwind_entries)
        ranges_clear(module->unwind_entries);
    g_free(module->unwind_entries);
    elf_file_close(module->code);
    elf_file_close(module->debug);
    elf_file_close(module->shared_debug);
    g_hash_table_unref(module->answers);
    g_free(module->problem);
    g_free(module);
}

static struct elf_file *dwarf_file(const struct symbol_module *module) {
    struct elf_file *file = module->debug ?: module->code;
    return file && elf_file_has_dwarf(file) ? file : NULL;
}

static void open_files(struct symbol_module *module) {
    module->code = locate_module(module->options, &module->wanted, &module->problem);
    g_clear_pointer(&module->wanted.call_sites, g_array_unref);
    if (!module->code && !module->problem && module->wanted.path[0] == '/')
        module->lack = LACKS_FILE;
    if (!module->code)
        return;
    if (!elf_file_has_dwarf(module->code))
        module->debug = locate_debug_file(module->options, module->code, module->wanted.path);
    module->symbols = symbol_table_new(module->code, module->debug);

    struct elf_file *dwarf = dwarf_file(module);
    if (dwarf) {
        module->shared_debug = locate_shared_debug_file(module->options, dwarf);
        if (module->shared_debug)
            debug_sections_prepare(module->shared_debug, &(struct line_sections){0});
        debug_sections_prepare(dwarf, &module->line_sections);
    } else if (module->wanted.is_program && !module->debug && !module->problem &&
               !elf_file_section(module->code, ".symtab")) {
        module->lack = LACKS_SYMBOLS;
    }
}

void symbol_module_load(struct symbol_module *module, unsigned readers) {
    if (!module->loaded)
        open_files(module);
    module->loaded = true;
    for (; module->reader_count < readers; module->reader_count++)
        if (dwarf_file(module))
            module->readers[module->reader_count] =
                debug_info_new(dwarf_file(module), module->shared_debug, &module->line_sections);
}

void symbol_module_look_up(struct symbol_module *module, unsigned reader, uint64_t file_offset,
                           GArray *frames) {
    uint64_t address;
    struct symbol symbol = {0};
    bool in_code = module->code && elf_file_address(module->code, file_offset, &address);
    if (in_code)
        symbol_table_find(module->symbols, address, &symbol);
    if (in_code && module->readers[reader]) {
        debug_info_frames(module->readers[reader], address, symbol.name, frames);
    } else {
        struct symbol_frame frame = {.system_name = symbol.name};
        g_array_append_val(frames, frame);
    }
}

bool symbol_module_function(struct symbol_module *module, uint64_t file_offset,
                            struct symbol *function) {
    uint64_t address;
    if (!module->code || !elf_file_address(module->code, file_offset, &address))
        return false;
    if (!symbol_table_find(module->symbols, address, function)) {
        if (!module->unwind_entries) {
            module->unwind_entries = g_new(struct ranges, 1);
            *module->unwind_entries = unwind_entries_read(module->code);
        }
        const struct range *entry = ranges_find(module->unwind_entries, address);
        if (!entry)
            return false;
        *function = (struct symbol){NULL, entry->start, entry->end};
    }
    return true;
}

char *symbol_module_offset_name(struct symbol_module *module, uint64_t file_offset) {
    struct symbol function;
    uint64_t start;
    if (!symbol_module_function(module, file_offset, &function) ||
        !elf_file_offset(module->code, function.start, &start))
        start = file_offset;
    g_autofree char *name = g_path_get_basename(module->wanted.path);
    return g_strdup_printf("%s+0x%" PRIx64, name, start);
}

size_t symbol_module_frames(struct symbol_module *module, uint64_t file_offset,
                            const struct symbol_frame **frames) {
    GArray *answer = g_hash_table_lookup(module->answers, (void *)file_offset);
    if (!answer) {
        answer = g_array_new(false, false, sizeof(struct symbol_frame));
        g_hash_table_insert(module->answers, (void *)file_offset, answer);
        symbol_module_load(module, 1);
        symbol_module_look_up(module, 0, file_offset, answer);
        for (guint i = 0; i < answer->len; i++) {
            struct symbol_frame *frame = &g_array_index(answer, struct symbol_frame, i);
            g_autofree char *name =
                frame->system_name
                    ? demangle_symbol(frame->system_name, module->options->full_names)
                    : symbol_module_offset_name(module, file_offset);
            frame->name = intern(name);
            frame->system_name = frame->system_name ?: "";
            frame->file = frame->file ?: "";
        }
    }
    *frames = &g_array_index(answer, struct symbol_frame, 0);
    return answer->len;
}
