// The code of one process, as the text after a heap or CPU profile describes it: turns that
// file's addresses into locations.
#pragma once

#include "format/reader.h"

struct address_space;

struct address_space *address_space_new(struct profile *profile);
void address_space_free(struct address_space *space);
typedef struct address_space AddressSpace;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressSpace, address_space_free)

// Takes a line of /proc/PID/maps, or `START-END PATH (@OFFSET) BUILDID`, and ignores any other.
void address_space_add_line(struct address_space *space, struct span line);

// Names generated code. Where ranges overlap, the later one counts.
void address_space_add_code(struct address_space *space, uint64_t start, uint64_t size,
                            const char *name);

// Call between the last addition and the first look-up. Sets info.program if that is unknown.
void address_space_seal(struct address_space *space);

// Push the frames of a stack, leaf first, then end it to get its node. A return
// address must have been moved back into its call. Pushing fails past MAX_STACK_DEPTH.
bool address_space_push(struct address_space *space, uint64_t address, GError **error);
uint32_t address_space_end_stack(struct address_space *space);

// Gives the node of a text of return addresses, each in hexadecimal after a blank, without the
// first ones that lie in another allocator's library. Anything else is left in `text`, and there
// is no node then.
bool address_space_take_stack(struct address_space *space, struct span *text, uint32_t *node,
                              GError **error);
uint32_t address_space_deepest(const struct address_space *space); // of those stacks

// Call after the last look-up, for a format that has no end mark. Fails if `text`, which ends
// the file, was cut in the maps, and notes it if there were none.
bool address_space_check(const struct address_space *space, struct span text, GError **error);
