// Writes profile.proto, the one format of other tools that holds a whole profile.
#pragma once

#include "model/profile.h"

// Gzipped, with every column but the auxiliary ones. Locations that have no name yet stay so.
GBytes *export_pprof(const struct profile *profile);
