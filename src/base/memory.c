#include "base/memory.h"

#include "base/residency.h"
#include "base/syscall.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

// Permanent memory is cut from chunks, which double in size so that mappings stay few.
struct chunk {
    _Alignas(HH_CACHE_LINE) struct chunk *previous;
    size_t size;
    _Atomic size_t used;
};

#define FIRST_CHUNK (256 * HH_KIB)
#define LARGEST_CHUNK (32 * HH_MIB)

static _Atomic size_t mapped[HH_USE_COUNT];
static struct chunk *_Atomic newest_chunk[HH_USE_COUNT];

// The kernel orders an address's old use before its next, but a race detector cannot see that.
static void hand_over_addresses(void) {
    static _Atomic unsigned handovers;
    handovers++;
}

size_t hh_os_page_size(void) {
    return getauxval(AT_PAGESZ);
}

void *hh_map(size_t size, size_t alignment, enum hh_use use) {
    size_t slack = alignment > hh_os_page_size() ? alignment - hh_os_page_size() : 0;
    if (size + slack < size)
        return NULL;
    long result = HH_SYSCALL(SYS_mmap, NULL, size + slack, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (hh_syscall_failed(result))
        return NULL;
    // Keep the top: the kernel maps downwards, so neighbours touch and merge into one mapping.
    uintptr_t first = (uintptr_t)result;
    uintptr_t start = slack ? (first + slack) & ~(alignment - 1) : first;
    if (start > first)
        HH_SYSCALL(SYS_munmap, first, start - first);
    if (start < first + slack)
        HH_SYSCALL(SYS_munmap, start + size, first + slack - start);
    hand_over_addresses();
    HH_ADD(mapped[use], size);
    return (void *)start;
}

void hh_unmap(void *start, size_t size, enum hh_use use) {
    hand_over_addresses();
    HH_SYSCALL(SYS_munmap, start, size);
    HH_ADD(mapped[use], -size);
}

int hh_extend(void *start, size_t size, size_t new_size, enum hh_use use) {
    long result = HH_SYSCALL(SYS_mremap, start, size, new_size, 0);
    if (hh_syscall_failed(result))
        return (int)-result;
    hand_over_addresses();
    HH_ADD(mapped[use], new_size - size);
    return 0;
}

void *hh_move(void *start, size_t size, size_t new_size, void *target, enum hh_use use) {
    int flags = MREMAP_MAYMOVE | (target ? MREMAP_FIXED : 0);
    hand_over_addresses();
    long result = HH_SYSCALL(SYS_mremap, start, size, new_size, flags, target);
    hand_over_addresses();
    if (hh_syscall_failed(result))
        return NULL;
    HH_ADD(mapped[use], (target ? 0 : new_size) - size);
    return (void *)result;
}

bool hh_advise(void *start, size_t size, int advice) {
    return HH_SYSCALL(SYS_madvise, start, size, advice) == 0;
}

void hh_clear(void *start, size_t size) {
    size_t page = hh_os_page_size();
    size_t head = HH_MIN(size, -(uintptr_t)start % page), whole = (size - head) / page * page;
    // The kernel refuses for locked memory.
    if (whole && !hh_advise((char *)start + head, whole, MADV_DONTNEED))
        whole = 0;
    memset(start, 0, head);
    memset((char *)start + head + whole, 0, size - head - whole);
}

static void add_chunk(struct chunk *full, struct chunk *fresh, enum hh_use use) {
    // Whoever loses the race uses the winner's chunk.
    if (!atomic_compare_exchange_strong(&newest_chunk[use], &full, fresh))
        hh_unmap(fresh, fresh->size, use);
}

void *hh_permanent_aligned(size_t size, size_t alignment, enum hh_use use) {
    size = hh_align_up(size, HH_CACHE_LINE);
    for (;;) {
        struct chunk *chunk = atomic_load_explicit(&newest_chunk[use], memory_order_acquire);
        size_t used = chunk ? HH_LOAD(chunk->used) : 0;
        size_t offset = hh_align_up(used, alignment);
        if (chunk && offset + size <= chunk->size) {
            if (atomic_compare_exchange_weak(&chunk->used, &used, offset + size))
                return (char *)chunk + offset;
            continue;
        }
        size_t least = hh_align_up(sizeof *chunk + alignment + size, FIRST_CHUNK);
        size_t wanted = HH_MAX(least, chunk ? HH_MIN(chunk->size * 2, LARGEST_CHUNK) : 0);
        struct chunk *fresh = hh_map(wanted, 0, use);
        if (!fresh && !(fresh = hh_map(wanted = least, 0, use)))
            return NULL;
        hh_advise(fresh, wanted, MADV_NOHUGEPAGE);
        *fresh = (struct chunk){.previous = chunk, .size = wanted, .used = sizeof *fresh};
        add_chunk(chunk, fresh, use);
    }
}

size_t hh_mapped_bytes(enum hh_use use) {
    return HH_LOAD(mapped[use]);
}

size_t hh_permanent_resident_bytes(enum hh_use use) {
    size_t resident = 0;
    for (struct chunk *chunk = atomic_load(&newest_chunk[use]); chunk; chunk = chunk->previous)
        resident += hh_resident_bytes(chunk, HH_LOAD(chunk->used));
    return resident;
}
