#include "base/settings.h"

struct hh_settings hh_settings = {
    .depth = 256,
    .allocation_interval = 1024 * HH_MIB,
    .inuse_interval = 100 * HH_MIB,
};
