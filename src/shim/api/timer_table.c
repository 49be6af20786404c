// The timers' exported calls, and their table.
#include "base/memory.h"
#include "base/message.h"
#include "base/text.h"
#include "profile/names.h"
#include "shim/api/owner.h"
#include "shim/api/timers.h"

#include <string.h>

#define COLUMN 12

struct hotheap_timer *hotheap_timer_start(const char *name) {
    return hh_owner()->start_timer(name);
}

uint64_t hotheap_timer_stop(struct hotheap_timer *timer) {
    return hh_owner()->stop_timer(timer);
}

size_t hotheap_timers_read(struct hotheap_timer_row *rows, size_t capacity) {
    return hh_owner()->read_timers(rows, capacity);
}

static uint64_t square_root(unsigned __int128 value) {
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1)
        if ((unsigned __int128)(root | bit) * (root | bit) <= value)
            root |= bit;
    return root;
}

// In whole numbers, so that a small deviation of long times is not lost to rounding.
static struct hotheap_timer_row row_of(struct hh_timer_sums sums) {
    unsigned __int128 explained = (unsigned __int128)sums.total * sums.total / sums.calls;
    unsigned __int128 spread = sums.squares - HH_MIN(sums.squares, explained);
    return (struct hotheap_timer_row){
        .name = sums.name,
        .calls = sums.calls,
        .total = sums.total,
        .mean = sums.total / sums.calls,
        .deviation = sums.calls > 1 ? square_root(spread / (sums.calls - 1)) : 0,
        .minimum = sums.minimum,
        .maximum = sums.maximum,
    };
}

// The rows form a heap with the least total on top. Puts `row` where the top was.
static void replace_least(struct hotheap_timer_row *rows, size_t count,
                          struct hotheap_timer_row row) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && rows[child + 1].total < rows[child].total;
        if (rows[child].total >= row.total)
            break;
        rows[at] = rows[child];
    }
    rows[at] = row;
}

static void push(struct hotheap_timer_row *rows, size_t count, struct hotheap_timer_row row) {
    for (; count && rows[(count - 1) / 2].total > row.total; count = (count - 1) / 2)
        rows[count] = rows[(count - 1) / 2];
    rows[count] = row;
}

// A heap sort keeps the largest with no memory but the caller's; qsort would call malloc.
size_t hh_timers_read(struct hotheap_timer_row *rows, size_t capacity) {
    size_t count = 0;
    for (uint32_t id = hh_timers_last_id(); id; id--) {
        struct hh_timer_sums sums = hh_timer_sums(id);
        if (!sums.calls)
            continue;
        if (count < capacity)
            push(rows, count, row_of(sums));
        else if (capacity && sums.total > rows[0].total)
            replace_least(rows, capacity, row_of(sums));
        count++;
    }
    for (size_t left = HH_MIN(count, capacity); left-- > 1;) {
        struct hotheap_timer_row least = rows[0];
        replace_least(rows, left, rows[left]);
        rows[left] = least;
    }
    return count;
}

static char *put_cell(char *at, const char *text) {
    for (size_t length = strlen(text); length < COLUMN - 1; length++)
        *at++ = ' ';
    return stpcpy(stpcpy(at, text), " ");
}

static char *put_time(char *at, uint64_t time) {
    static const char units[][3] = {"ns", "us", "ms", "s "};
    size_t unit = 0;
    uint64_t step = 1;
    for (; unit + 1 < HH_COUNT(units) && time >= 1000 * step; step *= 1000)
        unit++;
    char text[32];
    if (unit)
        hh_format(text, sizeof text, "%lu.%03lu %s", time / step, time % step / (step / 1000),
                  units[unit]);
    else
        hh_format(text, sizeof text, "%lu ns", time);
    return put_cell(at, text);
}

static void put_row(char *at, const struct hotheap_timer_row *row) {
    char calls[HH_NUMBER_ROOM];
    hh_format(calls, sizeof calls, "%lu", row->calls);
    at = put_cell(at, calls);
    const uint64_t times[] = {row->total, row->mean, row->deviation, row->minimum, row->maximum};
    for (size_t i = 0; i < HH_COUNT(times); i++)
        at = put_time(at, times[i]);
    *at++ = ' ';
    for (const char *letter = row->name; *letter; letter++)
        *at++ = (char)((unsigned char)*letter < ' ' ? '?' : *letter);
    *at = '\0';
}

static void print_line(FILE *stream, const char *line) {
    if (stream)
        fprintf(stream, "%s\n", line);
    else
        hh_message(HH_INFO, "%s", line);
}

static void print_table(FILE *stream) {
    size_t count = hh_owner()->read_timers(NULL, 0);
    size_t bytes = hh_align_up(count * sizeof(struct hotheap_timer_row), hh_os_page_size());
    struct hotheap_timer_row *rows = count ? hh_map(bytes, 0, HH_USE_PROFILER) : NULL;
    if (!rows)
        return;
    hh_owner()->read_timers(rows, count);
    print_line(stream,
               "      calls       total        mean     std dev         min         max  timer");
    for (size_t i = 0; i < count; i++) {
        char line[8 * HH_NUMBER_ROOM + HH_NAME_MAX];
        put_row(line, &rows[i]);
        print_line(stream, line);
    }
    hh_unmap(rows, bytes, HH_USE_PROFILER);
}

void hotheap_timers_print(FILE *stream) {
    print_table(stream);
}

void hh_timers_report(void) {
    if (hh_timers_last_id())
        print_table(NULL);
}
