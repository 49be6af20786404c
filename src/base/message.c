#include "base/message.h"

#include "base/settings.h"
#include "base/syscall.h"
#include "base/text.h"

void hh_message(enum hh_level level, const char *format, ...) {
    if ((int)level > hh_settings.verbosity)
        return;
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    size_t length = hh_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    line[length] = '\n';
    HH_SYSCALL(SYS_write, STDERR_FILENO, line, length + 1);
}
