// Writers of other tools' formats.
#pragma once

#include <stdio.h>

#include "model/profile.h"

// Gzipped profile.proto, with every column. Name the locations first.
GBytes *export_pprof(const struct profile *profile);
