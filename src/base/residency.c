#include "base/residency.h"

#include "base/file.h"
#include "base/memory.h"

#include <sys/prctl.h>

// Asked about at a time. In bytes, as an emulator's mincore counts the host's smaller pages.
#define BATCH (2 * HH_MIB)
#define MOST_PAGES (BATCH / 4096)
#define PAGEMAP_PRESENT_BIT 63

static _Atomic bool known = true;

static size_t ask_mincore(uintptr_t start, size_t pages) {
    unsigned char present[MOST_PAGES];
    size_t resident = 0;
    // It fails for a mapping that another thread has just freed.
    if (HH_SYSCALL(SYS_mincore, start, pages * hh_os_page_size(), present) == 0)
        for (size_t i = 0; i < pages; i++)
            resident += present[i] & 1;
    return resident;
}

static size_t ask_pagemap(int pagemap, uintptr_t start, size_t pages) {
    uint64_t entries[MOST_PAGES];
    size_t resident = 0;
    long size = HH_SYSCALL(SYS_pread64, pagemap, entries, pages * sizeof *entries,
                           start / hh_os_page_size() * sizeof *entries);
    for (long i = 0; i < size / (long)sizeof *entries; i++)
        resident += entries[i] >> PAGEMAP_PRESENT_BIT;
    return resident;
}

size_t hh_resident_bytes(const void *start, size_t size) {
    // mincore is the quicker, but common filters such as systemd's @system-service kill its caller.
    bool filtered = HH_SYSCALL(SYS_prctl, PR_GET_SECCOMP) != 0;
    int pagemap = filtered ? hh_open("/proc/self/pagemap", O_RDONLY, 0) : -1;
    HH_STORE(known, !filtered || pagemap >= 0);
    if (filtered && pagemap < 0)
        return size;
    size_t page = hh_os_page_size(), resident = 0;
    for (size_t done = 0; done < size; done += BATCH) {
        size_t pages = (HH_MIN(BATCH, size - done) + page - 1) / page;
        uintptr_t at = (uintptr_t)start + done;
        resident += filtered ? ask_pagemap(pagemap, at, pages) : ask_mincore(at, pages);
    }
    if (filtered)
        hh_close(pagemap);
    return resident * page;
}

bool hh_residency_is_known(void) {
    return HH_LOAD(known);
}
