// For a test program made of named scenarios, of which its first argument picks one.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _Exit(1)))

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)                                                                         \
    { #function, function }

// The words after the scenario's name.
static __attribute__((unused)) char **scenario_arguments;

#define SCENARIO_MAIN(...)                                                                         \
    int main(int argc, char **argv) {                                                              \
        static const struct scenario all[] = {__VA_ARGS__};                                        \
        scenario_arguments = argv + 2;                                                             \
        for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++) {                        \
            if (strcmp(argv[1], all[i].name) == 0)                                                 \
                return all[i].run(), 0;                                                            \
        }                                                                                          \
        return 2;                                                                                  \
    }
