// Keeps the allocator whole across fork. Take the registry's lock first and release it last.
#pragma once

// Takes every lock of the allocator. The calling thread may still allocate, as fork handlers do.
void hh_alloc_lock_all(void);
// In both parent and child.
void hh_alloc_unlock_all(void);
