// What each HTTP path answers. Several threads may ask at once.
#pragma once

#include "serve/control.h"
#include "serve/server.h"

struct http_request {
    const char *method, *path;
    const char *seconds, *debug; // arguments of the query, or NULL
    const GString *body;
    int socket; // a timed request ends early when the client closes it
};

struct http_answer {
    unsigned status;
    const char *type;
    GBytes *body;
};

struct routes *routes_new(pid_t pid, const struct server_options *options);
void routes_free(struct routes *routes);

struct http_answer routes_answer(struct routes *routes, const struct http_request *request);

// One line of plain text.
struct http_answer http_text(unsigned status, const char *format, ...) G_GNUC_PRINTF(2, 3);
