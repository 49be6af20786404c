#include "heap/growth.h"

#include "base/memory.h"

static struct hh_growth *_Atomic latest;

void hh_growth_record(struct hh_thread *thread, const struct hh_request *request, size_t bytes) {
    struct hh_growth *growth = hh_permanent(sizeof *growth, HH_USE_PROFILER);
    if (!growth)
        return;
    *growth = (struct hh_growth){latest, hh_stack_of_caller(thread, &request->caller), bytes};
    while (!atomic_compare_exchange_weak(&latest, &growth->earlier, growth))
        continue;
}

const struct hh_growth *hh_latest_growth(void) {
    return latest;
}
