#include "analyze/listing.h"

#include "symbol/demangle.h"
#include "symbol/disassemble.h"

// The margin is at most this where it might run out of the function.
enum { LINES_AROUND = 5 };

static void clear_row(void *row) {
    g_free(((struct listing_row *)row)->text);
}

static GArray *new_listing(void) {
    GArray *rows = g_array_new(false, true, sizeof(struct listing_row));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

G_GNUC_PRINTF(3, 4)
static struct listing_row *add_row(GArray *rows, enum listing_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct listing_row row = {.kind = kind, .text = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(rows, row);
    return &g_array_index(rows, struct listing_row, rows->len - 1);
}

static struct symbol_module *module_of(const struct annotated_address *address,
                                       const struct listing_context *context) {
    return symbolizer_catalog_module(context->symbolizer,
                                     &context->catalog->modules[address->module]);
}

// The outermost of `frames` that is the annotated function's, or NULL.
static const struct symbol_frame *own_frame(const struct annotation *annotation,
                                            const struct symbol_frame *frames, size_t count) {
    while (count-- > 0)
        if (g_str_equal(frames[count].name, annotation->name))
            return &frames[count];
    return NULL;
}

// The line that declares the function in `file`, or 0; and the module that it was compiled into.
static uint32_t find_declaration(const struct annotation *annotation,
                                 const struct listing_context *context, const char *file,
                                 uint32_t first_line, struct symbol_module **module) {
    for (guint i = 0; i < annotation->addresses->len; i++) {
        const struct annotated_address *address =
            &g_array_index(annotation->addresses, struct annotated_address, i);
        if (address->module == NO_MODULE)
            continue;
        const struct symbol_frame *frames;
        size_t count = symbol_module_frames(module_of(address, context), address->offset, &frames);
        const struct symbol_frame *frame = own_frame(annotation, frames, count);
        if (frame && g_str_equal(frame->file, file) && frame->line == first_line) {
            *module = module_of(address, context);
            return frame->start_line <= first_line ? frame->start_line : 0;
        }
    }
    return 0;
}

// The line that closes a function declared at `start`, judged by indentation, or else a few lines
// after `last`.
static int64_t find_end(const struct source_file *file, uint32_t start, uint32_t last) {
    if (start && start <= file->line_count) {
        size_t indentation = strspn(file->lines[start - 1], " \t");
        for (uint32_t line = last; line <= file->line_count; line++) {
            const char *text = file->lines[line - 1];
            size_t spaces = strspn(text, " \t");
            if (spaces <= indentation && strchr(text, '}'))
                return line;
        }
    }
    return MIN((int64_t)last + LINES_AROUND, file->line_count);
}

// Adds the lines [first, last] that come after `*shown`.
static void add_lines(GArray *rows, const struct source_file *file, uint32_t *shown, int64_t first,
                      int64_t last) {
    first = MAX(first, *shown + 1ll);
    if (file && *shown && first > *shown + 1ll && first <= last)
        add_row(rows, LISTING_GAP, "%s", "");
    for (int64_t line = first; line <= last; *shown = line++) {
        g_autofree char *text = source_file_line(file, line);
        add_row(rows, LISTING_SOURCE, "%s", text)->line = line;
    }
}

// `lines` are of one file. Line 0 is code that the compiler made up.
static void list_file(GArray *rows, const struct annotation *annotation,
                      const struct listing_context *context, const struct annotated_line *lines,
                      guint count) {
    const char *path = lines->file;
    if (path)
        add_row(rows, LISTING_HEADING, "%s", path);
    for (; count > 0 && (!path || lines->line == 0); lines++, count--) {
        struct listing_row *row =
            add_row(rows, LISTING_NOTE, "%s", path ? "(code of no line)" : "(no line information)");
        row->flat = lines->flat;
        row->cum = lines->cum;
    }
    if (count == 0)
        return;

    struct symbol_module *module = NULL;
    uint32_t start = 0, shown = 0;
    const struct source_file *file = NULL;
    if (context->sources) {
        start = find_declaration(annotation, context, path, lines->line, &module);
        file = sources_find(context->sources, path, module);
        if (!file)
            add_row(rows, LISTING_NOTE, "(not found; --source-dir says where to look)");
        else if (file->newer_than_code || lines[count - 1].line > file->line_count)
            add_row(rows, LISTING_NOTE, "(newer than the binary, so lines may have moved)");
    }
    int64_t margin = file ? context->margin : 0;
    int64_t end = file ? find_end(file, start, lines[count - 1].line) : 0;
    if (start && start < lines->line && start <= end)
        add_lines(rows, file, &shown, start, start);
    for (guint i = 0; i < count; i++) {
        int64_t line = lines[i].line;
        int64_t before = line > end ? 0 : start || i > 0 ? margin : MIN(margin, LINES_AROUND);
        add_lines(rows, file, &shown, MAX(line - before, start), line);
        struct listing_row *row = &g_array_index(rows, struct listing_row, rows->len - 1);
        row->flat = lines[i].flat;
        row->cum = lines[i].cum;
        int64_t last = i + 1 < count ? MIN(lines[i + 1].line - 1, end) : end;
        add_lines(rows, file, &shown, line + 1, MIN(line + margin, last));
    }
}

GArray *listing_source(const struct annotation *annotation, const struct listing_context *context) {
    GArray *rows = new_listing();
    const struct annotated_line *lines = (void *)annotation->lines->data;
    for (guint first = 0, end = 0; first < annotation->lines->len; first = end) {
        while (end < annotation->lines->len && lines[end].file == lines[first].file)
            end++;
        list_file(rows, annotation, context, lines + first, end - first);
    }
    return rows;
}

static void add_origin(GArray *rows, const struct listing_context *context,
                       struct symbol_module *module, const struct symbol_frame *frame,
                       bool inlined) {
    const struct source_file *file =
        context->sources ? sources_find(context->sources, frame->file, module) : NULL;
    g_autofree char *text = source_file_line(file, frame->line);
    g_autofree char *name = g_path_get_basename(frame->file);
    g_autofree char *callee = demangle_symbol(frame->system_name, false);
    add_row(rows, LISTING_SOURCE, "%s:%u%s%s%s%s", name, frame->line, inlined ? " in " : "",
            inlined ? callee : "", *g_strstrip(text) ? "  " : "", text);
}

// Lists the symbol that holds `address`, or only what the function put there by being inlined.
// Returns the first address after it.
static const struct annotated_address *list_symbol(GArray *rows,
                                                   const struct annotation *annotation,
                                                   const struct listing_context *context,
                                                   const struct annotated_address *address,
                                                   const struct annotated_address *end) {
    uint32_t module_id = address->module;
    struct symbol_module *module = module_id == NO_MODULE ? NULL : module_of(address, context);
    const char *problem = "the profile gives no file for this code", *symbol;
    g_autoptr(GArray) code =
        module ? disassemble(module, address->offset, &symbol, &problem) : NULL;
    if (!code) {
        g_autofree char *text = g_strdup_printf("(%s)", problem);
        struct listing_row *row =
            rows->len ? &g_array_index(rows, struct listing_row, rows->len - 1) : NULL;
        if (!row || !g_str_equal(row->text, text))
            row = add_row(rows, LISTING_NOTE, "%s", text);
        amount_add(&row->flat, address->flat);
        amount_add(&row->cum, address->cum);
        return address + 1;
    }
    g_autofree char *host = demangle_symbol(symbol, context->full_names);
    g_autofree char *full_host = demangle_symbol(symbol, true);
    bool whole = g_str_equal(host, annotation->name), skipped = false;
    add_row(rows, LISTING_HEADING, "%s%s%s in %s", whole ? "" : "inlined into ", full_host,
            strstr(symbol, ".cold") ? " (cold part)" : "",
            context->catalog->modules[module_id].path);

    const struct symbol_frame *origin = NULL;
    guint first_row = rows->len;
    for (guint i = 0; i < code->len; i++) {
        const struct instruction *instruction = &g_array_index(code, struct instruction, i);
        struct amount flat = {0}, cum = {0};
        for (; address < end && address->module == module_id &&
               address->offset < instruction->offset + instruction->size;
             address++) {
            amount_add(&flat, address->flat);
            amount_add(&cum, address->cum);
        }
        const struct symbol_frame *frames;
        size_t count = symbol_module_frames(module, instruction->offset, &frames);
        if (!whole && amount_is_empty(cum) && !own_frame(annotation, frames, count)) {
            skipped = rows->len > first_row;
            continue;
        }
        if (skipped)
            add_row(rows, LISTING_GAP, "%s", "");
        if (frames->line &&
            (skipped || !origin || origin->line != frames->line || origin->file != frames->file))
            add_origin(rows, context, module, origin = frames, !own_frame(annotation, frames, 1));
        skipped = false;
        struct listing_row *row = add_row(rows, LISTING_INSTRUCTION, "%s", instruction->text);
        *row = (struct listing_row){row->kind, row->text, 0, instruction->address, flat, cum};
    }
    return address;
}

GArray *listing_instructions(const struct annotation *annotation,
                             const struct listing_context *context) {
    GArray *rows = new_listing();
    const struct annotated_address *address = (void *)annotation->addresses->data;
    for (const struct annotated_address *end = address + annotation->addresses->len; address < end;)
        address = list_symbol(rows, annotation, context, address, end);
    return rows;
}
