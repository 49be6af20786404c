#include "shim/api/own_calls.h"

#include "shim/process/wrapper.h"

bool hh_api_start_cpu(const char *file, const struct hh_cpu_filter *filter) {
    hh_start();
    return file && *file && hh_profilers_start_cpu(&(struct hh_series_name){.name = file}, filter);
}

bool hh_api_save_cpu(void) {
    return hh_cpu_state(HH_CPU_MAIN).running && hh_cpu_save("flush");
}

struct hh_cpu_state hh_api_cpu_state(const char **file) {
    hh_start();
    *file = hh_series_shown_name(HH_SERIES_CPU);
    return hh_cpu_state(HH_CPU_MAIN);
}
