// What a reader of one format implements. To add a format, declare its reader here and list it in
// load.c.
#pragma once

#include "format/span.h"
#include "model/profile.h"

// Input past these limits is refused.
enum { MAX_STACK_DEPTH = 65536, MAX_LINE_BYTES = 16 << 20 };

// Readers get the whole file, decompressed and without a byte order mark.
struct reader {
    // Looks at the first bytes or lines of a file.
    bool (*recognizes)(struct span file);
    // Adds the file's samples to the profile, which may hold other files already, and fills
    // profile->info, which is blank, including its kind and format. Sets profile->default_column.
    // The loader puts the file's name before an error's message.
    bool (*read)(struct profile *profile, struct span file, GError **error);
};

extern const struct reader heap_reader, jemalloc_reader, cpu_reader, proto_reader, folded_reader;
extern const struct reader perf_script_reader, condensed_reader;

// These set an error about the content of a file, and return false.
bool reader_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
// "line 12: expected WHAT, found ...", or that the file was cut if it ends within that line.
bool reader_fail_line(GError **error, struct span file, struct span line, const char *what);
bool reader_fail_depth(GError **error);

// Fails if a text has a line past the limit, or line ends that span_take_line would miss.
bool reader_check_lines(struct span text, GError **error);

// The interned build id in lower case; NULL unless the text is hexadecimal.
const char *reader_build_id(struct span text);

// The base name of info->program, for a sample's command; NULL if that is not known.
const char *reader_command(const struct profile_info *info);
