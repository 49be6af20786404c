// A small server to try hotheap on: leaky-server [SECONDS]
//
// It serves pages to a client thread of its own. It has a leak, a cache that only looks like one,
// and a hot spot.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 256, PAGE_BYTES = 8192, USERS = 64, REQUESTS_PER_LOGIN = 4, LINE_BYTES = 64 };

// Keeps the steps of so small a program apart, as they would be in a real one.
#define STEP static __attribute__((noinline))

struct request {
    unsigned user, page;
};

struct session {
    unsigned requests;
    char preferences[16384];
};

static struct session *sessions[USERS];
static char *page_cache[PAGES];

static void *checked(void *block) {
    if (!block)
        abort();
    return block;
}

STEP struct request *parse_request(const char *line) {
    struct request *request = checked(calloc(1, sizeof *request));
    sscanf(line, "GET /%u user=%u", &request->page, &request->user);
    return request;
}

// The leak: the user's earlier session is never freed.
STEP void open_session(unsigned user) {
    sessions[user] = checked(calloc(1, sizeof *sessions[user]));
}

STEP void authenticate(unsigned user) {
    if (!sessions[user] || sessions[user]->requests == REQUESTS_PER_LOGIN)
        open_session(user);
    sessions[user]->requests++;
}

// Not a leak: it stops growing once every page is cached.
STEP const char *load_page(unsigned page) {
    if (!page_cache[page])
        page_cache[page] = memset(checked(malloc(PAGE_BYTES)), 'a' + page % 26, PAGE_BYTES);
    return page_cache[page];
}

// The hot spot: CRC-32, a bit at a time.
STEP uint32_t checksum(const char *text) {
    uint32_t sum = ~0U;
    for (size_t i = 0; i < PAGE_BYTES; i++) {
        sum ^= (unsigned char)text[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
    }
    return ~sum;
}

STEP void handle_request(int connection, const char *line) {
    struct request *request = parse_request(line);
    authenticate(request->user % USERS);
    dprintf(connection, "200 etag=%08x\n", checksum(load_page(request->page % PAGES)));
    free(request);
}

STEP unsigned serve(int connection) {
    unsigned served = 0;
    for (char line[LINE_BYTES] = ""; read(connection, line, sizeof line - 1) > 0; served++)
        handle_request(connection, line);
    return served;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

struct client {
    int connection;
    double end;
};

static void *send_requests(void *argument) {
    const struct client *client = argument;
    char reply[LINE_BYTES];
    unsigned seed = 1;
    do
        dprintf(client->connection, "GET /%d user=%d\n", rand_r(&seed), rand_r(&seed));
    while (read(client->connection, reply, sizeof reply) > 0 && now() < client->end);
    close(client->connection);
    return NULL;
}

int main(int argc, char **argv) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) {
        perror("socketpair");
        return 1;
    }
    struct client client = {ends[1], now() + (argc > 1 ? strtod(argv[1], NULL) : 2)};
    pthread_t thread;
    if (pthread_create(&thread, NULL, send_requests, &client) != 0)
        return 1;
    printf("served %u requests\n", serve(ends[0]));
    return pthread_join(thread, NULL);
}
