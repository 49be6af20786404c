// The program and the libraries that stacks have passed through. A record outlives its library, and
// serves again if the same file comes back at the same address. Signal-safe, and takes no lock.
#pragma once

#include "unwind/readable.h"

struct hh_segment {
    struct hh_range range;
    uintptr_t file_offset;
    bool readable, executable;
};

// A search table for .eh_frame, as in .eh_frame_hdr: sorted, and relative to `base`.
struct hh_frame_table {
    uintptr_t base;
    struct hh_frame_row {
        int32_t start, entry;
    } * rows;
    size_t count;
};

struct hh_module {
    struct hh_module *next; // in the list of all records, newest first; never changes
    unsigned index;         // dense, from 0
    uint64_t fingerprint;   // of its name, place, layout and build id
    _Atomic bool loaded;
    _Atomic bool shares_place;     // another module has had some of its addresses
    struct hh_site *_Atomic sites; // kept by site.c

    // The writer's: how far its addresses are moved in the file that is being written.
    bool placed;
    uintptr_t shift;

    const char *path;
    bool is_program;
    uint8_t build_id_size, build_id[64];
    uintptr_t eh_frame_header;
    struct hh_frame_table own_table; // for a program without that header
    struct hh_range range;
    unsigned segment_count;
    struct hh_segment segments[];
};

struct hh_module *hh_first_module(void);

// NULL for an address outside all modules. The module must be safe from unloading meanwhile, as one
// with a frame on the calling thread's stack is. Does not touch `loaded`.
struct hh_module *hh_module_at(uintptr_t address);

// Whether the loader still has this module, under the same condition for whatever is in its place.
bool hh_module_is_present(const struct hh_module *module);

// NULL if the address is in none.
const struct hh_segment *hh_module_segment(const struct hh_module *module, uintptr_t address);

// The whole pages of a segment, as the kernel maps them.
struct hh_range hh_segment_pages(const struct hh_segment *segment);
