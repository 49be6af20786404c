// Typing a search on the bottom row.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Starts closed, with an empty text.
struct prompt {
    GString *text;
    bool open;
};

// Returns whether the key was the prompt's: `/` opens it, Enter closes it and Escape empties it.
bool prompt_key(struct prompt *prompt, int key);

// Draws the prompt while it is open, and `hints` otherwise.
void prompt_draw(const struct prompt *prompt, const char *hints);

// Whether `text` holds what was typed, in any letter case.
bool prompt_matches(const struct prompt *prompt, const char *text);
