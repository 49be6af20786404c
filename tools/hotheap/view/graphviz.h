// Writes text in Graphviz's language. graph_render, in view/graph.h, runs its dot program.
#pragma once

#include <glib.h>

// Appends printable text inside a quoted label, where it stays text.
void graphviz_append_text(GString *dot, const char *text);

// The same for any name, inside a quoted tooltip.
void graphviz_append_tooltip(GString *dot, const char *name);
