#include "profile/output.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/text.h"
#include "profile/compress.h"
#include "profile/jit_names.h"
#include "profile/maps.h"
#include "profile/names.h"
#include "profile/sink.h"
#include "profile/writer.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

// For the reader of a pipe. The last dump must not hang.
#define PATIENCE (5 * HH_SECOND)
#define LONGEST_PRINT ((size_t)2 * PATH_MAX)
#define LONGEST_TEXT ((size_t)PATH_MAX)

// There is only one, guarded by the writer's lock.
struct hh_output {
    struct hh_content content;
    int (*emit)(const char *bytes, size_t size);
    int descriptor;
    struct hh_bytes memory;
    int error;
    size_t flushed, used, lag_offset;
    char buffer[2 * HH_OUTPUT_RESERVE_MAX];
};

static struct hh_output output;

static int emit_to_descriptor(const char *bytes, size_t size) {
    return hh_write_all(output.descriptor, bytes, size, PATIENCE);
}

static int emit_to_memory(const char *bytes, size_t size) {
    struct hh_bytes *memory = &output.memory;
    if (memory->size + size >= memory->mapped) {
        size_t mapped = hh_align_up(2 * (memory->size + size) + 1, hh_os_page_size());
        char *start = hh_map(mapped, 0, HH_USE_PROFILER);
        if (!start)
            return -ENOMEM;
        if (memory->start)
            memcpy(start, memory->start, memory->size);
        hh_bytes_free(*memory);
        *memory = (struct hh_bytes){start, memory->size, mapped};
    }
    memcpy(memory->start + memory->size, bytes, size);
    memory->size += size;
    return 0;
}

static void flush(struct hh_output *out, bool last) {
    if (!out->error)
        out->error = out->content.compressed ? hh_compress(out->buffer, out->used, last, out->emit)
                                             : out->emit(out->buffer, out->used);
    out->flushed += out->used;
    out->used = 0;
}

static int run_body(const struct hh_content *content, int (*emit)(const char *, size_t)) {
    output.content = *content;
    output.emit = emit;
    output.error = 0;
    output.flushed = output.used = 0;
    if (content->compressed)
        hh_compress_begin();
    content->body(&output);
    flush(&output, true);
    return output.error;
}

int hh_sink_to_descriptor(int descriptor, const struct hh_content *content) {
    output.descriptor = descriptor;
    return run_body(content, emit_to_descriptor);
}

struct memory_job {
    struct hh_content content;
    struct hh_bytes result;
};

static void write_memory(void *argument) {
    struct memory_job *job = argument;
    output.memory = (struct hh_bytes){0};
    if (run_body(&job->content, emit_to_memory) == 0)
        job->result = output.memory;
    else
        hh_bytes_free(output.memory);
}

struct hh_bytes hh_write_memory(const char *reason, hh_output_body *body) {
    struct memory_job job = {.content = {.body = body, .reason = reason}};
    hh_writer_run(write_memory, &job, true);
    return job.result;
}

void hh_bytes_free(struct hh_bytes bytes) {
    if (bytes.start)
        hh_unmap(bytes.start, bytes.mapped, HH_USE_PROFILER);
}

char *hh_output_reserve(struct hh_output *out, size_t size) {
    if (size > sizeof out->buffer - out->used)
        flush(out, false);
    return out->buffer + out->used;
}

void hh_output_commit(struct hh_output *out, char *end) {
    out->used = (size_t)(end - out->buffer);
}

void hh_output_print(struct hh_output *out, const char *format, ...) {
    char *at = hh_output_reserve(out, LONGEST_PRINT);
    va_list arguments;
    va_start(arguments, format);
    hh_output_commit(out, at + hh_vformat(at, LONGEST_PRINT, format, arguments));
    va_end(arguments);
}

void hh_output_text(struct hh_output *out, const char *text) {
    char *at = hh_output_reserve(out, LONGEST_TEXT * sizeof "\\xHH");
    for (size_t i = 0; i < LONGEST_TEXT && text[i]; i++) {
        unsigned char letter = (unsigned char)text[i];
        if (letter < ' ' || letter == 0x7f || letter == '\\' || letter == ']')
            at += hh_format(at, sizeof "\\xHH", "\\x%02x", letter);
        else
            *at++ = (char)letter;
    }
    hh_output_commit(out, at);
}

const char *hh_program_path(void) {
    static char path[PATH_MAX];
    if (*path || HH_SYSCALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1) > 0)
        return path;
    const char *name = (const char *)getauxval(AT_EXECFN);
    if (*name != '/')
        HH_SYSCALL(SYS_getcwd, path, sizeof path);
    size_t length = strlen(path);
    hh_format(path + length, sizeof path - length, "%s%s", length ? "/" : "", name);
    return path;
}

static void text_line(struct hh_output *out, const char *key, const char *text) {
    hh_output_print(out, "# %s: ", key);
    hh_output_text(out, text);
    hh_output_print(out, "\n");
}

void hh_sink_lag_line(char line[HH_LAG_LINE], const char *text) {
    size_t length = hh_format(line, HH_LAG_LINE, "# lag: %s", text);
    memset(line + length, ' ', HH_LAG_LINE - length);
    line[HH_LAG_LINE - 1] = '\n';
}

size_t hh_sink_lag_offset(void) {
    return output.lag_offset;
}

void hh_output_preamble(struct hh_output *out, uint64_t run, uint64_t start_time) {
    hh_output_print(out, "# hotheap: 1\n# run: %016lx\n", run);
    text_line(out, "program", hh_program_path());
    hh_output_print(out, "# pid: %d\n", getpid());
    struct utsname system;
    if (HH_SYSCALL(SYS_uname, &system) == 0)
        text_line(out, "host", system.nodename);
    hh_output_print(out, "# start: %lu\n# time: %lu\n", start_time, hh_clock(CLOCK_REALTIME));
    if (out->content.number)
        hh_output_print(out, "# dump: %u\n", out->content.number);
    if (out->content.reason)
        text_line(out, "reason", out->content.reason);
    hh_output_print(out, "# depth: %u\n", hh_settings.depth);
    if (out->content.with_lag) {
        char *line = hh_output_reserve(out, HH_LAG_LINE);
        out->lag_offset = out->flushed + out->used;
        hh_sink_lag_line(line, "");
        hh_output_commit(out, line + HH_LAG_LINE);
    }
}

void hh_output_ending(struct hh_output *out, bool maps_heading) {
    hh_names_write(out);
    hh_jit_names_write(out);
    if (maps_heading)
        hh_output_print(out, "\nMAPPED_LIBRARIES:\n");
    hh_maps_write(out);
    hh_output_print(out, "# end\n");
}
