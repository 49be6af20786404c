// One copy of each string for the life of the process, so that strings compare with ==. GLib's own
// interning leaks a copy of its table every 2,048 strings: gigabytes for a million names.
#pragma once

#include <glib.h>

// NULL for NULL. Any thread may call it.
const char *intern(const char *text);

#define g_intern_string intern
#define g_intern_static_string intern
