// A program that does what its command line says, one step after another.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct step {
    const char *name;
    void (*run)(void);
};

// Each list ends with an empty step.
extern const struct step life_steps[], signal_steps[], fault_steps[], stress_steps[], stack_steps[];

// The words that this thread has yet to read.
extern __thread char **script;

const char *take_word(void);
long take_number(void);
// The words up to the matching "}", which follow a "{".
char **take_block(void);
void run_steps(char **words);

// Ends the program with status 99 unless the condition holds.
#define REQUIRE(condition) require(condition, #condition)
void require(bool holds, const char *text);

// Unbuffered, and safe in a handler.
void say(const char *text);
void say_number(const char *name, long value);
void pause_for(long milliseconds);
void spin(long milliseconds);
// Memory with an unreadable page below it.
char *guarded_stack(size_t size);

// Runs a block from a function that has neither unwind data nor a frame pointer.
void bare_step(void);

// From a library whose constructor runs before that of a preloaded one.
void neighbour_allocate(void);
void neighbour_keep_until_exit(void);
