// Profiles that are given as a URL.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Holds the bearer token to send.
#define TOKEN_VARIABLE "HOTHEAP_TOKEN"

bool download_is_url(const char *argument);

// The URL without its user and password, for messages and reports. To be freed.
char *download_shown_url(const char *url);

// Without a path, the URL stands for a CPU profile, as it does for both pprofs.
GBytes *download(const char *url, GError **error);
