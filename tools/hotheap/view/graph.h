// The call graph as a picture.
#pragma once

#include "analyze/callgraph.h"

// The graph in Graphviz's language. `title` names the profile.
GString *graph_dot(const struct weights *weights, const struct callgraph_limits *limits,
                   const char *title);

// Whether graph_render knows a format: dot, svg, pdf, png, gif, ps or jpg.
bool graph_has_format(const char *format);

// Lays the graph out with Graphviz's dot program, which the format "dot" does not need.
GBytes *graph_render(const GString *dot, const char *format, GError **error);
