// The page's markup, style and scripts.
#pragma once

#include <glib.h>

// The whole page, with two blocks of data in it. They go in compressed and in base 64, so nothing
// from a profile is ever parsed as markup.
GString *template_fill(const char *facts, const GByteArray *numbers);
