// Runs one case by name, each in a process of its own.
#include "stacks/cases.h"

#include <libgen.h>

const char *program_directory;

int main(int argc, char **argv) {
    static struct truth main_truth;
    truth = &main_truth;
    program_directory = dirname(argv[0]);
    hh_stacks_start();
#define CASE(name)                                                                                 \
    if (argc == 2 && strcmp(argv[1], #name) == 0)                                                  \
        return name(), 0;
#include "stacks/cases.def"
    fputs("Name one of the cases in cases.def.\n", stderr);
    return 2;
}
