// Numbers and names as people read them.
#pragma once

#include "analyze/measure.h"

// Returned by value, so that it can be an argument: printf("%s", text_value(n, unit).text).
struct short_text {
    char text[48];
};

// "1.50 MiB", "230 ms", "12,345". Bytes and nanoseconds are scaled; other units are counted.
struct short_text text_value(double value, const char *unit);

// The amount's value in the measure's unit, with a sign if the measure is a change.
struct short_text text_amount(const struct measure *measure, struct amount amount);

// "±20.0 KiB", or "" if the amount is exact.
struct short_text text_error(const struct measure *measure, struct amount amount);

// "12.3%" of the measure's total or, for a change, "+12.3%" of the old total.
struct short_text text_share(const struct measure *measure, struct amount amount);

// What the measure is, in words: "live bytes", "CPU time".
const char *text_measure_name(const struct measure *measure);

// One line on the whole measure: "Live bytes: 1.50 MiB ±20.0 KiB". Free it with g_free.
char *text_headline(const struct measure *measure);

// A name from a profile as valid UTF-8 with control characters spelt out, its middle cut to leave
// at most `limit` characters. Free it with g_free. Markup still needs its own escaping.
char *text_name(const char *name, size_t limit);
enum { TEXT_NAME_LIMIT = 400 };

// Prints text_name(name, TEXT_NAME_LIMIT) on standard output.
void text_print_name(const char *name);

enum text_style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_RED, STYLE_GREEN };

// The escape sequence that switches to a style; "" unless standard output is a terminal and
// NO_COLOR is unset.
const char *text_style(enum text_style style);

// Red for growth and green for shrinkage, faint within the sampling error; plain for no change.
enum text_style text_amount_style(const struct measure *measure, struct amount amount);
