#include "record/attachments.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "record/procfs.h"

// Threads start while we attach to their siblings, so the list is read again until it holds no
// news.
enum { MAX_PASSES = 4 };

struct open_event {
    struct source source;
    int descriptor;
};

struct attachment {
    bool ended;
    size_t count;
    struct open_event events[];
};

struct attachments {
    const struct rings *rings;
    const GArray *events;
    GPtrArray *each;     // struct attachment
    GHashTable *sources; // the set of struct source, which begins with its key
    uint32_t serial;
    uint64_t lost_by_closed;
};

struct attachments *attachments_new(const struct rings *rings, const GArray *events) {
    struct attachments *attachments = g_new(struct attachments, 1);
    *attachments = (struct attachments){
        .rings = rings,
        .events = events,
        .each = g_ptr_array_new(),
        .sources = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    return attachments;
}

static uint64_t lost_by(const struct attachment *attachment) {
    uint64_t total = 0;
    for (size_t i = 0; i < attachment->count; i++) {
        struct {
            uint64_t value, lost;
        } counts;
        if (read(attachment->events[i].descriptor, &counts, sizeof counts) == sizeof counts)
            total += counts.lost;
    }
    return total;
}

static void detach(struct attachments *attachments, struct attachment *attachment) {
    for (size_t i = 0; i < attachment->count; i++) {
        g_hash_table_remove(attachments->sources, &attachment->events[i].source);
        close(attachment->events[i].descriptor);
    }
    g_free(attachment);
}

void attachments_free(struct attachments *attachments) {
    for (guint i = 0; i < attachments->each->len; i++)
        detach(attachments, attachments->each->pdata[i]);
    g_ptr_array_unref(attachments->each);
    g_hash_table_unref(attachments->sources);
    g_free(attachments);
}

static int attach_thread(struct attachments *attachments, pid_t tid) {
    size_t ring_count = rings_count(attachments->rings);
    size_t count = ring_count * attachments->events->len;
    struct attachment *attachment =
        g_malloc0(sizeof *attachment + count * sizeof *attachment->events);
    attachments->serial++;
    for (size_t i = 0; i < count; i++) {
        struct open_event *open = &attachment->events[i];
        open->source = (struct source){.event = i / ring_count, .attachment = attachments->serial};
        struct perf_event_attr attributes =
            g_array_index(attachments->events, struct event, open->source.event).attributes;
        attributes.disabled = attributes.enable_on_exec;
        open->descriptor = rings_open_event(attachments->rings, i % ring_count, &attributes, tid);
        if (open->descriptor < 0) {
            int code = errno;
            detach(attachments, attachment);
            return code;
        }
        ioctl(open->descriptor, PERF_EVENT_IOC_ID, &open->source.event_id);
        g_hash_table_add(attachments->sources, &open->source);
        attachment->count++;
    }
    g_ptr_array_add(attachments->each, attachment);
    return 0;
}

int attachments_add(struct attachments *attachments, pid_t pid) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int result = ESRCH;
    for (guint pass = 0, known = 0; pass < MAX_PASSES; pass++, known = g_hash_table_size(seen)) {
        g_autoptr(GArray) threads = procfs_list(pid);
        for (guint i = 0; i < threads->len; i++) {
            pid_t tid = g_array_index(threads, pid_t, i);
            if (!g_hash_table_add(seen, GINT_TO_POINTER(tid)))
                continue;
            int code = attach_thread(attachments, tid);
            if (code && code != ESRCH)
                return code;
            if (!code)
                result = 0;
        }
        if (g_hash_table_size(seen) == known)
            break;
    }
    return result;
}

const struct source *attachments_source(const struct attachments *attachments, uint64_t event_id) {
    return g_hash_table_lookup(attachments->sources, &event_id);
}

void attachments_find_ended(struct attachments *attachments) {
    for (guint i = 0; i < attachments->each->len; i++) {
        struct attachment *attachment = attachments->each->pdata[i];
        struct pollfd polled = {.fd = attachment->events[0].descriptor};
        attachment->ended = poll(&polled, 1, 0) > 0 && (polled.revents & POLLHUP);
    }
}

void attachments_close_ended(struct attachments *attachments) {
    for (guint i = attachments->each->len; i-- > 0;) {
        struct attachment *attachment = attachments->each->pdata[i];
        if (attachment->ended) {
            attachments->lost_by_closed += lost_by(attachment);
            detach(attachments, g_ptr_array_steal_index_fast(attachments->each, i));
        }
    }
}

uint64_t attachments_lost(const struct attachments *attachments) {
    uint64_t total = attachments->lost_by_closed;
    for (guint i = 0; i < attachments->each->len; i++)
        total += lost_by(attachments->each->pdata[i]);
    return total;
}
