// A profile's names and amounts as JSON values.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <math.h>

static inline json_t *json_text(const char *bytes) {
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

static inline json_t *json_whole(double value) {
    return fabs(value) < 9e18 ? json_integer(llround(value)) : json_real(value);
}
