#include "serve/guard.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <microhttpd.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { DIGEST_SIZE = 32, OVERFLOW_USER = 65534 };

// IPv4 addresses are held in their IPv6 form.
struct endpoint {
    struct in6_addr address;
    in_port_t port;
};

static struct in6_addr mapped(struct in_addr address) {
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), address.s_addr}};
}

static struct endpoint endpoint_of(int socket, bool of_peer) {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } name = {.six = {0}};
    (of_peer ? getpeername : getsockname)(socket, &name.any, &(socklen_t){sizeof name});
    if (name.any.sa_family == AF_INET)
        return (struct endpoint){mapped(name.four.sin_addr), name.four.sin_port};
    return (struct endpoint){name.six.sin6_addr, name.six.sin6_port};
}

// A user namespace shows one number for all users that it does not map, and we may have that too.
static bool is_own_user(uid_t user) {
    g_autofree char *map = NULL;
    return user == geteuid() &&
           (user != OVERFLOW_USER || (g_file_get_contents("/proc/self/uid_map", &map, NULL, NULL) &&
                                      strstr(map, " 4294967295\n")));
}

// Asks the kernel for the other end of the connection, which it has only if that is local.
static bool is_from_own_user_or_root(int connection) {
    struct endpoint peer = endpoint_of(connection, true), own = endpoint_of(connection, false);
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_INET6,
         .sdiag_protocol = IPPROTO_TCP,
         .id = {.idiag_sport = peer.port,
                .idiag_dport = own.port,
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    memcpy(question.body.id.idiag_src, &peer.address, sizeof peer.address);
    memcpy(question.body.id.idiag_dst, &own.address, sizeof own.address);
    if (IN6_IS_ADDR_V4MAPPED(&peer.address)) {
        question.body.sdiag_family = AF_INET;
        question.body.id.idiag_src[0] = peer.address.s6_addr32[3];
        question.body.id.idiag_dst[0] = own.address.s6_addr32[3];
    }
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool found = send(kernel, &question, sizeof question, 0) > 0 &&
                 recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                 answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    // With no such connection the kernel offers a listener on that port, and it says that root
    // owns any socket that has been closed.
    return found && answer.body.idiag_state != TCP_LISTEN && answer.body.idiag_inode != 0 &&
           (answer.body.idiag_uid == 0 || is_own_user(answer.body.idiag_uid));
}

static void digest(const char *text, uint8_t bytes[DIGEST_SIZE]) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, bytes, &(gsize){DIGEST_SIZE});
}

// Digests are compared, so the time that it takes says nothing about the token.
static bool has_token(const struct guard *guard, const char *authorization) {
    static const char scheme[] = "Bearer ";
    if (!guard->token || !authorization ||
        g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;
    uint8_t wanted[DIGEST_SIZE], given[DIGEST_SIZE];
    digest(guard->token, wanted);
    digest(authorization + strlen(scheme), given);
    return memcmp(wanted, given, DIGEST_SIZE) == 0;
}

void guard_split_address(const char *address, char **host, char **port) {
    bool bracketed = *address == '[';
    size_t length = strcspn(address + bracketed, bracketed ? "]" : ":");
    const char *rest = address + bracketed + length;
    rest += *rest == ']';
    *host = g_strndup(address + bracketed, length);
    *port = g_strdup(rest + (*rest == ':'));
}

enum host_kind { FOREIGN_NAME, OTHER_ADDRESS, OWN_HOST };

// A page can point a name of its own at this machine, but not an address. A client behind address
// translation calls us by an address that we do not have.
static enum host_kind kind_of_host(const struct guard *guard, const struct visitor *visitor) {
    g_autofree char *host = NULL;
    g_autofree char *port = NULL;
    guard_split_address(visitor->host ?: "", &host, &port);
    for (guint i = 0; i < guard->names->len; i++)
        if (g_ascii_strcasecmp(host, guard->names->pdata[i]) == 0)
            return OWN_HOST;
    struct in_addr four;
    struct in6_addr address;
    if (inet_pton(AF_INET, host, &four) == 1)
        address = mapped(four);
    else if (inet_pton(AF_INET6, host, &address) != 1)
        return FOREIGN_NAME;
    struct endpoint own = endpoint_of(visitor->socket, false);
    return IN6_ARE_ADDR_EQUAL(&address, &own.address) ? OWN_HOST : OTHER_ADDRESS;
}

// A browser must say that the user typed the address. It says nothing of the kind over plain HTTP,
// except to localhost, so its silence counts against it, unless it has the token.
static bool is_cross_site(const struct visitor *visitor, bool trusted) {
    if (visitor->origin)
        return true;
    if (visitor->fetch_site)
        return !g_str_equal(visitor->fetch_site, "none") &&
               !g_str_equal(visitor->fetch_site, "same-origin");
    return visitor->referer ||
           (!trusted && g_str_has_prefix(visitor->user_agent ?: "", "Mozilla/"));
}

unsigned guard_check(const struct guard *guard, const struct visitor *visitor,
                     const char **reason) {
    bool trusted = has_token(guard, visitor->authorization);
    enum host_kind host = kind_of_host(guard, visitor);
    *reason = "this server does not go by that Host; see --allow-host";
    if (host == FOREIGN_NAME || (host == OTHER_ADDRESS && !guard->token))
        return MHD_HTTP_FORBIDDEN;
    *reason = "requests from other web pages are refused";
    if (is_cross_site(visitor, trusted))
        return MHD_HTTP_FORBIDDEN;
    *reason = guard->token ? "this client needs the bearer token"
                           : "only local clients of the server's user or root are admitted; others "
                             "need --token-file";
    bool local = host == OWN_HOST && !visitor->forwarded;
    return trusted || (local && is_from_own_user_or_root(visitor->socket)) ? 0
                                                                           : MHD_HTTP_UNAUTHORIZED;
}
