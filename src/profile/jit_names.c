#include "profile/jit_names.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

// A longer map is read from this far before its end, where the code that is still in use is.
#define LONGEST_MAP ((off_t)256 << 20)
#define GRANULE 16
#define WORD_BITS 64

// One bit for each granule of code. Addresses 16 MiB apart share a bit, which at worst copies an
// entry that no frame needs.
static uint64_t wanted[1 << 14];
static bool any_wanted;
// A line that does not fit is passed over.
static char buffer[64 * HH_KIB];

void hh_jit_names_want(uintptr_t address) {
    uintptr_t bit = address / GRANULE;
    wanted[bit / WORD_BITS % HH_COUNT(wanted)] |= UINT64_C(1) << bit % WORD_BITS;
    any_wanted = true;
}

static bool is_wanted(uintptr_t start, uintptr_t size) {
    uintptr_t first = start / GRANULE, last = (start + size - 1) / GRANULE;
    if (!size || last < first)
        return false;
    uint64_t mask = UINT64_MAX << first % WORD_BITS;
    for (uintptr_t word = first / WORD_BITS; word <= last / WORD_BITS; word++, mask = UINT64_MAX) {
        if (word == last / WORD_BITS)
            mask &= UINT64_MAX >> (WORD_BITS - 1 - last % WORD_BITS);
        if (wanted[word % HH_COUNT(wanted)] & mask) // ends within one round, as some bit is set
            return true;
    }
    return false;
}

// Takes a hexadecimal number and the blanks after it. strtoul would consult the locale.
static bool take_number(const char **text, uintptr_t *value) {
    const char *at = *text + ((*text)[0] == '0' && (*text)[1] == 'x' ? 2 : 0), *digits = at;
    for (*value = 0;; at++) {
        unsigned digit = (unsigned)(*at - '0'), letter = (unsigned)((*at | 0x20) - 'a');
        if (digit > 9 && letter > 5)
            break;
        *value = *value << 4 | (digit <= 9 ? digit : letter + 10);
    }
    size_t blanks = strspn(at, " \t");
    *text = at + blanks;
    return blanks && at > digits && at - digits <= 16;
}

static void copy_line(struct hh_output *out, char *line, char *end) {
    end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
    const char *rest = line;
    uintptr_t start, size;
    if (!take_number(&rest, &start) || !take_number(&rest, &size) || !*rest ||
        !is_wanted(start, size))
        return;
    hh_output_print(out, "# jit: %lx %lx ", start, size);
    hh_output_text(out, rest);
    hh_output_print(out, "\n");
}

// A last line without its end is still being written.
static void copy_lines(struct hh_output *out, int descriptor, off_t size) {
    off_t position = size > LONGEST_MAP ? size - LONGEST_MAP : 0;
    bool within_line = position > 0;
    if (within_line)
        hh_output_print(out,
                        "# note: only the last %ld MiB of the perf map were searched for names\n",
                        (long)(LONGEST_MAP >> 20));
    while (position < size) {
        long count = HH_SYSCALL(SYS_pread64, descriptor, buffer, sizeof buffer, position);
        if (count <= 0)
            return;
        char *line = buffer;
        for (char *end; (end = memchr(line, '\n', (size_t)(buffer + count - line)));
             line = end + 1) {
            if (!within_line)
                copy_line(out, line, end);
            within_line = false;
        }
        within_line = line == buffer;
        position += within_line ? count : line - buffer;
    }
}

void hh_jit_names_write(struct hh_output *out) {
    if (!any_wanted)
        return;
    char path[sizeof "/tmp/perf-.map" + HH_NUMBER_ROOM];
    hh_format(path, sizeof path, "/tmp/perf-%ld.map", HH_SYSCALL(SYS_getpid));
    // Anyone can make files in /tmp, and a pipe must not hold up the writer.
    int descriptor = hh_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (descriptor >= 0) {
        struct stat status;
        if (hh_fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
            status.st_uid == (uid_t)HH_SYSCALL(SYS_geteuid))
            copy_lines(out, descriptor, status.st_size);
        hh_close(descriptor);
    }
    memset(wanted, 0, sizeof wanted);
    any_wanted = false;
}
