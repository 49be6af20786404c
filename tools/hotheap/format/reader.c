#include "format/reader.h"

bool reader_fail(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_INVAL, format, arguments));
    va_end(arguments);
    return false;
}

bool reader_fail_line(GError **error, struct span file, struct span line, const char *what) {
    enum { SHOWN = 60 };
    size_t number = span_line_number(file, line.start);
    if (line.end == file.end && number > 1)
        return reader_fail(error, "the file is cut short in line %zu", number);
    g_autofree char *shown = g_utf8_make_valid(line.start, (gssize)MIN(span_length(line), SHOWN));
    return reader_fail(error, "line %zu: expected %s, found \"%s%s\"", number, what, shown,
                       span_length(line) > SHOWN ? "..." : "");
}

bool reader_fail_depth(GError **error) {
    return reader_fail(error, "a stack is deeper than the limit of %d frames", MAX_STACK_DEPTH);
}

bool reader_check_lines(struct span text, GError **error) {
    struct span first = span_first_line(text);
    if (memchr(first.start, '\r', span_length(first)))
        return reader_fail(error, "its lines end in a carriage return alone; convert them to LF");
    // Leaps to the last line end within the limit, and so reads few bytes.
    while (span_length(text) > MAX_LINE_BYTES) {
        const char *line_end = memrchr(text.start, '\n', MAX_LINE_BYTES + 1);
        if (!line_end)
            return reader_fail(error, "a line is longer than the limit of %d MiB",
                               MAX_LINE_BYTES >> 20);
        text.start = line_end + 1;
    }
    return true;
}

const char *reader_build_id(struct span text) {
    g_autofree char *id = g_ascii_strdown(text.start, (gssize)span_length(text));
    return id[strspn(id, "0123456789abcdef")] ? NULL : span_intern(span_of(id));
}

const char *reader_command(const struct profile_info *info) {
    if (!info->program)
        return NULL;
    g_autofree char *name = g_path_get_basename(info->program);
    return intern(name);
}
