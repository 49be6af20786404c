#include "shim/process/wrapper.h"

const bool hh_has_allocator = true;
