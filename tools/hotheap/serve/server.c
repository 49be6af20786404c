#include "serve/server.h"

#include "model/late.h"
#include "serve/guard.h"
#include "serve/routes.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <sys/resource.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"
#define HTTP_SONAME "libmicrohttpd.so.12"

enum { MAX_CONNECTIONS = 64, MAX_FROM_ONE_ADDRESS = 32, IDLE_SECONDS = 10, MAX_BODY = 4 << 20 };
// On a full machine the profiled program goes first, and an answer still gets a tenth of a core.
enum { NICER_BY = 10 };

struct server {
    struct server_options options;
    int listener;
    char *url;
    struct guard guard;
    struct routes *routes;
    struct MHD_Daemon *daemon;
};

static void *http;

static int bind_first(const struct addrinfo *found) {
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, found->ai_addr, found->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    close(listener); // leaves errno alone
    return -1;
}

static bool open_listener(struct server *server, const char *host, const char *port,
                          GError **error) {
    struct addrinfo *found;
    int failure = getaddrinfo(g_str_equal(host, "localhost") ? LOOPBACK : host, port,
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (!failure) {
        server->listener = bind_first(found);
        freeaddrinfo(found);
    }
    if (server->listener < 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot listen on %s: %s",
                    server->options.address, failure ? gai_strerror(failure) : g_strerror(errno));
        return false;
    }
    struct sockaddr_storage bound;
    char chosen[NI_MAXSERV] = "";
    getsockname(server->listener, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    getnameinfo((struct sockaddr *)&bound, sizeof bound, NULL, 0, chosen, sizeof chosen,
                NI_NUMERICSERV);
    server->url =
        g_strdup_printf(strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, chosen);
    return true;
}

struct server *server_new(const struct server_options *options, GError **error) {
    const char *address = options->address;
    g_autofree char *whole = g_strconcat(strchr(address, ':') ? "" : ":", address, NULL);
    g_autofree char *named_host = NULL;
    g_autofree char *port = NULL;
    guard_split_address(whole, &named_host, &port);
    if (!g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, NULL, NULL)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--listen takes PORT, HOST:PORT or [IPV6]:PORT, not '%s'", address);
        return NULL;
    }
    const char *host = *named_host ? named_host : LOOPBACK;
    http = late_load(HTTP_SONAME);
    if (!http) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot serve: %s", dlerror());
        return NULL;
    }

    g_autoptr(Server) server = g_new0(struct server, 1);
    server->options = *options;
    server->listener = -1;
    server->guard = (struct guard){options->token, g_ptr_array_new_with_free_func(g_free)};
    const char *names[] = {"localhost", LOOPBACK, "::1", g_get_host_name(), host};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_ptr_array_add(server->guard.names, g_strdup(names[i]));
    for (char **name = options->host_names; name && *name; name++)
        g_ptr_array_add(server->guard.names, g_strdup(*name));
    return open_listener(server, host, port, error) ? g_steal_pointer(&server) : NULL;
}

static enum MHD_Result reply(struct MHD_Connection *connection, struct http_answer answer) {
    typeof(MHD_add_response_header) *add_header = LATE(http, MHD_add_response_header);
    size_t size;
    const void *data = g_bytes_get_data(answer.body, &size);
    struct MHD_Response *response =
        LATE(http, MHD_create_response_from_buffer_with_free_callback_cls)(
            size, (void *)data, (MHD_ContentReaderFreeCallback)g_bytes_unref, answer.body);
    add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.type);
    add_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    add_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    if (answer.status == MHD_HTTP_UNAUTHORIZED)
        add_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (answer.status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add_header(response, MHD_HTTP_HEADER_ALLOW, "GET, POST");
    enum MHD_Result result = LATE(http, MHD_queue_response)(connection, answer.status, response);
    LATE(http, MHD_destroy_response)(response);
    return result;
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    return LATE(http, MHD_lookup_connection_value)(connection, MHD_HEADER_KIND, name);
}

static int socket_of(struct MHD_Connection *connection) {
    return LATE(http, MHD_get_connection_info)(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

// Decides on the headers alone, so that no body is read from a client who will be refused.
static enum MHD_Result admit(const struct server *server, struct MHD_Connection *connection,
                             void **body) {
    struct visitor visitor = {
        .socket = socket_of(connection),
        .host = header(connection, "Host"),
        .authorization = header(connection, "Authorization"),
        .origin = header(connection, "Origin"),
        .referer = header(connection, "Referer"),
        .fetch_site = header(connection, "Sec-Fetch-Site"),
        .user_agent = header(connection, "User-Agent"),
        .forwarded = header(connection, "Forwarded") || header(connection, "X-Forwarded-For") ||
                     header(connection, "X-Real-IP") || header(connection, "Via"),
    };
    const char *reason;
    unsigned status = guard_check(&server->guard, &visitor, &reason);
    if (status)
        return reply(connection, http_text(status, "%s", reason));
    if (g_ascii_strtoull(header(connection, "Content-Length") ?: "0", NULL, 10) > MAX_BODY)
        return reply(connection, http_text(MHD_HTTP_CONTENT_TOO_LARGE,
                                           "a body may have %d MiB at most", MAX_BODY >> 20));
    *body = g_string_new(NULL);
    return MHD_YES;
}

// Called with the headers, with each piece of the body, and at the end. No answer can be queued in
// the middle, so a chunked body that grows too large loses its connection.
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *piece, size_t *piece_size, void **state) {
    struct server *server = context;
    GString *body = *state;
    if (!body)
        return admit(server, connection, state);
    if (*piece_size > 0) {
        g_string_append_len(body, piece, (gssize)*piece_size);
        *piece_size = 0;
        return body->len <= MAX_BODY ? MHD_YES : MHD_NO;
    }
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + NICER_BY);
    struct http_request request = {
        .method = method,
        .path = path,
        .seconds =
            LATE(http, MHD_lookup_connection_value)(connection, MHD_GET_ARGUMENT_KIND, "seconds"),
        .debug =
            LATE(http, MHD_lookup_connection_value)(connection, MHD_GET_ARGUMENT_KIND, "debug"),
        .body = body,
        .socket = socket_of(connection),
    };
    return reply(connection, routes_answer(server->routes, &request));
}

static void forget_body(void *context G_GNUC_UNUSED,
                        struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                        enum MHD_RequestTerminationCode code G_GNUC_UNUSED) {
    if (*state)
        g_string_free(g_steal_pointer(state), true);
}

bool server_start(struct server *server, pid_t pid, GError **error) {
    server->routes = routes_new(pid, &server->options);
    server->daemon = LATE(http, MHD_start_daemon)(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        handle, server, MHD_OPTION_LISTEN_SOCKET, server->listener, MHD_OPTION_CONNECTION_LIMIT,
        MAX_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_FROM_ONE_ADDRESS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, forget_body, NULL,
        MHD_OPTION_END);
    server->listener = -1; // the daemon closes it
    if (!server->daemon)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot start the HTTP server");
    return server->daemon;
}

const char *server_url(const struct server *server) {
    return server->url;
}

void server_free(struct server *server) {
    if (server->daemon)
        LATE(http, MHD_stop_daemon)(server->daemon);
    g_clear_pointer(&server->routes, routes_free);
    if (server->listener >= 0)
        close(server->listener);
    g_ptr_array_unref(server->guard.names);
    g_free(server->url);
    g_free(server);
}
