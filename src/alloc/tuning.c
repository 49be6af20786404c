#include "alloc/tuning.h"

struct hh_tuning hh_tuning = {.cache_budget = 32 * HH_MIB};
