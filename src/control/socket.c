#include "control/socket.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "control/requests.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define MAX_CLIENTS 8
#define IDLE_LIMIT (10 * HH_SECOND)
#define SAMPLING_LIMIT (3600 * HH_SECOND)
#define RETRY_DELAY (100 * HH_MILLISECOND)
// What a user namespace shows for every user that it has no number for.
#define OVERFLOW_USER 65534

enum stage { UNUSED, ASKING, SAMPLING, RECEIVING };

struct client {
    enum stage stage;
    int descriptor;
    uint64_t deadline;
    char request[32];
    size_t done; // bytes read of the request, or sent of the reply
    struct hh_reply reply;
};

static int listener;
static struct client clients[MAX_CLIENTS];

// An abstract name leaves nothing behind and needs no directory. With a random part, nobody can
// take it first, and containers that share a network do not collide.
int hh_socket_open(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = hh_format(address.sun_path + 1, sizeof address.sun_path - 1, "hotheap/%d/%lx",
                              getpid(), hh_random_seed());
    listener = (int)HH_SYSCALL(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (listener < 0)
        return listener;
    long error = HH_SYSCALL(SYS_bind, listener, &address,
                            offsetof(struct sockaddr_un, sun_path) + 1 + length);
    return (int)(error ? error : HH_SYSCALL(SYS_listen, listener, SOMAXCONN));
}

static bool every_user_has_a_number(void) {
    char map[64] = "";
    int descriptor = hh_open("/proc/self/uid_map", O_RDONLY, 0);
    HH_SYSCALL(SYS_read, descriptor, map, sizeof map - 1);
    hh_close(descriptor);
    return strstr(map, " 4294967295\n");
}

// A server that has taken a user's identity only for a while does not belong to that user.
static bool is_permitted(int descriptor) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    uid_t real, effective, saved;
    if (HH_SYSCALL(SYS_getsockopt, descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        getresuid(&real, &effective, &saved) != 0)
        return false;
    return peer.uid == 0 || (peer.uid == real && peer.uid == effective && peer.uid == saved &&
                             (peer.uid != OVERFLOW_USER || every_user_has_a_number()));
}

static void free_reply(struct client *client) {
    struct hh_bytes body = client->reply.body;
    client->reply.body = (struct hh_bytes){0}; // first, since another thread may fork
    hh_bytes_free(body);
}

static void drop(struct client *client) {
    if (client->stage == SAMPLING)
        hh_request_end_sampling(NULL);
    free_reply(client);
    hh_close(client->descriptor);
    client->stage = UNUSED;
}

static void enter_stage(struct client *client, enum stage stage) {
    client->stage = stage;
    client->done = 0;
    client->deadline =
        hh_clock(CLOCK_MONOTONIC) + (stage == SAMPLING ? SAMPLING_LIMIT : IDLE_LIMIT);
}

// When all places are taken, the client that has stalled for longest loses its own.
static struct client *free_place(void) {
    struct client *oldest = clients;
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
        if (client->stage == UNUSED)
            return client;
        if (client->deadline < oldest->deadline)
            oldest = client;
    }
    drop(oldest);
    return oldest;
}

static void accept_client(void) {
    static const char refusal[] = "error only the process's owner and root may control it\n";
    int descriptor = (int)HH_SYSCALL(SYS_accept4, listener, NULL, NULL, SOCK_NONBLOCK);
    if (descriptor < 0) {
        // Out of descriptors or memory, the listener stays ready.
        struct timespec delay = hh_timespec(descriptor == -EAGAIN ? 0 : RETRY_DELAY);
        HH_SYSCALL(SYS_nanosleep, &delay);
    } else if (is_permitted(descriptor)) {
        struct client *client = free_place();
        client->descriptor = descriptor;
        enter_stage(client, ASKING);
    } else {
        HH_SYSCALL(SYS_sendto, descriptor, refusal, sizeof refusal - 1, MSG_NOSIGNAL);
        hh_close(descriptor);
    }
}

// Also takes the descriptor that may come along; the kernel closes any further ones.
static long receive(struct client *client, int *file) {
    _Alignas(struct cmsghdr) char room[CMSG_LEN(sizeof *file)];
    struct iovec rest = {client->request + client->done, sizeof client->request - client->done};
    struct msghdr message = {
        .msg_iov = &rest, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof room};
    long count = HH_SYSCALL(SYS_recvmsg, client->descriptor, &message, MSG_CMSG_CLOEXEC);
    struct cmsghdr *sent = count > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    *file = -1;
    if (sent && sent->cmsg_type == SCM_RIGHTS && sent->cmsg_len == sizeof room)
        memcpy(file, CMSG_DATA(sent), sizeof *file);
    return count;
}

static void read_request(struct client *client) {
    int file;
    long count = receive(client, &file);
    if (count <= 0) {
        drop(client);
        return;
    }
    client->done += count;
    char *end = memchr(client->request, '\n', client->done);
    if (end) {
        *end = '\0';
        bool answered = hh_request_run(client->request, file, &client->reply);
        enter_stage(client, answered ? RECEIVING : SAMPLING);
        return;
    }
    hh_close(file);
    if (client->done == sizeof client->request)
        drop(client);
}

static void send_reply(struct client *client) {
    const struct hh_reply *reply = &client->reply;
    bool in_head = client->done < reply->head_size;
    size_t total = reply->head_size + reply->body.size;
    long count = HH_SYSCALL(SYS_sendto, client->descriptor,
                            in_head ? reply->head + client->done
                                    : reply->body.start + (client->done - reply->head_size),
                            (in_head ? reply->head_size : total) - client->done, MSG_NOSIGNAL);
    if (count == -EAGAIN)
        return;
    client->deadline = hh_clock(CLOCK_MONOTONIC) + IDLE_LIMIT;
    if (count < 0 || (client->done += count) == total)
        drop(client);
}

static void serve(struct client *client, short events) {
    if (!events) {
        if (client->stage != UNUSED && hh_clock(CLOCK_MONOTONIC) > client->deadline)
            drop(client);
    } else if (client->stage == ASKING) {
        read_request(client);
    } else if (client->stage == RECEIVING) {
        send_reply(client);
    } else if (events & POLLHUP) {
        drop(client);
    } else {
        hh_request_end_sampling(&client->reply);
        enter_stage(client, RECEIVING);
    }
}

void hh_socket_serve(uint64_t patience) {
    struct pollfd polls[MAX_CLIENTS + 1];
    for (int i = 0; i < MAX_CLIENTS; i++)
        polls[i] = (struct pollfd){clients[i].stage == UNUSED ? -1 : clients[i].descriptor,
                                   clients[i].stage == RECEIVING ? POLLOUT : POLLIN, 0};
    polls[MAX_CLIENTS] = (struct pollfd){listener, POLLIN, 0};
    struct timespec timeout = hh_timespec(patience);
    // It fails for good if the program has lowered its limit on descriptors below our count.
    long ready = HH_SYSCALL(SYS_ppoll, polls, HH_COUNT(polls), &timeout);
    if (ready < 0 && ready != -EINTR)
        HH_SYSCALL(SYS_nanosleep, &timeout);
    for (int i = 0; i < MAX_CLIENTS; i++)
        serve(&clients[i], polls[i].revents);
    if (polls[MAX_CLIENTS].revents)
        accept_client();
}

void hh_socket_forget(void) {
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
        if (client->stage != UNUSED)
            free_reply(client);
        client->stage = UNUSED;
    }
}
