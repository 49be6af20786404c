// gzip and zstd, told apart by content.
#pragma once

#include <glib.h>

// A new reference to the content, which is `bytes` itself if that is not compressed.
GBytes *decompress(GBytes *bytes, GError **error);
