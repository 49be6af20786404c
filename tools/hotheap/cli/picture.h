// What the commands that draw share: the file, its format and the title.
#pragma once

#include "cli/input.h"

extern const OptionGroup picture_options; // -o, --format

// The format that the options ask for, in lower case and interned; `usual` if they name none.
const char *picture_format(const char *usual, GError **error);

// Names the input's files. Free it with g_free.
char *picture_title(const struct input *input);

// Writes the picture where the options say, and returns the exit status. NULL is a failure.
int picture_write(GBytes *picture, GError **error);
