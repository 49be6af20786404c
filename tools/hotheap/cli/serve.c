#include "cli/input.h"
#include "cli/listen.h"
#include "format/load.h"
#include "serve/control.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

static int run_serve(char **arguments, GError **error) {
    pid_t pid;
    if (!control_parse_pid(arguments[0], &pid, error))
        return EXIT_USAGE;
    const char *binary = arguments[1];
    if ((binary && (arguments[2] || !load_is_binary(binary))) || !listen_address)
        return command_usage_error(
            error, "give a PID, at most one BINARY, and an address, as in --listen 6060");
    g_autoptr(Server) server = listen_bind(binary, error);
    struct pollfd process = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
    g_autoptr(Control) control = control_new(pid);
    g_autoptr(GBytes) status = server ? control_call(control, "status", NULL, error) : NULL;
    if (!status || !listen_start(server, pid, error))
        return EXIT_FAILURE;
    TEMP_FAILURE_RETRY(poll(&process, 1, -1));
    command_warn("process %d has ended", pid);
    return EXIT_SUCCESS;
}

const Command serve_command = {
    .name = "serve",
    .arguments = "PID [BINARY]",
    .summary = "Serve the profiles of a running process over HTTP",
    .description =
        "The process must run with HOTHEAP_CONTROL=1. Both pprofs, Pyroscope, Parca and\n"
        "hotheap's own reports can read from the server. Local clients of the same user\n"
        "or root are admitted; others need the token. It ends with the process.\n",
    .examples = "hotheap serve 4242 --listen 6060\n"
                "hotheap serve 4242 --listen 0.0.0.0:6060 --token-file /etc/hotheap.token\n",
    .options = OPTION_GROUPS(&listen_options, &symbol_options),
    .run = run_serve,
};
