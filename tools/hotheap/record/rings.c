#include "record/rings.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_QUEUED_BYTES = 256 << 20, MAX_TOTAL_RING_BYTES = 256 << 20, MIN_RING_BYTES = 64 << 10 };

struct ring {
    int cpu, descriptor;
    struct perf_event_mmap_page *control; // the data follows this page
};

struct rings {
    GArray *each; // struct ring
    size_t bytes;
    uint64_t sample_fields;
    int ready, quit; // eventfds
    GThread *reader;

    GMutex lock; // guards the rings' tails and what follows
    GPtrArray *queue;
    size_t queued_bytes;
    uint64_t newest_time;
    uint64_t unwrapped[(UINT16_MAX + 1) / sizeof(uint64_t)]; // a record that passed a ring's end
};

static struct ring *ring_at(const struct rings *rings, size_t index) {
    return &g_array_index(rings->each, struct ring, index);
}

size_t rings_count(const struct rings *rings) {
    return rings->each->len;
}

size_t rings_bytes(const struct rings *rings) {
    return rings->bytes;
}

int rings_ready_descriptor(const struct rings *rings) {
    return rings->ready;
}

static void drain_ring(struct rings *rings, struct perf_event_mmap_page *control) {
    const char *data = (const char *)control + control->data_offset;
    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = control->data_tail; tail < head;) {
        size_t start = tail & (rings->bytes - 1), before_wrap = rings->bytes - start;
        const struct perf_event_header *header = (const void *)(data + start);
        if (header->size > before_wrap) {
            memcpy(rings->unwrapped, header, before_wrap);
            memcpy((char *)rings->unwrapped + before_wrap, data, header->size - before_wrap);
            header = (const void *)rings->unwrapped;
        }
        struct record *record = record_decode(header, rings->sample_fields);
        g_ptr_array_add(rings->queue, record);
        rings->queued_bytes += record->bytes;
        rings->newest_time = MAX(rings->newest_time, record->time);
        tail += header->size;
        __atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
    }
}

static void drain(struct rings *rings) {
    for (size_t i = 0; i < rings_count(rings); i++)
        drain_ring(rings, ring_at(rings, i)->control);
}

static void *read_rings(void *argument) {
    struct rings *rings = argument;
    size_t count = rings_count(rings);
    g_autofree struct pollfd *polled = g_new(struct pollfd, count + 1);
    for (size_t i = 0; i <= count; i++)
        polled[i] =
            (struct pollfd){i < count ? ring_at(rings, i)->descriptor : rings->quit, POLLIN, 0};

    while (poll(polled, count + 1, -1) < 0 || !polled[count].revents) {
        g_mutex_lock(&rings->lock);
        // Past the limit the rings fill up, and the kernel counts what it drops.
        if (rings->queued_bytes < MAX_QUEUED_BYTES)
            drain(rings);
        g_mutex_unlock(&rings->lock);
        eventfd_write(rings->ready, 1);
    }
    return NULL;
}

static int compare_times(const void *left, const void *right) {
    uint64_t a = (*(struct record *const *)left)->time, b = (*(struct record *const *)right)->time;
    return (a > b) - (a < b);
}

GPtrArray *rings_take(struct rings *rings) {
    eventfd_t signals;
    eventfd_read(rings->ready, &signals);
    GPtrArray *taken = g_ptr_array_new_with_free_func(g_free);

    // A sample may depend on a mapping that went to a ring already passed. That mapping was written
    // before the sample, so a second pass finds it. What else that pass finds has to wait.
    g_mutex_lock(&rings->lock);
    drain(rings);
    uint64_t complete_until = rings->newest_time;
    drain(rings);
    guint waiting = 0;
    for (guint i = 0; i < rings->queue->len; i++) {
        struct record *record = rings->queue->pdata[i];
        if (record->time > complete_until) {
            rings->queue->pdata[waiting++] = record;
        } else {
            rings->queued_bytes -= record->bytes;
            g_ptr_array_add(taken, record);
        }
    }
    g_ptr_array_set_size(rings->queue, (int)waiting);
    g_mutex_unlock(&rings->lock);

    g_ptr_array_sort(taken, compare_times);
    return taken;
}

int rings_open_event(const struct rings *rings, size_t ring,
                     const struct perf_event_attr *attributes, pid_t tid) {
    int descriptor = event_open(attributes, tid, ring_at(rings, ring)->cpu);
    if (descriptor >= 0 &&
        ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring_at(rings, ring)->descriptor) != 0) {
        int code = errno;
        close(descriptor);
        errno = code;
        return -1;
    }
    return descriptor;
}

static bool list_cpus(struct rings *rings, GError **error) {
    g_autofree char *list = NULL; // such as "0-3,8"
    if (!g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, error))
        return false;
    char *next = list;
    do {
        int first = (int)strtol(next, &next, 10);
        int last = *next == '-' ? (int)strtol(next + 1, &next, 10) : first;
        for (int cpu = first; cpu <= last; cpu++)
            g_array_append_val(rings->each, ((struct ring){.cpu = cpu, .descriptor = -1}));
    } while (*next++ == ',');
    return true;
}

static void unmap_rings(struct rings *rings) {
    for (size_t i = 0; i < rings_count(rings); i++) {
        struct ring *ring = ring_at(rings, i);
        if (ring->control)
            munmap(ring->control, getpagesize() + rings->bytes);
        if (ring->descriptor >= 0)
            close(ring->descriptor);
        *ring = (struct ring){.cpu = ring->cpu, .descriptor = -1};
    }
}

// The rings belong to idle events on this process, so they outlive every target.
static int map_rings(struct rings *rings) {
    struct perf_event_attr attributes = event_dummy_attributes();
    attributes.watermark = true;
    attributes.wakeup_watermark = rings->bytes / 4;
    for (size_t i = 0; i < rings_count(rings); i++) {
        struct ring *ring = ring_at(rings, i);
        ring->descriptor = event_open(&attributes, getpid(), ring->cpu);
        void *memory = ring->descriptor < 0
                           ? MAP_FAILED
                           : mmap(NULL, getpagesize() + rings->bytes, PROT_READ | PROT_WRITE,
                                  MAP_SHARED, ring->descriptor, 0);
        if (memory == MAP_FAILED) {
            int code = errno;
            unmap_rings(rings);
            return code;
        }
        ring->control = memory;
    }
    return 0;
}

static bool size_and_map(struct rings *rings, unsigned pages, size_t wanted_bytes, GError **error) {
    if (pages & (pages - 1))
        return record_fail(error, "the number of ring pages must be a power of two, not %u", pages);
    rings->bytes = pages ? (size_t)pages * getpagesize() : wanted_bytes;
    while (!pages && rings->bytes * rings_count(rings) > MAX_TOTAL_RING_BYTES)
        rings->bytes /= 2;
    int code;
    while ((code = map_rings(rings)) && !pages && rings->bytes > MIN_RING_BYTES)
        rings->bytes /= 2;
    return !code || record_fail(error,
                                "cannot lock a ring of %zu KiB for each of %zu CPUs: %s; use fewer "
                                "ring pages, or raise kernel.perf_event_mlock_kb or ulimit -l",
                                rings->bytes >> 10, rings_count(rings), g_strerror(code));
}

struct rings *rings_open(unsigned pages, size_t wanted_bytes, uint64_t sample_fields,
                         GError **error) {
    struct rings *rings = g_new0(struct rings, 1);
    rings->each = g_array_new(false, false, sizeof(struct ring));
    rings->sample_fields = sample_fields;
    rings->queue = g_ptr_array_new();
    rings->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    rings->quit = eventfd(0, EFD_CLOEXEC);
    g_mutex_init(&rings->lock);

    if (list_cpus(rings, error) && size_and_map(rings, pages, wanted_bytes, error)) {
        sigset_t all, before; // the program's signals are not for our thread
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        rings->reader = g_thread_try_new("hotheap-rings", read_rings, rings, error);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    if (!rings->reader)
        g_clear_pointer(&rings, rings_close);
    return rings;
}

void rings_close(struct rings *rings) {
    if (rings->reader) {
        eventfd_write(rings->quit, 1);
        g_thread_join(rings->reader);
    }
    unmap_rings(rings);
    close(rings->ready);
    close(rings->quit);
    g_mutex_clear(&rings->lock);
    g_ptr_array_set_free_func(rings->queue, g_free);
    g_ptr_array_unref(rings->queue);
    g_array_unref(rings->each);
    g_free(rings);
}
