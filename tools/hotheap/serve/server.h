// The HTTP server in front of one process's control socket.
#pragma once

#include "symbol/symbolizer.h"

// The strings must outlive the server.
struct server_options {
    const char *address; // HOST:PORT, :PORT or PORT; the last two mean loopback
    const char *token;   // or NULL
    char **host_names;   // more names for this server; may be NULL
    const char *output_directory;
    struct symbol_options symbols;
    char **perf_maps, **jit_maps; // may be NULL
};

// Binds the address, so that a mistake shows before anything is started.
struct server *server_new(const struct server_options *options, GError **error);

// Answers on threads of its own from now on.
bool server_start(struct server *server, pid_t pid, GError **error);

// "http://127.0.0.1:6060", with the port that the kernel chose for 0.
const char *server_url(const struct server *server);

// Ends the requests that are under way.
void server_free(struct server *server);
typedef struct server Server;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)
