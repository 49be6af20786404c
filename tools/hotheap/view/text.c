#include "view/text.h"

#include <stdio.h>
#include <unistd.h>

static struct short_text print(const char *format, ...) G_GNUC_PRINTF(1, 2);
static struct short_text print(const char *format, ...) {
    struct short_text result;
    va_list values;
    va_start(values, format);
    g_vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

// Three significant digits, in the largest unit that leaves a whole part.
static struct short_text scaled(double value, double step, const char *const *units) {
    bool whole = true;
    for (; fabs(value) >= 999.5 && units[1]; units++) {
        if (fabs(value) < step && whole)
            break;
        value /= step;
        whole = false;
    }
    int decimals = whole || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return print("%.*f %s", decimals, value, *units);
}

static struct short_text grouped(double value) {
    if (fabs(value) >= 1e18)
        return print("%.3g", value);
    struct short_text digits = print("%.0f", fabs(value)), result = {"-"};
    char *out = result.text + (value < 0);
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

struct short_text text_value(double value, const char *unit) {
    if (fabs(value) < 0.5)
        return print("0");
    if (g_str_equal(unit, UNIT_BYTES))
        return scaled(value, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
    if (g_str_equal(unit, UNIT_NANOSECONDS))
        return scaled(value, 1000, (const char *[]){"ns", "us", "ms", "s", NULL});
    return grouped(value);
}

struct short_text text_amount(const struct measure *measure, struct amount amount) {
    bool plus = measure->is_change && amount.value >= 0.5;
    return print("%s%s", plus ? "+" : "", text_value(amount.value, measure->unit).text);
}

struct short_text text_error(const struct measure *measure, struct amount amount) {
    if (amount_error(amount) < 0.5)
        return print("%s", "");
    return print("±%s", text_value(amount_error(amount), measure->unit).text);
}

struct short_text text_share(const struct measure *measure, struct amount amount) {
    double whole = measure->is_change ? measure->total.base : measure->total.value;
    if (whole == 0)
        return print("%s", "");
    double percent = amount_is_zero(amount) ? 0 : 100 * amount.value / whole;
    return print(measure->is_change ? "%+.*f%%" : "%.*f%%", fabs(percent) < 999.95, percent);
}

const char *text_measure_name(const struct measure *measure) {
    static const char *const names[][2] = {
        {COLUMN_INUSE_SPACE, "live bytes"},
        {COLUMN_INUSE_OBJECTS, "live objects"},
        {COLUMN_ALLOC_SPACE, "allocated bytes"},
        {COLUMN_ALLOC_OBJECTS, "allocations"},
        {COLUMN_CPU, "CPU time"},
        {"cpu-clock", "CPU time"},
        {"task-clock", "CPU time"},
    };
    if (measure->is_wall_time)
        return "wall-clock time";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(measure->name, names[i][0]))
            return names[i][1];
    return measure->name;
}

char *text_headline(const struct measure *measure) {
    g_autofree char *name = text_name(text_measure_name(measure), TEXT_NAME_LIMIT);
    GString *line = g_string_new(name);
    line->str[0] = g_ascii_toupper(line->str[0]);
    g_string_append(line, ": ");
    struct amount total = measure->total;
    if (measure->scale != 1) {
        g_string_append_printf(line, "%s → %s, scaled by %.3g to the old total",
                               text_value(total.base, measure->unit).text,
                               text_value(total.base / measure->scale, measure->unit).text,
                               measure->scale);
        return g_string_free(line, FALSE);
    }
    if (measure->is_change)
        g_string_append_printf(line, "%s → %s, ", text_value(total.base, measure->unit).text,
                               text_value(total.base + total.value, measure->unit).text);
    g_string_append(line, text_amount(measure, total).text);
    if (*text_error(measure, total).text)
        g_string_append_printf(line, " %s", text_error(measure, total).text);
    if (!measure->is_change && measure->unfiltered != 0)
        g_string_append_printf(line, ", filtered from %s",
                               text_value(measure->unfiltered, measure->unit).text);
    if (measure->is_change && total.base != 0)
        g_string_append_printf(line, " (%s)", text_share(measure, total).text);
    return g_string_free(line, FALSE);
}

char *text_name(const char *name, size_t limit) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    size_t length = g_utf8_strlen(valid, -1), position = 0;
    // The end of a name says more than its start.
    size_t head = length > limit ? (limit - 1) / 3 : length;
    size_t tail = length > limit ? length - (limit - 1 - head) : length;
    GString *text = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at), position++) {
        gunichar character = g_utf8_get_char(at);
        if (position == head)
            g_string_append(text, "…");
        else if (position > head && position < tail)
            continue;
        else if (g_unichar_isprint(character))
            g_string_append_unichar(text, character);
        else
            g_string_append_printf(text, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
    return g_string_free(text, FALSE);
}

void text_print_name(const char *name) {
    g_autofree char *text = text_name(name, TEXT_NAME_LIMIT);
    fputs(text, stdout);
}

const char *text_style(enum text_style style) {
    static const char *const sequences[] = {"\033[0m", "\033[1m", "\033[2m", "\033[31m",
                                            "\033[32m"};
    static int coloured = -1;
    if (coloured < 0) {
        const char *refused = g_getenv("NO_COLOR");
        coloured = isatty(STDOUT_FILENO) && !(refused && *refused) &&
                   g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    }
    return coloured ? sequences[style] : "";
}

enum text_style text_amount_style(const struct measure *measure, struct amount amount) {
    if (!measure->is_change || amount_is_zero(amount))
        return STYLE_PLAIN;
    return amount_is_noise(amount) ? STYLE_FAINT : amount.value > 0 ? STYLE_RED : STYLE_GREEN;
}
