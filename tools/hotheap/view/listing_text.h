// Annotated source and machine code as lines of text, for commands and the terminal browser.
#pragma once

#include "analyze/listing.h"
#include "view/text.h"

// All of these are safe to print, have no newline, and are to be freed.
char *listing_text_title(const struct measure *measure, const struct annotation *annotation);
char *listing_text_columns(const struct measure *measure);
char *listing_text_row(const struct measure *measure, const struct annotation *annotation,
                       const struct listing_row *row);

// Hot rows stand out, and what only explains recedes.
enum text_style listing_text_style(const struct measure *measure,
                                   const struct annotation *annotation,
                                   const struct listing_row *row);
