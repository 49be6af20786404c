#include "shim/api/own_calls.h"
#include "shim/process/wrapper.h"

const bool hh_has_allocator = true;

HH_DEFINE_CALLS(hotheap_private_calls_1, &hotheap_private_cpu_calls_1, NULL);
