// libFuzzer's entry point. FUZZ_READER names the one reader to feed; without it the input goes
// through the whole loader, decompression included. Whatever is accepted must be a sound profile
// that survives a trip through profile.proto.
#include <math.h>
#include <stdlib.h>

#include "format/export.h"
#include "format/load.h"
#include "format/reader.h"

static const struct reader *chosen_reader(void) {
    static const struct {
        const char *name;
        const struct reader *reader;
    } choices[] = {{"heap", &heap_reader},          {"cpu", &cpu_reader},
                   {"jemalloc", &jemalloc_reader},  {"proto", &proto_reader},
                   {"folded", &folded_reader},      {"perf-script", &perf_script_reader},
                   {"condensed", &condensed_reader}};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_strcmp0(getenv("FUZZ_READER"), choices[i].name) == 0)
            return choices[i].reader;
    return NULL;
}

static void check_sound(const struct profile *profile) {
    const struct catalog *catalog = profile->catalog;
    g_assert(profile->default_column && profile->info.format);
    for (uint32_t node = 1; node < catalog->node_count; node++) {
        g_assert(catalog->nodes[node].parent < node);
        g_assert(catalog->nodes[node].location != NO_LOCATION);
        g_assert(catalog->nodes[node].location < catalog->location_count);
    }
    for (uint32_t function = 0; function < catalog->function_count; function++)
        g_assert(catalog->functions[function].raw_name);
    for (uint32_t i = 0; i < profile->column_count; i++) {
        const struct column *column = profile->columns[i];
        g_assert(column->length <= catalog->sample_count && isfinite(column_total(column)));
        for (uint32_t sample = 0; sample < column->length; sample++)
            g_assert(isfinite(sqrt(column_variance(column, sample))));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Profile) profile = profile_new(NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    const struct reader *reader = chosen_reader();
    struct span file = span_of_bytes(bytes);
    if (reader && !reader->recognizes(file))
        return 0;
    bool accepted =
        reader ? reader->read(profile, file, &error) : load_bytes(profile, "input", bytes, &error);
    g_assert(accepted == !error);
    if (!accepted)
        return 0;
    check_sound(profile);

    g_autoptr(GBytes) exported = export_pprof(profile);
    g_autoptr(Profile) again = profile_new(NULL);
    load_bytes(again, "export", exported, &error);
    g_assert_no_error(error);
    check_sound(again);
    return 0;
}
