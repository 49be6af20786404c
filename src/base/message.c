#include "base/message.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/settings.h"
#include "base/signal_mask.h"
#include "base/text.h"

// A pipe that nobody empties must not stop the program.
#define PATIENCE (250 * HH_MILLISECOND)

static struct stat pinned_file; // zero if standard error was closed
static _Atomic bool pinned;

void hh_message_pin_stderr(void) {
    if (!pinned)
        hh_fstat(STDERR_FILENO, &pinned_file);
    pinned = true;
}

static bool stderr_is_unchanged(void) {
    struct stat file;
    return !pinned || (hh_fstat(STDERR_FILENO, &file) == 0 && hh_same_file(&file, &pinned_file));
}

void hh_message(enum hh_level level, const char *format, ...) {
    if ((int)level > hh_settings.verbosity)
        return;
    char line[768];
    va_list arguments;
    va_start(arguments, format);
    size_t length = hh_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    // Paths come from outside, and must neither add lines nor command a terminal.
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line[i] < ' ')
            line[i] = '?';
    line[length] = '\n';
    hh_signals before = hh_block_signals();
    if (stderr_is_unchanged())
        hh_write_all(STDERR_FILENO, line, length + 1, PATIENCE);
    hh_restore_signals(before);
}
