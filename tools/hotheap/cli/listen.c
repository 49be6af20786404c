#include "cli/listen.h"

#include "cli/input.h"
#include "format/download.h"
#include "model/intern.h"

char *listen_address;
static char *output_directory, *token_file, **host_names;

const OptionGroup listen_options = {
    "Serving",
    (const GOptionEntry[]){
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &listen_address,
         "Serve profiles over HTTP; a PORT alone is on loopback", "HOST:PORT"},
        {"output-dir", 0, 0, G_OPTION_ARG_FILENAME, &output_directory,
         "Where /prof-cpu-on and -off write HOSTNAME/PROGRAM.prof (.)", "DIR"},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &token_file,
         "Admit other users and machines that send this bearer token", "FILE"},
        {"allow-host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &host_names,
         "Another name by which clients call this machine", "NAME"},
        G_OPTION_ENTRY_NULL,
    },
};

// The program that we run has no business with the token, so it leaves the environment.
static bool read_token(const char **token, GError **error) {
    g_autofree char *text = token_file ? NULL : g_strdup(g_getenv(TOKEN_VARIABLE));
    g_unsetenv(TOKEN_VARIABLE);
    if (token_file && !g_file_get_contents(token_file, &text, NULL, error))
        return false;
    char *word = text ? g_strstrip(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0)) : "";
    bool printable = true;
    for (const char *at = word; *at; at++)
        printable &= g_ascii_isgraph(*at);
    if (!printable || (token_file && !*word)) {
        command_usage_error(error, "%s must hold the token as one word of ASCII",
                            token_file ?: TOKEN_VARIABLE);
        return false;
    }
    *token = *word ? intern(word) : NULL;
    return true;
}

struct server *listen_bind(const char *binary, GError **error) {
    struct server_options options = {
        .address = listen_address,
        .host_names = host_names,
        .output_directory = output_directory,
        .symbols = input_symbol_options(binary),
        .perf_maps = input_settings.perf_maps,
        .jit_maps = input_settings.jit_maps,
    };
    return read_token(&options.token, error) ? server_new(&options, error) : NULL;
}

bool listen_start(struct server *server, pid_t pid, GError **error) {
    bool started = server_start(server, pid, error);
    if (started)
        command_warn("serving process %d on %s", pid, server_url(server));
    return started;
}
