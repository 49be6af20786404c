// The module lines that end a profile. Signal-safe, and needs no /proc.
#pragma once

#include "profile/output.h"

// The program first, then every module that a stack has passed through, unloaded ones included.
void hh_maps_write(struct hh_output *out);
