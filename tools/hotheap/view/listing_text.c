#include "view/listing_text.h"

#include <inttypes.h>

static const double HOT_SHARE = 0.05;

static char *format_values(const struct measure *measure, const char *self, const char *children,
                           const char *share) {
    // Growth and shrinkage cancel within a function, so a share of its change means nothing.
    if (measure->is_change)
        return g_strdup_printf("%10s %10s", self, children);
    return g_strdup_printf("%10s %10s %6s", self, children, share);
}

static struct short_text value_or_blank(const struct measure *measure, struct amount amount) {
    return amount_is_zero(amount) ? (struct short_text){""} : text_amount(measure, amount);
}

static double share_of(const struct annotation *annotation, const struct listing_row *row) {
    return annotation->cum.value != 0 ? row->cum.value / annotation->cum.value : 0;
}

char *listing_text_title(const struct measure *measure, const struct annotation *annotation) {
    g_autofree char *name = text_name(annotation->name, TEXT_NAME_LIMIT);
    struct short_text share = text_share(measure, annotation->cum);
    return g_strdup_printf("%s: %s self, %s with children%s%s%s", name,
                           text_amount(measure, annotation->flat).text,
                           text_amount(measure, annotation->cum).text, *share.text ? " (" : "",
                           share.text, *share.text ? ")" : "");
}

char *listing_text_columns(const struct measure *measure) {
    return format_values(measure, "self", "children", "share");
}

char *listing_text_row(const struct measure *measure, const struct annotation *annotation,
                       const struct listing_row *row) {
    char *text = text_name(row->text, TEXT_NAME_LIMIT);
    if (row->kind == LISTING_HEADING)
        return text;
    struct short_text share = {""}, place = {""};
    if (!amount_is_zero(row->cum))
        g_snprintf(share.text, sizeof share.text, "%.1f%%", 100 * share_of(annotation, row));
    if (row->kind == LISTING_INSTRUCTION)
        g_snprintf(place.text, sizeof place.text, "%8" PRIx64 ":  ", row->address);
    else if (row->kind == LISTING_GAP)
        g_snprintf(place.text, sizeof place.text, "%5s", "...");
    else if (row->line)
        g_snprintf(place.text, sizeof place.text, "%5u  ", row->line);
    g_autofree char *values = format_values(measure, value_or_blank(measure, row->flat).text,
                                            value_or_blank(measure, row->cum).text, share.text);
    char *line = g_strchomp(g_strdup_printf("%s  %s%s", values, place.text, text));
    g_free(text);
    return line;
}

enum text_style listing_text_style(const struct measure *measure,
                                   const struct annotation *annotation,
                                   const struct listing_row *row) {
    if (row->kind == LISTING_HEADING)
        return STYLE_BOLD;
    if (amount_is_zero(row->cum))
        return row->line || row->kind == LISTING_INSTRUCTION ? STYLE_PLAIN : STYLE_FAINT;
    if (measure->is_change)
        return text_amount_style(measure, row->cum);
    return share_of(annotation, row) >= HOT_SHARE ? STYLE_RED : STYLE_BOLD;
}
