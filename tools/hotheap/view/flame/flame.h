// Flame graphs. A box is as wide as its value or, for a change, as all that moved beneath it.
#pragma once

#include "analyze/outline.h"

// An SVG that needs nothing else to be drawn, zoomed or searched. `title` names the profile.
GString *flame_svg(const struct weights *weights, bool bottom_up, const char *title);

// The same boxes for graph_render to turn into other formats.
GString *flame_dot(const struct weights *weights, bool bottom_up, const char *title);
