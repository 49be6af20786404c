#include "actor.h"
#include "cpu_time.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

__thread char **script;

void require(bool holds, const char *text) {
    if (!holds) {
        fprintf(stderr, "actor: %s does not hold (%m)\n", text);
        _exit(99);
    }
}

const char *take_word(void) {
    REQUIRE(*script != NULL);
    return *script++;
}

long take_number(void) {
    return strtol(take_word(), NULL, 0);
}

char **take_block(void) {
    REQUIRE(strcmp(take_word(), "{") == 0);
    char **block = script;
    for (int depth = 1; depth;) {
        const char *word = take_word();
        depth += (strcmp(word, "{") == 0) - (strcmp(word, "}") == 0);
    }
    return block;
}

void say(const char *text) {
    char line[256];
    char *end = stpcpy(stpcpy(line, text), "\n");
    REQUIRE(write(STDOUT_FILENO, line, end - line) == end - line);
}

void say_number(const char *name, long value) {
    char line[128];
    snprintf(line, sizeof line, "%s %ld", name, value);
    say(line);
}

void pause_for(long milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

void spin(long milliseconds) {
    FOR_CPU_MILLISECONDS (milliseconds)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

static const struct step *find_step(const char *name) {
    const struct step *lists[] = {life_steps,   signal_steps, fault_steps,
                                  stress_steps, stack_steps,  NULL};
    for (const struct step **list = lists; *list; list++)
        for (const struct step *step = *list; step->name; step++)
            if (strcmp(step->name, name) == 0)
                return step;
    require(false, name);
    abort();
}

void run_steps(char **words) {
    char **outer = script;
    for (script = words; *script && strcmp(*script, "}") != 0;)
        find_step(take_word())->run();
    script = outer;
}

int main(int argc, char **argv) {
    (void)argc;
    run_steps(argv + 1);
    return 0;
}
