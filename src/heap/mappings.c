#include "heap/mappings.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/signal_mask.h"
#include "heap/rows.h"
#include "heap/triggers.h"

// One call's result, of which munmap may leave several pieces.
struct mapping {
    hh_row row;
    uint64_t ticket;
    size_t pieces;
};

// Pieces never overlap, and form a treap by address.
struct piece {
    uintptr_t start, end;
    struct mapping *mapping;
    uint64_t priority;
    struct piece *lower, *higher;
};

union record {
    struct mapping mapping;
    struct piece piece;
    union record *next_spare;
};

// Held with signals blocked, and guards the three below it.
static struct hh_lock lock;
static struct piece *root;
static union record *spare;
static uint64_t random_state;
static _Atomic uint64_t tickets;

static void *new_record(void) {
    union record *record = spare;
    if (record)
        spare = record->next_spare;
    return record ? record
                  : hh_permanent_aligned(sizeof *record, _Alignof(union record), HH_USE_PROFILER);
}

static void delete_record(void *record) {
    ((union record *)record)->next_spare = spare;
    spare = record;
}

static bool insert(uintptr_t start, uintptr_t end, struct mapping *mapping) {
    struct piece *piece = new_record(), **link = &root;
    if (!piece)
        return false;
    *piece = (struct piece){start, end, mapping, hh_random(&random_state), NULL, NULL};
    mapping->pieces++;
    while (*link && (*link)->priority > piece->priority)
        link = start < (*link)->start ? &(*link)->lower : &(*link)->higher;
    // What was here is split between the two sides of the new piece.
    struct piece **lower = &piece->lower, **higher = &piece->higher;
    for (struct piece *rest = *link; rest;) {
        if (rest->start < start)
            *lower = rest, lower = &rest->higher, rest = rest->higher;
        else
            *higher = rest, higher = &rest->lower, rest = rest->lower;
    }
    *lower = *higher = NULL;
    *link = piece;
    return true;
}

static void unlink_piece(struct piece **link) {
    struct piece *piece = *link, *lower = piece->lower, *higher = piece->higher;
    while (lower && higher) {
        if (lower->priority > higher->priority)
            *link = lower, link = &lower->higher, lower = lower->higher;
        else
            *link = higher, link = &higher->lower, higher = higher->lower;
    }
    *link = lower ? lower : higher;
    piece->mapping->pieces--;
    delete_record(piece);
}

// The link to the lowest piece that ends after `address`, or NULL.
static struct piece **find(uintptr_t address) {
    struct piece **found = NULL;
    for (struct piece **link = &root; *link;) {
        if ((*link)->end > address)
            found = link, link = &(*link)->lower;
        else
            link = &(*link)->higher;
    }
    return found;
}

// Returns the bytes that were counted: none for a row from before a restart.
static uint64_t count(hh_row row, bool freed, bool whole, uint64_t bytes) {
    struct hh_row_place place;
    if (!hh_row_find(row, &place))
        return 0;
    struct hh_tally tally = hh_tally(place, HH_MAIN_SHARD);
    struct hh_counts *counts = tally.counts;
    hh_tally_count(tally, freed ? &counts->freed_objects : &counts->allocated_objects,
                   whole ? HH_ONE_OBJECT : 0);
    hh_tally_count(tally, freed ? &counts->freed_bytes : &counts->allocated_bytes, bytes);
    return bytes;
}

static uint64_t carve(uintptr_t start, uintptr_t end, uint64_t ticket) {
    uint64_t freed = 0;
    for (struct piece **link; start < end && (link = find(start)) && (*link)->start < end;) {
        struct piece old = **link;
        if (old.mapping->ticket < ticket) {
            unlink_piece(link);
            uintptr_t from = old.start, to = old.end;
            if (from < start && insert(from, start, old.mapping))
                from = start;
            if (to > end && insert(end, to, old.mapping))
                to = end;
            freed += count(old.mapping->row, true, !old.mapping->pieces, to - from);
            if (!old.mapping->pieces)
                delete_record(old.mapping);
        }
        start = old.end;
    }
    return freed;
}

uint64_t hh_mappings_ticket(void) {
    return atomic_fetch_add(&tickets, 1);
}

void hh_mappings_add(uintptr_t start, size_t size, const struct hh_caller *caller) {
    struct hh_thread *thread = hh_this_thread;
    if (!thread)
        return;
    hh_row row = hh_row_of(hh_stack_of_caller(thread, caller));
    hh_signals before = hh_block_signals();
    hh_lock(&lock);
    struct hh_traffic traffic = {.freed = carve(start, start + size, UINT64_MAX)};
    struct mapping *mapping = new_record();
    if (mapping) {
        *mapping = (struct mapping){row, hh_mappings_ticket(), 0};
        if (insert(start, start + size, mapping))
            traffic.allocated = count(row, false, true, size);
    }
    hh_unlock(&lock);
    hh_restore_signals(before);
    hh_triggers_report(&traffic);
}

void hh_mappings_remove(uintptr_t start, size_t size, uint64_t ticket) {
    hh_signals before = hh_block_signals();
    hh_lock(&lock);
    struct hh_traffic traffic = {.freed = carve(start, start + size, ticket)};
    hh_unlock(&lock);
    hh_restore_signals(before);
    if (traffic.freed)
        hh_triggers_report(&traffic);
}

void hh_mappings_after_fork(void) {
    // Another thread was in mid-change, so the child keeps what it inherited as live for good.
    if (HH_LOAD(lock.state) != HH_UNLOCKED)
        root = NULL, spare = NULL, lock = (struct hh_lock){0};
}
