#include "record/kernel_symbols.h"

#include <glib.h>

#include "format/span.h"

// The list gives no sizes. An address further than this from any function is in none.
enum { MAX_FUNCTION_BYTES = 1 << 20 };

struct kernel_symbol {
    uint64_t address;
    const char *name;
};

struct kernel_symbols {
    char *text; // holds the names
    GArray *sorted;
};

static int compare_addresses(const void *left, const void *right) {
    const struct kernel_symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

struct kernel_symbols *kernel_symbols_read(void) {
    struct kernel_symbols *symbols = g_new0(struct kernel_symbols, 1);
    symbols->sorted = g_array_new(false, false, sizeof(struct kernel_symbol));
    size_t length;
    if (!g_file_get_contents("/proc/kallsyms", &symbols->text, &length, NULL))
        return symbols;

    struct span rest = {symbols->text, symbols->text + length};
    for (struct span line, type, name; span_take_line(&rest, &line);) {
        struct kernel_symbol symbol;
        if (span_take_hex(&line, &symbol.address) && symbol.address &&
            span_take_word(&line, &type) && strchr("tTwW", *type.start) &&
            span_take_word(&line, &name)) {
            symbols->text[name.end - symbols->text] = '\0';
            symbol.name = name.start;
            g_array_append_val(symbols->sorted, symbol);
        }
    }
    g_array_sort(symbols->sorted, compare_addresses);
    return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols) {
    g_array_unref(symbols->sorted);
    g_free(symbols->text);
    g_free(symbols);
}

const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address) {
    const struct kernel_symbol *all = (const void *)symbols->sorted->data;
    size_t low = 0;
    for (size_t high = symbols->sorted->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (all[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - all[low - 1].address < MAX_FUNCTION_BYTES ? all[low - 1].name : NULL;
}
