#include "base/settings.h"

#include "base/clock.h"
#include "base/message.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

struct hh_settings hh_settings = {
    .depth = 256,
    .children = true,
    .allocation_interval = 1024 * HH_MIB,
    .inuse_interval = 100 * HH_MIB,
    .cache_budget = UINT64_MAX,
    .release_rate = 1,
    .cpu_frequency = 100,
};

struct unit {
    char name[4];
    uint64_t factor;
};

// Each list ends with the factor of a bare number.
static const struct unit no_units[] = {{"", 1}};
static const struct unit time_units[] = {
    {"ms", HH_MILLISECOND},  {"s", HH_SECOND},        {"m", 60 * HH_SECOND},
    {"min", 60 * HH_SECOND}, {"h", 3600 * HH_SECOND}, {"", HH_SECOND},
};
static const struct unit size_units[] = {
    {"k", HH_KIB},
    {"kb", HH_KIB},
    {"kib", HH_KIB},
    {"m", HH_MIB},
    {"mb", HH_MIB},
    {"mib", HH_MIB},
    {"g", HH_MIB << 10},
    {"gb", HH_MIB << 10},
    {"gib", HH_MIB << 10},
    {"t", HH_MIB << 20},
    {"b", 1},
    {"", 1},
};

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

// A decimal number, perhaps with a fraction, and one of the units.
static bool read_quantity(const char *text, const struct unit *unit, uint64_t *value) {
    uint64_t digits = 0, divisor = 1;
    bool in_fraction = false, any = false;
    for (; is_digit(*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        if (__builtin_mul_overflow(digits, 10, &digits) ||
            __builtin_add_overflow(digits, *text - '0', &digits) ||
            __builtin_mul_overflow(divisor, in_fraction ? 10 : 1, &divisor))
            return false;
        any = true;
    }
    text += strspn(text, " ");
    while (*unit->name && strcasecmp(text, unit->name) != 0)
        unit++;
    double scaled = (double)digits / (double)divisor * (double)unit->factor;
    if (!any || (*text && !*unit->name) || scaled >= 0x1p64 || (in_fraction && unit->factor == 1))
        return false;
    *value = in_fraction ? (uint64_t)scaled : digits * unit->factor;
    return true;
}

static bool read_count(const char *text, unsigned most, unsigned *field) {
    uint64_t value;
    if (!read_quantity(text, no_units, &value) || value < 1 || value > most)
        return false;
    *field = (unsigned)value;
    return true;
}

static bool read_choice(const char *text, const char *off, const char *on, bool *field) {
    if (strcasecmp(text, off) != 0 && strcasecmp(text, on) != 0)
        return false;
    *field = strcasecmp(text, on) == 0;
    return true;
}

// Each parser stores a good value in its field and returns whether it was one.

static bool parse_size(const char *text, void *field) {
    return read_quantity(text, size_units, field);
}

static bool parse_time(const char *text, void *field) {
    return read_quantity(text, time_units, field);
}

static bool parse_number(const char *text, void *field) {
    return read_quantity(text, no_units, field);
}

static bool parse_mebibytes(const char *text, void *field) {
    return read_quantity(text, (const struct unit[]){{"", HH_MIB}}, field);
}

static bool parse_rate(const char *text, void *field) {
    const uint64_t scale = 1000000000;
    uint64_t scaled;
    if (!read_quantity(text, (const struct unit[]){{"", scale}}, &scaled))
        return false;
    *(double *)field = (double)scaled / (double)scale;
    return true;
}

static bool parse_keep(const char *text, void *field) {
    return read_count(text, UINT_MAX, field);
}

static bool parse_depth(const char *text, void *field) {
    return read_count(text, HH_MAX_DEPTH, field);
}

static bool parse_frequency(const char *text, void *field) {
    unsigned *frequency = field;
    if (!read_count(text, UINT_MAX, frequency))
        return false;
    *frequency = HH_MIN(*frequency, HH_MAX_FREQUENCY);
    return true;
}

static bool parse_boolean(const char *text, void *field) {
    if (!strchr("tTyY1fFnN0", *text))
        return read_choice(text, "off", "on", field);
    *(bool *)field = strchr("tTyY1", *text);
    return true;
}

static bool parse_compression(const char *text, void *field) {
    return read_choice(text, "none", "zstd", field);
}

static bool parse_unwinder(const char *text, void *field) {
    return read_choice(text, "builtin", "libunwind", field);
}

static bool parse_sample(const char *text, void *field) {
    bool exact;
    uint64_t interval = 0;
    if (read_choice(text, "auto", "exact", &exact))
        interval = exact ? HH_SAMPLE_EXACT : HH_SAMPLE_AUTO;
    else if (!parse_size(text, &interval) || interval == 0)
        return false;
    *(uint64_t *)field = interval;
    return true;
}

static bool parse_verbosity(const char *text, void *field) {
    uint64_t level;
    if (!parse_number(text + (*text == '-'), &level))
        return false;
    *(int *)field = (int)HH_MIN(level, 100) * (*text == '-' ? -1 : 1);
    return hh_settings.verbosity_set = true;
}

static bool parse_allocation_interval(const char *text, void *field) {
    return hh_settings.allocation_interval_set = parse_size(text, field);
}

static bool parse_inuse_interval(const char *text, void *field) {
    return hh_settings.inuse_interval_set = parse_size(text, field);
}

static bool parse_signal(const char *text, void *field) {
    char *end;
    long number = strtol(text, &end, 0);
    if (*end) {
        text += strncasecmp(text, "SIG", 3) == 0 ? 3 : 0;
        for (number = SIGSYS; number && strcasecmp(text, sigabbrev_np((int)number)) != 0;)
            number--;
    }
    // These cannot be caught, report faults, or belong to libc.
    static const char unusable[] = {SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGILL,
                                    SIGFPE,  SIGABRT, 32,      33};
    if (number < 1 || number >= NSIG || memchr(unusable, (int)number, sizeof unusable))
        return false;
    *(int *)field = (int)number;
    return true;
}

#define SIZE "a size such as 512k or 2G"
#define BOOLEAN "1 or 0"
#define SIGNAL "a signal that can be caught, such as 12 or USR2"

// The verbosity is first, since it decides whether the others' faults are shown.
static const struct variable {
    const char *name;
    bool (*parse)(const char *text, void *field);
    void *field;
    const char *expected, *fallback;
} variables[] = {
    {"PERFTOOLS_VERBOSE", parse_verbosity, &hh_settings.verbosity, "a whole number", "0"},
    {"HOTHEAP_SAMPLE", parse_sample, &hh_settings.sample, "auto, exact or " SIZE, "auto"},
    {"HOTHEAP_SEED", parse_number, &hh_settings.seed, "a whole number", "a random seed"},
    {"HOTHEAP_DEPTH", parse_depth, &hh_settings.depth, "a number from 1 to 4096", "256"},
    {"HOTHEAP_KEEP", parse_keep, &hh_settings.keep, "a number above 0", "no limit"},
    {"HOTHEAP_COMPRESS", parse_compression, &hh_settings.compress, "zstd or none", "none"},
    {"HOTHEAP_CHILDREN", parse_boolean, &hh_settings.children, BOOLEAN, "1"},
    {"HOTHEAP_CONTROL", parse_boolean, &hh_settings.control, BOOLEAN, "0"},
    {"HOTHEAP_UNWINDER", parse_unwinder, &hh_settings.use_libunwind, "builtin or libunwind",
     "builtin"},
    {"HEAPPROFILE_USE_PID", parse_boolean, &hh_settings.heap_use_pid, BOOLEAN, "0"},
    {"HEAPPROFILESIGNAL", parse_signal, &hh_settings.heap_dump_signal, SIGNAL, "none"},
    {"HEAP_PROFILE_ALLOCATION_INTERVAL", parse_allocation_interval,
     &hh_settings.allocation_interval, SIZE, "1G"},
    {"HEAP_PROFILE_DEALLOCATION_INTERVAL", parse_size, &hh_settings.deallocation_interval, SIZE,
     "0"},
    {"HEAP_PROFILE_INUSE_INTERVAL", parse_inuse_interval, &hh_settings.inuse_interval, SIZE,
     "100M"},
    {"HEAP_PROFILE_TIME_INTERVAL", parse_time, &hh_settings.time_interval,
     "a time such as 500ms, 30s or 5m", "0"},
    {"HEAP_PROFILE_CLEANUP", parse_boolean, &hh_settings.cleanup, BOOLEAN, "0"},
    {"HEAP_PROFILE_MMAP", parse_boolean, &hh_settings.mmap, BOOLEAN, "0"},
    {"HEAP_PROFILE_ONLY_MMAP", parse_boolean, &hh_settings.only_mmap, BOOLEAN, "0"},
    {"HEAP_PROFILE_MMAP_LOG", parse_boolean, &hh_settings.mmap_log, BOOLEAN, "0"},
    {"TCMALLOC_SAMPLE_PARAMETER", parse_size, &hh_settings.sample_parameter, SIZE, "0"},
    {"TCMALLOC_HEAP_LIMIT_MB", parse_mebibytes, &hh_settings.heap_limit, "a number of MiB",
     "no limit"},
    {"TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES", parse_size, &hh_settings.cache_budget, SIZE, "32M"},
    {"TCMALLOC_RELEASE_RATE", parse_rate, &hh_settings.release_rate, "a number such as 0 or 1.5",
     "1"},
    {"TCMALLOC_AGGRESSIVE_DECOMMIT", parse_boolean, &hh_settings.aggressive_decommit, BOOLEAN, "0"},
    {"TCMALLOC_DISABLE_MEMORY_RELEASE", parse_boolean, &hh_settings.never_release, BOOLEAN, "0"},
    {"CPUPROFILE_USE_PID", parse_boolean, &hh_settings.cpu_use_pid, BOOLEAN, "0"},
    {"CPUPROFILESIGNAL", parse_signal, &hh_settings.cpu_toggle_signal, SIGNAL, "none"},
    {"CPUPROFILE_FREQUENCY", parse_frequency, &hh_settings.cpu_frequency, "a number from 1 to 4000",
     "100"},
    {"CPUPROFILE_TIMER_SIGNAL", parse_signal, &hh_settings.cpu_signal, SIGNAL, "SIGPROF"},
};

// Blanks round a value are ignored, and an empty one counts as unset.
static void read_variable(const struct variable *variable, const char *value) {
    char text[64] = {0};
    value += strspn(value, " \t\r\n");
    size_t length = strlen(value);
    while (length && strchr(" \t\r\n", value[length - 1]))
        length--;
    for (size_t i = 0; i < HH_MIN(length, sizeof text - 1); i++)
        text[i] = value[i] >= ' ' && value[i] <= '~' ? value[i] : '?';
    if (length && (length >= sizeof text || !variable->parse(text, variable->field)))
        hh_message(HH_WARNING, "hotheap: %s=%s is not %s; using %s", variable->name, text,
                   variable->expected, variable->fallback);
}

const char *hh_variable_value(const char *entry, const char *name) {
    while (*name && *entry == *name)
        entry++, name++;
    return !*name && *entry == '=' ? entry + 1 : NULL;
}

static const char *find_variable(const char *name) {
    const char *value = NULL;
    for (char **entry = environ; entry && *entry && !value; entry++)
        value = hh_variable_value(*entry, name);
    return value;
}

const char *hh_variable(const char *name) {
    return getauxval(AT_SECURE) ? NULL : find_variable(name);
}

static const char *file_name(const char *variable) {
    const char *name = find_variable(variable);
    if (name && *name && getauxval(AT_SECURE)) {
        hh_message(HH_WARNING, "hotheap: %s is ignored in a program with raised privileges",
                   variable);
        return NULL;
    }
    return name && *name ? name : NULL;
}

void hh_settings_read(void) {
    for (size_t i = 0; i < HH_COUNT(variables); i++) {
        const char *value = hh_variable(variables[i].name);
        if (value)
            read_variable(&variables[i], value);
    }
    hh_settings.heap_name = file_name("HEAPPROFILE");
    hh_settings.cpu_name = file_name("CPUPROFILE");
    hh_settings.cpu_realtime = hh_variable("CPUPROFILE_REALTIME");
}
