#include "cli/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, SHUTTLE_WIDTH = 6, FIRST_DELAY_US = 500000, REDRAW_US = 100000 };

// A thread of its own draws, because a single step of the work may take seconds.
static GThread *painter;
static GMutex lock;
static GCond stopped;
static struct {
    const char *what; // NULL tells the painter to stop
    size_t done, total;
} work;

static void draw(int frame) {
    const int travel = BAR_WIDTH - SHUTTLE_WIDTH;
    int start = work.total ? 0 : travel - abs(frame % (2 * travel) - travel);
    g_autofree char *bar =
        g_strnfill(work.total ? BAR_WIDTH * work.done / work.total : SHUTTLE_WIDTH, '#');
    fprintf(stderr, "\r[%*s%-*s] %s", start, "", BAR_WIDTH - start, bar, work.what);
    if (work.total)
        fprintf(stderr, " %zu/%zu", work.done, work.total);
    fputs("\033[K", stderr);
}

static gpointer paint(G_GNUC_UNUSED gpointer data) {
    g_mutex_lock(&lock);
    gint64 start = g_get_monotonic_time() + FIRST_DELAY_US;
    int frames = 0;
    while (work.what)
        if (!g_cond_wait_until(&stopped, &lock, start + (gint64)frames * REDRAW_US) && work.what)
            draw(frames++);
    g_mutex_unlock(&lock);
    if (frames > 0)
        fputs("\r\033[K", stderr);
    return NULL;
}

void progress_show(const char *what, size_t done, size_t total) {
    g_mutex_lock(&lock);
    work.what = what;
    work.done = done;
    work.total = total;
    g_mutex_unlock(&lock);
    if (!painter && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        painter = g_thread_new("progress", paint, NULL);
}

void progress_clear(void) {
    g_mutex_lock(&lock);
    work.what = NULL;
    g_cond_signal(&stopped);
    g_mutex_unlock(&lock);
    if (painter)
        g_thread_join(g_steal_pointer(&painter));
}
