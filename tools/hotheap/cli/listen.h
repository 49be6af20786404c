// What serve and `run --listen` share.
#pragma once

#include "cli/command.h"
#include "serve/server.h"

extern const OptionGroup listen_options; // --listen, --output-dir, --token-file, --allow-host

// The value of --listen, or NULL.
extern char *listen_address;

// A server as the options describe it, bound but not yet answering. `binary` may be NULL.
struct server *listen_bind(const char *binary, GError **error);

// Starts it, and says where.
bool listen_start(struct server *server, pid_t pid, GError **error);
