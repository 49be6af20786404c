// What a page holds besides its tree and values, as JSON. page/data/payload.js has the types.
#pragma once

#include "analyze/leaks.h"
#include "analyze/listing.h"
#include "view/web/names.h"
#include "view/web/recording.h"
#include "view/web/shape.h"

json_t *facts_dumps(const struct recording *recording);
json_t *facts_about(const struct profile_info *info);
json_t *facts_tags(const struct shape *shape);
json_t *facts_leaks(const struct leaks *leaks, const struct tree *tree, struct names *names);

// The recording's notes, and one on the detail that the shape lacks.
json_t *facts_notes(const struct recording *recording, const struct shape *shape);

// From the interned name of each function whose source is found to its excerpts, as JSON.
GHashTable *facts_read_sources(const struct recording *recording,
                               const struct listing_context *context);

// The excerpts, or null, for each function that has been named.
json_t *facts_sources(GHashTable *sources, const struct names *names);
