#include "serve/control.h"

#include "format/load.h"
#include "format/span.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

// Connecting must not wait for a stranger who has taken a name and accepts nobody.
#define SOCKET_TYPE (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

// A process that has just started, or has just run exec, needs a moment to listen.
enum { CONNECT_TRIES = 50, CONNECT_PAUSE_MICROSECONDS = 20000, ANSWER_SECONDS = 60 };

struct control {
    pid_t pid;
    int patience;             // in seconds
    const char *_Atomic name; // of the socket that last answered; interned
};

struct control *control_new(pid_t pid) {
    struct control *control = g_new0(struct control, 1);
    control->pid = pid;
    control->patience = ANSWER_SECONDS;
    return control;
}

void control_set_patience(struct control *control, int seconds) {
    control->patience = seconds;
}

void control_free(struct control *control) {
    g_free(control);
}

bool control_parse_pid(const char *word, pid_t *pid, GError **error) {
    guint64 number;
    if (!word || !g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT, &number, NULL)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s%s", word ?: "give a PID",
                    word ? " is not a process number" : "");
        return false;
    }
    *pid = (pid_t)number;
    return true;
}

static const char *proc_path(const struct control *control, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", control->pid, name);
    return intern(path);
}

static bool differs_from_ours(const struct control *control, const char *namespace) {
    g_autofree char *own_path = g_build_filename("/proc/thread-self", namespace, NULL);
    struct stat own, other;
    return stat(own_path, &own) == 0 && stat(proc_path(control, namespace), &other) == 0 &&
           own.st_ino != other.st_ino;
}

// A socket sees the names of the network in which it was made. Only this thread goes there.
static void *make_socket_there(void *control) {
    int network = open(proc_path(control, "ns/net"), O_RDONLY | O_CLOEXEC);
    bool entered = setns(network, CLONE_NEWNET) == 0;
    close(network);
    return GINT_TO_POINTER(entered ? socket(AF_UNIX, SOCKET_TYPE, 0) : -1);
}

// Anybody can take any name, so what counts is whom the kernel says that we reached.
static int connect_to(struct control *control, const char *name) {
    int descriptor =
        differs_from_ours(control, "ns/net")
            ? GPOINTER_TO_INT(g_thread_join(g_thread_new("network", make_socket_there, control)))
            : socket(AF_UNIX, SOCKET_TYPE, 0);
    if (descriptor < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = control->patience},
               sizeof(struct timeval));
    struct ucred peer;
    if (connect(descriptor, (struct sockaddr *)&address, length) == 0 &&
        getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        peer.pid == control->pid && fcntl(descriptor, F_SETFL, 0) == 0) {
        control->name = intern(name);
        return descriptor;
    }
    close(descriptor);
    return -1;
}

// The value of a line of /proc/PID/status, to be freed; NULL if the process is gone.
static char *status_field(const struct control *control, const char *key) {
    g_autofree char *status = NULL;
    g_file_get_contents(proc_path(control, "status"), &status, NULL, NULL);
    const char *value = status ? strstr(status, key) : NULL;
    return value ? g_strndup(value + strlen(key), strcspn(value + strlen(key), "\n")) : NULL;
}

// The name holds the number by which the process knows itself, and then a random part.
static int search_for_socket(struct control *control) {
    g_autofree char *numbers = status_field(control, "\nNSpid:");
    g_autofree char *sockets = NULL;
    if (!numbers || !g_file_get_contents(proc_path(control, "net/unix"), &sockets, NULL, NULL))
        return -1;
    g_autofree char *prefix = g_strdup_printf(" @hotheap/%s/", strrchr(numbers, '\t') + 1);
    int descriptor = -1;
    for (const char *at = sockets; descriptor < 0 && (at = strstr(at, prefix)); at++) {
        g_autofree char *name = g_strndup(at + 2, strcspn(at + 2, "\n"));
        descriptor = connect_to(control, name);
    }
    return descriptor;
}

G_GNUC_PRINTF(4, 5)
static void fail(const struct control *control, GError **error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, CONTROL_ERROR, code, "process %d: %s", control->pid, message);
}

static void send_request(int descriptor, const char *request, int lent) {
    g_autofree char *line = g_strconcat(request, "\n", NULL);
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof lent)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){line, strlen(line)}, .msg_iovlen = 1};
    if (lent >= 0) {
        message.msg_control = room;
        message.msg_controllen = sizeof room;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){CMSG_LEN(sizeof lent), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &lent, sizeof lent);
    }
    sendmsg(descriptor, &message, MSG_NOSIGNAL);
}

// Connects and asks. The process may refuse before it has read, so a failure to send is left for
// the answer to explain.
static int ask(struct control *control, const char *request, int lent, GError **error) {
    const char *known = control->name;
    int descriptor = known ? connect_to(control, known) : -1;
    for (int try = 1; descriptor < 0 && (descriptor = search_for_socket(control)) < 0; try++) {
        g_autofree char *state = status_field(control, "\nState:\t");
        if (!state || (*state == 'Z' && try == CONNECT_TRIES)) {
            fail(control, error, CONTROL_UNREACHABLE, "it is not running");
            return -1;
        }
        if (try == CONNECT_TRIES) {
            fail(control, error, CONTROL_UNREACHABLE, "%s",
                 differs_from_ours(control, "ns/net") && geteuid() != 0
                     ? "it is in another network namespace, which only root can enter"
                     : "it has no control socket; start it with libhotheap and HOTHEAP_CONTROL=1");
            return -1;
        }
        g_usleep(CONNECT_PAUSE_MICROSECONDS);
    }
    send_request(descriptor, request, lent);
    return descriptor;
}

// Reads to the end and closes the socket.
static GBytes *receive(const struct control *control, int descriptor, char **file, GError **error) {
    GString *received = g_string_new(NULL);
    char block[1 << 16];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(descriptor, block, sizeof block))) > 0)
        g_string_append_len(received, block, count);
    bool timed_out = count < 0 && errno == EAGAIN;
    close(descriptor);

    g_autoptr(GBytes) whole = g_string_free_to_bytes(received);
    struct span body = span_of_bytes(whole), head = span_take_until(&body, '\n');
    uint64_t size;
    if (span_take(&head, "ok ") && span_take_decimal(&head, &size) && size == span_length(body))
        return g_bytes_new_from_bytes(whole, g_bytes_get_size(whole) - size, size);
    if (file && span_take(&head, "file ")) {
        *file = g_strndup(head.start, body.end - head.start - 1);
        return g_bytes_new(NULL, 0);
    }
    if (span_take(&head, "error "))
        fail(control, error, CONTROL_REFUSED, "%.*s", (int)span_length(head), head.start);
    else if (timed_out)
        fail(control, error, CONTROL_UNREACHABLE, "no answer in %d s; is it stopped?",
             control->patience);
    else
        fail(control, error, CONTROL_UNREACHABLE, "it ended or hung up before it had answered");
    return NULL;
}

GBytes *control_call(struct control *control, const char *request, char **file, GError **error) {
    int descriptor = ask(control, request, -1, error);
    return descriptor < 0 ? NULL : receive(control, descriptor, file, error);
}

GBytes *control_start_cpu(struct control *control, int file, GError **error) {
    int descriptor = ask(control, "cpu-on", file, error);
    return descriptor < 0 ? NULL : receive(control, descriptor, NULL, error);
}

// The process samples for as long as we keep our side open.
GBytes *control_sample_cpu(struct control *control, double seconds, int watched, GError **error) {
    int descriptor = ask(control, "cpu", -1, error);
    if (descriptor < 0)
        return NULL;
    struct pollfd polls[] = {{.fd = descriptor, .events = POLLIN}, {watched, POLLRDHUP, 0}};
    int64_t end = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    for (int64_t left; (left = end - g_get_monotonic_time()) > 0;)
        if (poll(polls, G_N_ELEMENTS(polls), (int)(left / 1000 + 1)) > 0)
            break;
    if (polls[1].revents) {
        close(descriptor);
        fail(control, error, CONTROL_UNREACHABLE, "the request was given up");
        return NULL;
    }
    shutdown(descriptor, SHUT_WR);
    return receive(control, descriptor, NULL, error);
}

struct profile *control_heap(struct control *control, struct catalog *catalog, GError **error) {
    g_autoptr(GBytes) bytes = control_call(control, "heap", NULL, error);
    g_autoptr(Profile) profile = profile_new(catalog);
    return bytes && load_bytes(profile, "the live heap", bytes, error) ? g_steal_pointer(&profile)
                                                                       : NULL;
}

void control_symbol_options(const struct control *control, struct symbol_options *options) {
    if (!options->binary && access(proc_path(control, "exe"), R_OK) == 0)
        options->binary = proc_path(control, "exe");
    if (!options->sysroot && differs_from_ours(control, "ns/mnt"))
        options->sysroot = proc_path(control, "root");
}
