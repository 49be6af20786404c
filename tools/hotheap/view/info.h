// What a profile says about itself.
#pragma once

#include "model/profile.h"

void info_print(const struct profile *profile);
void info_print_json(const struct profile *profile);
