#pragma once

// Asserts what must hold of the allocator's structures while no thread is inside it.
void check_invariants(void);
