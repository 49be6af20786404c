// The samples of each client, by stack, and their form in a file. Signal-safe, and takes no lock.
#pragma once

#include "cpu/cpu.h"
#include "profile/stack_table.h"

void hh_records_add(enum hh_cpu_client client, hh_stack stack, uint64_t count);
void hh_records_clear(enum hh_cpu_client client);

struct hh_records_totals {
    uint64_t samples, bytes;
};

// For a body of the writer: the binary part of a profile, and later the `#r` lines that go with it.
struct hh_records_totals hh_records_write(enum hh_cpu_client client, struct hh_output *out);
void hh_records_write_details(struct hh_output *out);
