// Writes profiles. A body runs alone, on the writer's own stack, with signals blocked. The writer
// needs no fresh memory and is safe in a signal handler and in the middle of malloc. Fork does not
// wait for it, so a child may find a body stopped half-way.
#pragma once

#include "base/compiler.h"

struct hh_output;

// The most that one call of hh_output_reserve may ask for.
#define HH_OUTPUT_RESERVE_MAX (128 * HH_KIB)

// Room for `size` bytes. Never fails: after an error the text is dropped and the error reported.
char *hh_output_reserve(struct hh_output *out, size_t size);
// Keeps the reserved bytes up to `end`.
void hh_output_commit(struct hh_output *out, char *end);
// The formats of hh_format.
void hh_output_print(struct hh_output *out, const char *format, ...) HH_PRINTF(2, 3);
// The text value of a `#` line, escaped.
void hh_output_text(struct hh_output *out, const char *text);

// The executable, as found when this was first called.
const char *hh_program_path(void);

// The `#` lines that every file has, from `# hotheap:` to `# reason:`, and `# depth:`.
void hh_output_preamble(struct hh_output *out, uint64_t run, uint64_t start_time);
// Thread names, labels, names of generated code, the modules and `# end`.
void hh_output_ending(struct hh_output *out, bool maps_heading);

enum hh_file { HH_FILE_HEAP_DUMP, HH_FILE_HEAP_PEAK, HH_FILE_CPU };

typedef void hh_output_body(struct hh_output *out);

// Writes the next file of its kind, whole or not at all. A dump or a failure is told on standard
// error. Does nothing when no name is set for that kind. If another thread is writing, waits or
// returns false.
bool hh_write_file(enum hh_file file, const char *reason, hh_output_body *body, bool wait);

// Rewrites the text of the peak file's `# lag:` line, at first blank; up to 56 characters. False if
// there is no such file yet, or the writer is busy.
bool hh_peak_amend(const char *text);

struct hh_bytes {
    char *start; // NULL if there was no memory
    size_t size, mapped;
};

// For a caller or a client, which may then take its time without holding up the writer.
struct hh_bytes hh_write_memory(const char *reason, hh_output_body *body);
void hh_bytes_free(struct hh_bytes bytes);
