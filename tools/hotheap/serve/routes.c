#include "serve/routes.h"

#include "analyze/measure.h"
#include "format/address_space.h"
#include "format/export.h"
#include "format/jit_map_files.h"
#include "format/load.h"
#include "serve/save.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <poll.h>

#define TEXT "text/plain; charset=utf-8"
#define BINARY "application/octet-stream"

// A scraper's timed requests follow each other closely, and may overlap a little.
enum { DEFAULT_SECONDS = 30, MAX_SECONDS = 600, QUEUE_TRIES = 100, QUEUE_PAUSE_MILLISECONDS = 20 };
// CPU samples bring new stacks for ever, so the catalog is given up at this size.
enum { MAX_KEPT_NODES = 1 << 20 };

struct routes {
    pid_t pid;
    struct control *control;
    const struct server_options *options;

    GMutex lock; // for files and for the rest. One catalog serves all, so a name is found once.
    struct catalog *catalog;
    struct symbolizer *symbolizer;
};

struct call {
    struct routes *routes;
    const struct http_request *request;
    bool go_style;  // under /debug
    double seconds; // 0 if not given
    const char *type;
};

struct routes *routes_new(pid_t pid, const struct server_options *options) {
    struct routes *routes = g_new0(struct routes, 1);
    routes->pid = pid;
    routes->control = control_new(pid);
    routes->options = options;
    routes->catalog = catalog_new();
    struct symbol_options symbols = options->symbols;
    control_symbol_options(routes->control, &symbols);
    routes->symbolizer = symbolizer_new(&symbols);
    return routes;
}

void routes_free(struct routes *routes) {
    symbolizer_free(routes->symbolizer);
    catalog_unref(routes->catalog);
    control_free(routes->control);
    g_free(routes);
}

struct http_answer http_text(unsigned status, const char *format, ...) {
    GString *text = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    return (struct http_answer){status, TEXT,
                                g_string_free_to_bytes(g_string_append_c(text, '\n'))};
}

static GBytes *line_of(const char *text) {
    return text ? http_text(MHD_HTTP_OK, "%s", text).body : NULL;
}

// False if the client has gone in the meantime.
static bool wait_for(const struct call *call, double seconds, GError **error) {
    struct pollfd client = {call->request->socket, POLLRDHUP, 0};
    if (TEMP_FAILURE_RETRY(poll(&client, 1, (int)(seconds * 1000))) == 0)
        return true;
    g_set_error(error, CONTROL_ERROR, CONTROL_UNREACHABLE, "the request was given up");
    return false;
}

// Both are heap dumps of one run. The result is no dump, so it shares samples with none.
static void subtract(struct profile *profile, const struct profile *earlier) {
    for (uint32_t i = 0; i < profile->column_count; i++) {
        struct column *column = profile->columns[i];
        if (column->auxiliary)
            continue;
        g_autoptr(Measure) change = measure_new(profile, earlier, column->name, false, NULL);
        column->length = 0;
        for (uint32_t sample = 0; sample < change->length; sample++)
            column_add(column, sample, change->samples[sample].value,
                       change->samples[sample].variance);
    }
    g_array_set_size(profile->cohorts, 0);
    profile->info.run = NULL;
    profile->info.generation = 0;
    profile->info.start_ns = earlier->info.time_ns;
}

// With the lock held. The maps of generated code grow, so they are read each time.
static bool find_names(struct routes *routes, struct profile *profile, GError **error) {
    g_autoptr(JitMap) map =
        jit_map_load(routes->options->perf_maps, routes->options->jit_maps, error);
    if (!map)
        return false;
    jit_map_apply(map, profile);
    return symbolizer_resolve(routes->symbolizer, profile, error);
}

// `bytes`, less `earlier` if that is given, as profile.proto with names.
static GBytes *to_proto(struct call *call, GBytes *bytes, GBytes *earlier, const char *column,
                        GError **error) {
    struct routes *routes = call->routes;
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&routes->lock);
    if (routes->catalog->node_count + routes->catalog->sample_count > MAX_KEPT_NODES) {
        catalog_unref(routes->catalog);
        routes->catalog = catalog_new();
    }
    g_autoptr(Profile) profile = profile_new(routes->catalog);
    g_autoptr(Profile) base = profile_new(routes->catalog);
    if (!load_bytes(profile, "the answer", bytes, error) ||
        (earlier && !load_bytes(base, "the answer", earlier, error)) ||
        !find_names(routes, profile, error))
        return NULL;
    if (earlier && base->info.run != profile->info.run) {
        g_set_error(error, CONTROL_ERROR, CONTROL_REFUSED, "the heap profiler was restarted");
        return NULL;
    }
    if (earlier)
        subtract(profile, base);
    profile->default_column = profile_find_column(profile, column) ?: profile->default_column;
    call->type = BINARY;
    return export_pprof(profile);
}

static GBytes *heap_of(struct call *call, const char *column, GError **error) {
    struct control *control = call->routes->control;
    bool as_text = !call->go_style || g_strcmp0(call->request->debug ?: "0", "0") != 0;
    g_autoptr(GBytes) first = control_call(control, "heap", NULL, error);
    if (!first || as_text)
        return g_steal_pointer(&first);
    if (call->seconds == 0)
        return to_proto(call, first, NULL, column, error);
    g_autoptr(GBytes) second =
        wait_for(call, call->seconds, error) ? control_call(control, "heap", NULL, error) : NULL;
    return second ? to_proto(call, second, first, column, error) : NULL;
}

static GBytes *heap(struct call *call, GError **error) {
    return heap_of(call, COLUMN_INUSE_SPACE, error);
}

static GBytes *allocs(struct call *call, GError **error) {
    return heap_of(call, COLUMN_ALLOC_SPACE, error);
}

static GBytes *timed_cpu(struct call *call, GError **error) {
    double seconds = call->seconds > 0 ? call->seconds : DEFAULT_SECONDS;
    g_autoptr(GBytes) bytes = NULL;
    for (int try = 1; !bytes; try++) {
        bytes = control_sample_cpu(call->routes->control, seconds, call->request->socket, error);
        if (!bytes && (try == QUEUE_TRIES || (*error)->code != CONTROL_REFUSED))
            return NULL;
        g_clear_error(error);
        if (!bytes && !wait_for(call, QUEUE_PAUSE_MILLISECONDS / 1000.0, error))
            return NULL;
    }
    call->type = BINARY;
    return call->go_style ? to_proto(call, bytes, NULL, COLUMN_CPU, error)
                          : g_steal_pointer(&bytes);
}

static GBytes *cpu_on(struct call *call, GError **error) {
    struct routes *routes = call->routes;
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&routes->lock);
    return save_begin_cpu(routes->control, routes->options->output_directory, error);
}

static GBytes *cpu_off(struct call *call, GError **error) {
    struct routes *routes = call->routes;
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&routes->lock);
    g_autofree char *path = save_cpu(routes->control, routes->options->output_directory, error);
    return line_of(path);
}

static GBytes *command_line(struct call *call, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", call->routes->pid);
    char *text;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    // Go's form has NULs between the words, and gperftools' has one word on each line.
    for (size_t i = 0; i < size && !call->go_style; i++)
        if (!text[i])
            text[i] = '\n';
    return g_bytes_new_take(text, size - (call->go_style && size > 0 && !text[size - 1]));
}

// Perl pprof takes a chain of inlined calls from the outside in, and demangles for itself. Go's
// takes one name.
static void append_names(GString *text, const struct call *call, const struct catalog *catalog,
                         uint64_t address, uint32_t location) {
    const struct frame *frames = catalog_frames(catalog, location);
    uint32_t count = catalog->locations[location].frame_count;
    g_string_append_printf(text, "0x%" PRIx64 "\t", address);
    for (uint32_t i = count, last = call->go_style ? count - 1 : 0; i-- > last;) {
        size_t start = text->len;
        g_string_append(text, catalog->functions[frames[i].function].raw_name);
        g_strdelimit(text->str + start, "\r\n", ' ');
        g_string_append(text, i > last ? "--" : "\n");
    }
}

static GBytes *symbols(struct call *call, GError **error) {
    struct routes *routes = call->routes;
    if (!g_str_equal(call->request->method, MHD_HTTP_METHOD_POST))
        return line_of("num_symbols: 1");
    g_autoptr(GBytes) maps = control_call(routes->control, "maps", NULL, error);
    if (!maps)
        return NULL;
    g_autoptr(Profile) profile = profile_new(NULL);
    g_autoptr(AddressSpace) space = address_space_new(profile);
    for (struct span text = span_of_bytes(maps), line; span_take_line(&text, &line);)
        address_space_add_line(space, line);
    address_space_seal(space);

    struct question {
        uint64_t address;
        uint32_t node;
    } question;
    g_autoptr(GArray) questions = g_array_new(false, false, sizeof question);
    struct span body = span_of(call->request->body->str);
    for (; span_take_hex(&body, &question.address); span_take(&body, "+")) {
        address_space_push(space, question.address, NULL);
        question.node = address_space_end_stack(space);
        if (question.node != ROOT_NODE)
            g_array_append_val(questions, question);
    }
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&routes->lock);
    if (!find_names(routes, profile, error))
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < questions->len; i++) {
        question = g_array_index(questions, struct question, i);
        append_names(text, call, profile->catalog, question.address,
                     profile->catalog->nodes[question.node].location);
    }
    return g_string_free_to_bytes(text);
}

static GBytes *growth(struct call *call, GError **error) {
    return control_call(call->routes->control, "growth", NULL, error);
}

static GBytes *index_page(struct call *call, GError **error);

static const struct route {
    const char *path;
    GBytes *(*answer)(struct call *call, GError **error);
    bool harmless; // so HEAD may ask for it
    const char *summary;
} table[] = {
    {"/", index_page, true, NULL},
    {"/debug/pprof", index_page, true, NULL},
    {"/debug/pprof/", index_page, true, NULL},
    {"/prof-cpu-on", cpu_on, false, "Start the CPU profiler"},
    {"/prof-cpu-off", cpu_off, false, "Stop it, write a file and answer with its path"},
    {"/debug/pprof/profile", timed_cpu, false, "CPU for ?seconds=N, as profile.proto with names"},
    {"/debug/pprof/heap", heap, false, "The heap, likewise; with ?seconds=N, its change"},
    {"/debug/pprof/allocs", allocs, false, "The same, opening on allocated bytes"},
    {"/debug/pprof/symbol", symbols, true, NULL},
    {"/debug/pprof/cmdline", command_line, true, NULL},
    {"/pprof/profile", timed_cpu, false, "CPU for ?seconds=N, in gperftools' format"},
    {"/pprof/heap", heap, false, "The heap, in gperftools' format"},
    {"/pprof/growth", growth, false, "The stacks that raised the heap's size, likewise"},
    {"/pprof/symbol", symbols, true, "Names for the addresses that are posted"},
    {"/pprof/cmdline", command_line, true, "The command line"},
};

static GBytes *index_page(struct call *call, GError **error) {
    g_autoptr(GBytes) status = control_call(call->routes->control, "status", NULL, error);
    if (!status)
        return NULL;
    GString *text = g_string_new_len(g_bytes_get_data(status, NULL), g_bytes_get_size(status));
    g_string_append_c(text, '\n');
    for (const struct route *route = table; route < table + G_N_ELEMENTS(table); route++)
        if (route->summary)
            g_string_append_printf(text, "%-22s %s\n", route->path, route->summary);
    return g_string_free_to_bytes(text);
}

struct http_answer routes_answer(struct routes *routes, const struct http_request *request) {
    const struct route *route = table;
    while (!g_str_equal(route->path, request->path))
        if (++route == table + G_N_ELEMENTS(table))
            return http_text(MHD_HTTP_NOT_FOUND, "no such path; / lists them");
    if (!g_str_equal(request->method, MHD_HTTP_METHOD_GET) &&
        !g_str_equal(request->method, MHD_HTTP_METHOD_POST) &&
        !(g_str_equal(request->method, MHD_HTTP_METHOD_HEAD) && route->harmless))
        return http_text(MHD_HTTP_METHOD_NOT_ALLOWED, "use GET or POST");

    struct call call = {routes, request, g_str_has_prefix(request->path, "/debug/"), 0, TEXT};
    char *end;
    if (request->seconds) {
        call.seconds = g_ascii_strtod(request->seconds, &end);
        if (*end || !(call.seconds > 0 && call.seconds <= MAX_SECONDS))
            return http_text(MHD_HTTP_BAD_REQUEST, "seconds must be above 0 and at most %d",
                             MAX_SECONDS);
    }
    g_autoptr(GError) error = NULL;
    GBytes *body = route->answer(&call, &error);
    if (body)
        return (struct http_answer){MHD_HTTP_OK, call.type, body};
    unsigned status = error->domain != CONTROL_ERROR   ? MHD_HTTP_INTERNAL_SERVER_ERROR
                      : error->code == CONTROL_REFUSED ? MHD_HTTP_CONFLICT
                                                       : MHD_HTTP_SERVICE_UNAVAILABLE;
    return http_text(status, "%s", error->message);
}
