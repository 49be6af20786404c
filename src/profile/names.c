#include "profile/names.h"

#include "base/hash.h"
#include "base/memory.h"

struct name {
    struct name *next;
    uint32_t id;
    char text[];
};

static struct name *_Atomic buckets[HH_NAME_KIND_COUNT][128];
static _Atomic uint32_t counts[HH_NAME_KIND_COUNT];

uint32_t hh_name_id(enum hh_name_kind kind, const char *text) {
    size_t length = strnlen(text, HH_NAME_MAX);
    if (length == 0)
        return 0;
    struct name *_Atomic *bucket =
        &buckets[kind][hh_hash_bytes(0, text, length) % HH_COUNT(buckets[kind])];
    for (struct name *fresh = NULL;;) {
        struct name *newest = atomic_load(bucket);
        for (const struct name *name = newest; name; name = name->next)
            if (strncmp(name->text, text, HH_NAME_MAX) == 0)
                return name->id;
        if (!fresh) {
            if (HH_LOAD(counts[kind]) >= HH_MOST_NAMES ||
                !(fresh = hh_permanent(sizeof *fresh + length + 1, HH_USE_PROFILER)))
                return 0;
            fresh->id = HH_ADD(counts[kind], 1) + 1;
            memcpy(fresh->text, text, length);
        }
        fresh->next = newest;
        if (atomic_compare_exchange_strong(bucket, &newest, fresh))
            return fresh->id;
    }
}

void hh_names_write(struct hh_output *out) {
    static const char *const keys[HH_NAME_KIND_COUNT] = {"thread", "label"};
    for (int kind = 0; kind < HH_NAME_KIND_COUNT; kind++) {
        for (size_t i = 0; i < HH_COUNT(buckets[kind]); i++) {
            for (const struct name *name = atomic_load(&buckets[kind][i]); name;
                 name = name->next) {
                hh_output_print(out, "# %s: %u ", keys[kind], name->id);
                hh_output_text(out, name->text);
                hh_output_print(out, "\n");
            }
        }
    }
}
