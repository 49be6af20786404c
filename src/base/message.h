// Lines on standard error. Signal-safe, and errno is kept.
#pragma once

#include "base/compiler.h"

// A line is shown when its level is at most PERFTOOLS_VERBOSE.
enum hh_level { HH_ALWAYS = -1000, HH_WARNING = -2, HH_INFO = -1, HH_PROGRESS = 0 };

// A path that is printed with "%.*s" and this precision leaves room for the rest of the line.
#define HH_SHOWN_PATH 600

// Adds the newline. Our own lines begin with "hotheap: "; gperftools' keep their wording.
void hh_message(enum hh_level level, const char *format, ...) HH_PRINTF(2, 3);

// Programs close descriptor 2 and get the number back for a file of their own. After the first
// call, lines are written only while it is the file that it was then.
void hh_message_pin_stderr(void);
