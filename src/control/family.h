// This process's place among those that were started with the same HEAPPROFILE and CPUPROFILE.
// The first of them adds one variable to its environment, from which the others learn it.
#pragma once

#include "profile/series.h"

#include <stddef.h>

// At start-up, when either variable is set.
void hh_family_join(void);
void hh_family_after_fork(void);
bool hh_family_is_child(void);

// The name that this process gives to a series that the environment asks for.
struct hh_series_name hh_family_name(enum hh_series series);

struct hh_environment {
    char *const *entries;
    size_t mapped; // 0 if `entries` is not a copy
};

// `entries`, changed so that the next program in this process continues the series. Signal-safe.
struct hh_environment hh_family_hand_over(char *const *entries,
                                          const hh_series_progress progress[HH_SERIES_COUNT]);
void hh_environment_free(struct hh_environment environment);
