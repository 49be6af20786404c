#include "cli/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, FIRST_DELAY_US = 300000, REDRAW_US = 100000 };

static bool drawn;

void progress_show(const char *what, size_t done, size_t total) {
    static gint64 next_draw;
    gint64 now = g_get_monotonic_time();
    if (!next_draw)
        next_draw = isatty(STDERR_FILENO) ? now + FIRST_DELAY_US : G_MAXINT64;
    if (now < next_draw)
        return;
    next_draw = now + REDRAW_US;
    g_autofree char *bar = g_strnfill(BAR_WIDTH * done / total, '#');
    fprintf(stderr, "\r%s [%-*s] %zu/%zu\033[K", what, BAR_WIDTH, bar, done, total);
    drawn = true;
}

void progress_clear(void) {
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
}
