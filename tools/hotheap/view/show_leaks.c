#include <stdio.h>

#include "view/cells.h"
#include "view/show.h"

enum {
    RATE_WIDTH = 12,
    FEW_DUMPS = 4,
    FEW_DEVIATIONS = 4,
    SECONDS_PER_MINUTE = 60,
    SECONDS_PER_HOUR = 3600
};

// Scaled from zero, so that a small rise on a large base looks small.
static void print_sparkline(const struct trend *trend, uint32_t count) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double highest = 1;
    for (uint32_t i = 0; i < count; i++)
        highest = MAX(highest, trend->points[i]);
    for (uint32_t i = 0; i < count; i++)
        fputs(bars[lround(MAX(trend->points[i], 0) / highest * (G_N_ELEMENTS(bars) - 1))], stdout);
}

static void print_span(double seconds) {
    if (seconds >= 2 * SECONDS_PER_HOUR)
        printf(" over %.1f h", seconds / SECONDS_PER_HOUR);
    else if (seconds >= 2 * SECONDS_PER_MINUTE)
        printf(" over %.1f min", seconds / SECONDS_PER_MINUTE);
    else if (seconds > 0)
        printf(" over %s", text_value(seconds * 1e9, UNIT_NANOSECONDS).text);
}

static void print_summary(const struct leaks *leaks, const struct measure *whole,
                          const char *noun) {
    g_autofree char *headline = text_headline(whole);
    guint count = leaks->found->len;
    printf("%s%s%s", text_style(STYLE_BOLD), headline, text_style(STYLE_PLAIN));
    if (leaks->dump_count == 1) {
        puts(count
                 ? "\nOne dump shows no trend. This is what had not been freed when it was written."
                 : "\nEverything was freed.");
        return;
    }
    printf("\n%u dumps", leaks->dump_count);
    print_span(leaks->seconds);
    fputs("  ", stdout);
    print_sparkline(&leaks->all, leaks->point_count);
    if (leaks->highest > 1.1 * (leaks->all.growth.base + leaks->all.growth.value))
        printf("  highest %s", text_value(leaks->highest, leaks->unit).text);
    struct amount growth = leaks->all.growth;
    if (count == 0 && growth.value > 0 && growth.value < FEW_DEVIATIONS * sqrt(growth.variance))
        puts("\n\nNothing keeps growing by more than the sampling error. To see smaller leaks,\n"
             "run for longer or with HOTHEAP_SAMPLE=exact.");
    else if (count == 0)
        printf("\n\nNothing keeps growing.%s\n",
               growth.value > 0 ? " 'hotheap diff' shows what grew and then stopped." : "");
    else
        printf("\n\nGrowth goes on at %u %s%s, by %s in all.\n", count, noun,
               count == 1                    ? ""
               : g_str_has_suffix(noun, "s") ? "es"
                                             : "s",
               text_value(leaks->leaked.value, leaks->unit).text);
    if (leaks->dump_count < FEW_DUMPS)
        printf("It takes %d dumps or more to tell a leak from a cache that is filling.\n",
               FEW_DUMPS);
}

static void print_stacks(const struct leak *leak, const struct tree *tree,
                         const struct measure *whole) {
    const struct leaking_stack *stacks = (void *)leak->stacks->data;
    guint count = leak->stacks->len, shown = MIN(count, CHOSEN_STACKS);
    struct amount rest = leak->trend.growth;
    for (guint i = 0; i < shown; i++) {
        cells_stack(tree, stacks[i].node, i ? stacks[i - 1].node : ROOT_NODE,
                    count > 1 ? text_amount(whole, stacks[i].trend.growth).text : "");
        rest.value -= stacks[i].trend.growth.value;
    }
    cells_more_stacks(whole, count - shown, rest);
}

void show_leaks(const struct leaks *leaks, const struct tree *tree, uint32_t limit) {
    bool series = leaks->dump_count > 1;
    struct measure whole = {.name = leaks->name,
                            .unit = leaks->unit,
                            .is_change = series,
                            .scale = 1,
                            .total = leaks->all.growth};
    print_summary(leaks, &whole, grouping_names[tree->grouping]);
    if (leaks->found->len == 0)
        return;

    whole.total.variance = leaks->leaked.variance;
    int trend_width = MAX(leaks->point_count, strlen("trend"));
    putchar('\n');
    cells_text(series ? "growth" : "live", VALUE_WIDTH, STYLE_BOLD);
    cells_error_heading(&whole);
    if (series) {
        cells_text(leaks->seconds ? "per hour" : "per dump", RATE_WIDTH, STYLE_BOLD);
        cells_text("now", VALUE_WIDTH, STYLE_BOLD);
        printf("  %s%-*s", text_style(STYLE_BOLD), trend_width, "trend");
    }
    printf("  %s%s%s\n", text_style(STYLE_BOLD), grouping_names[tree->grouping],
           text_style(STYLE_PLAIN));

    guint shown = cells_limited(leaks->found->len, limit);
    struct amount rest = leaks->leaked;
    for (guint i = 0; i < shown; i++) {
        const struct leak *leak = &g_array_index(leaks->found, struct leak, i);
        struct amount growth = leak->trend.growth;
        cells_text(text_amount(&whole, growth).text, VALUE_WIDTH,
                   text_amount_style(&whole, growth));
        cells_error(&whole, growth);
        if (series) {
            double periods =
                leaks->seconds ? leaks->seconds / SECONDS_PER_HOUR : leaks->dump_count - 1;
            cells_text(text_value(growth.value / periods, leaks->unit).text, RATE_WIDTH,
                       STYLE_PLAIN);
            cells_text(text_value(growth.base + growth.value, leaks->unit).text, VALUE_WIDTH,
                       STYLE_PLAIN);
            fputs("  ", stdout);
            print_sparkline(&leak->trend, leaks->point_count);
            printf("%*s", trend_width - (int)leaks->point_count, "");
        }
        cells_site(tree, leak->site, leak->line);
        print_stacks(leak, tree, &whole);
        rest.value -= growth.value;
    }
    cells_more_rows(&whole, leaks->found->len - shown, rest);
    cells_wrapper_hint(&whole, tree, g_array_index(leaks->found, struct leak, 0).site);
}
