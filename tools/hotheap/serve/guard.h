// Decides who may use the HTTP server.
#pragma once

#include <glib.h>
#include <stdbool.h>

struct guard {
    const char *token; // NULL if there is none
    GPtrArray *names;  // by which clients may call this server, beside its addresses
};

// Headers are NULL where the request has none.
struct visitor {
    int socket;
    const char *host, *authorization, *origin, *referer, *fetch_site, *user_agent;
    bool forwarded; // a proxy says that it speaks for somebody else
};

// Returns 0 to admit a request, or else the HTTP status, with the reason.
unsigned guard_check(const struct guard *guard, const struct visitor *visitor, const char **reason);

// Splits HOST, HOST:PORT, [HOST] or [HOST]:PORT. Both parts are to be freed; a missing one is "".
void guard_split_address(const char *address, char **host, char **port);
