// Thread names and labels, each kept once under a number. Signal-safe, and takes no lock.
#pragma once

#include "profile/output.h"

enum hh_name_kind { HH_NAME_THREAD, HH_NAME_LABEL, HH_NAME_KIND_COUNT };

// Longer text is cut.
#define HH_NAME_MAX 255
// Every file lists every name, so a program that numbers its threads must not add them for ever.
#define HH_MOST_NAMES 16384

// Equal text gives an equal id. 0, which means none, for empty text or when the table is full.
uint32_t hh_name_id(enum hh_name_kind kind, const char *text);

// The `# thread:` and `# label:` lines.
void hh_names_write(struct hh_output *out);
