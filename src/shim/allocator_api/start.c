#include "shim/allocator_api/start.h"

#include "base/message.h"
#include "base/settings.h"
#include "shim/allocator_api/extension.h"
#include "shim/allocator_api/heap.h"

#include <stdlib.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *module);

static void print_line(const char *text, void *unused) {
    (void)unused;
    hh_message(HH_ALWAYS, "%s", text);
}

static void print_statistics(void *each_class) {
    hh_describe_heap(each_class, print_line, NULL);
}

void hh_allocator_api_start(void) {
    hh_apply_tuning();
    if (hh_settings.sample_parameter)
        hh_heap_restart_sampling();
    const char *level = hh_variable("MALLOCSTATS");
    if (level) {
        hh_message_pin_stderr();
        __cxa_atexit(print_statistics, strtol(level, NULL, 10) >= 2 ? &hh_settings : NULL, NULL);
    }
    // Silence would pass for a check that found no leak.
    const char *check = hh_variable("HEAPCHECK");
    if (check && *check)
        hh_message(HH_WARNING, "hotheap: HEAPCHECK is ignored, so nothing is checked; see "
                               "`hotheap leaks --help`");
}
