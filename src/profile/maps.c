#include "profile/maps.h"

#include <sys/auxv.h>

// Each unloaded module has a range of its own up here.
#define FIRST_MOVED ((uintptr_t)1 << 56)
#define MOVED_SPACING ((uintptr_t)1 << 36)

// As it was when the last file ended. While it is the same, no module has taken another's place.
static uint32_t known_epoch;
static uint32_t files;

static bool place_is_taken(const struct hh_module *module) {
    if (atomic_load(&hh_site_epoch) == known_epoch)
        return false;
    for (const struct hh_module *other = hh_first_module(); other; other = other->next)
        if (other->placed && !other->shift && hh_ranges_overlap(other->range, module->range))
            return true;
    return false;
}

void hh_maps_place(struct hh_module *module) {
    bool stays = atomic_load(&module->loaded) && !place_is_taken(module);
    module->shift = stays ? 0 : FIRST_MOVED + module->index * MOVED_SPACING - module->range.start;
    module->placed = true;
}

uint32_t hh_maps_file(void) {
    return files;
}

void hh_maps_forget_places(void) {
    files++;
    known_epoch = atomic_load(&hh_site_epoch);
    for (struct hh_module *module = hh_first_module(); module; module = module->next)
        module->placed = false;
}

static void write_path(struct hh_output *out, const char *path) {
    // As the kernel writes a line break in a name.
    for (const char *end; (end = strchr(path, '\n')); path = end + 1)
        hh_output_print(out, "%.*s\\012", (int)(end - path), path);
    hh_output_print(out, "%s", path);
}

static void write_segments(struct hh_output *out, const struct hh_module *module, bool build_ids) {
    for (unsigned i = 0; i < module->segment_count; i++) {
        const struct hh_segment *segment = &module->segments[i];
        if (!segment->executable || (build_ids && !module->build_id_size))
            continue;
        struct hh_range pages = hh_segment_pages(segment);
        uintptr_t offset = segment->file_offset - (segment->range.start - pages.start);
        pages.start += module->shift;
        hh_output_print(out, "%08lx-%08lx ", pages.start, pages.start + pages.size);
        if (!build_ids)
            hh_output_print(out, "r-xp %08lx 00:00 0 ", offset);
        write_path(out, module->path);
        if (build_ids) {
            hh_output_print(out, " (@%lx) ", offset);
            for (unsigned byte = 0; byte < module->build_id_size; byte++)
                hh_output_print(out, "%02x", module->build_id[byte]);
        }
        hh_output_print(out, "\n");
    }
}

static void write_modules(struct hh_output *out, bool program, bool build_ids) {
    for (struct hh_module *module = hh_first_module(); module; module = module->next) {
        if (module->is_program == program && module->placed)
            write_segments(out, module, build_ids);
    }
}

void hh_maps_write(struct hh_output *out) {
    // Every file names the program, also one without stacks.
    const struct hh_site *entry = hh_site_at(getauxval(AT_ENTRY));
    if (entry && entry->module && !entry->module->placed)
        hh_maps_place(entry->module);
    for (int build_ids = 1; build_ids >= 0; build_ids--) {
        write_modules(out, true, build_ids);
        write_modules(out, false, build_ids);
    }
    hh_maps_forget_places();
}
