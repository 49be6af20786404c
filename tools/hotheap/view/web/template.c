#include "view/web/template.h"

#include <libdeflate.h>

__asm__(".pushsection .rodata\n"
        "page_template: .incbin \"" PAGE_TEMPLATE "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char page_template[] __attribute__((visibility("hidden")));

static const char DATA_MARK[] = "<!-- data -->\n";
enum { COMPRESSION_LEVEL = 6 };

static void append_block(GString *page, const char *id, const void *data, size_t size) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    size_t room = libdeflate_zlib_compress_bound(compressor, size);
    g_autofree guchar *packed = g_malloc(room);
    g_autofree char *text =
        g_base64_encode(packed, libdeflate_zlib_compress(compressor, data, size, packed, room));
    libdeflate_free_compressor(compressor);
    g_string_append_printf(page, "<script type=\"text/plain\" id=\"%s\">%s</script>\n", id, text);
}

GString *template_fill(const char *facts, const GByteArray *numbers) {
    const char *mark = g_strrstr(page_template, DATA_MARK);
    GString *page = g_string_new_len(page_template, mark - page_template);
    append_block(page, "facts", facts, strlen(facts));
    append_block(page, "numbers", numbers->data, numbers->len);
    return g_string_append(page, mark + strlen(DATA_MARK));
}
