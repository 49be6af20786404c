#include "format/download.h"

#include "format/reader.h"
#include "model/late.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#define CURL_SONAME "libcurl.so.4"
#define MAX_SIZE ((size_t)4 << 30)

// A server is silent for as long as it samples.
enum { CONNECT_SECONDS = 30, SILENT_SECONDS = 900, MAX_REDIRECTS = 10, LONGEST_EXPLANATION = 200 };

bool download_is_url(const char *argument) {
    return g_ascii_strncasecmp(argument, "http://", strlen("http://")) == 0 ||
           g_ascii_strncasecmp(argument, "https://", strlen("https://")) == 0;
}

char *download_shown_url(const char *url) {
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    return parts ? g_uri_to_string_partial(parts, G_URI_HIDE_USERINFO) : g_strdup(url);
}

static size_t append(const char *piece, size_t unit, size_t count, void *destination) {
    GString *body = destination;
    if (body->len + unit * count > MAX_SIZE)
        return 0;
    g_string_append_len(body, piece, (gssize)(unit * count));
    return unit * count;
}

static void configure(void *library, CURL *curl, const char *url, const char *host) {
    typeof(curl_easy_setopt) *set = LATE(library, curl_easy_setopt);
    set(curl, CURLOPT_URL, url);
    set(curl, CURLOPT_USERAGENT, "hotheap/" HOTHEAP_VERSION);
    set(curl, CURLOPT_NOSIGNAL, 1L);
    set(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    set(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    set(curl, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)MAX_SIZE);
    set(curl, CURLOPT_FOLLOWLOCATION, 1L);
    set(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    set(curl, CURLOPT_WRITEFUNCTION, append);
    if (g_strv_contains((const char *[]){"localhost", "127.0.0.1", "::1", NULL}, host))
        set(curl, CURLOPT_NOPROXY, host);
    // The token goes only to a server that asks for one, and not on to where that redirects.
    g_autofree char *token = g_strstrip(g_strdup(g_getenv(TOKEN_VARIABLE) ?: ""));
    if (*token) {
        set(curl, CURLOPT_XOAUTH2_BEARER, token);
        set(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER | CURLAUTH_BASIC);
    }
}

// A server's own words help only if they are plain text.
static void fail_with_status(long status, const char *type, const GString *body, GError **error) {
    int length = g_str_has_prefix(type ?: "", "text/plain")
                     ? (int)MIN(strcspn(body->str, "\r\n"), LONGEST_EXPLANATION)
                     : 0;
    reader_fail(error, "the server answered %ld%s%.*s%s", status, length ? ": " : "", length,
                body->str, status == 401 ? " (a token is taken from " TOKEN_VARIABLE ")" : "");
}

static GBytes *transfer(void *library, CURL *curl, GError **error) {
    g_autoptr(GString) body = g_string_new(NULL);
    char message[CURL_ERROR_SIZE] = "";
    LATE(library, curl_easy_setopt)(curl, CURLOPT_WRITEDATA, body);
    LATE(library, curl_easy_setopt)(curl, CURLOPT_ERRORBUFFER, message);
    CURLcode result = LATE(library, curl_easy_perform)(curl);
    LATE(library, curl_easy_setopt)(curl, CURLOPT_ERRORBUFFER, NULL);
    long status = 0;
    char *type = NULL;
    LATE(library, curl_easy_getinfo)(curl, CURLINFO_RESPONSE_CODE, &status);
    LATE(library, curl_easy_getinfo)(curl, CURLINFO_CONTENT_TYPE, &type);
    if (result == CURLE_WRITE_ERROR || result == CURLE_FILESIZE_EXCEEDED)
        reader_fail(error, "it is over the limit of %zu GiB; save it to a file", MAX_SIZE >> 30);
    else if (result != CURLE_OK)
        reader_fail(error, "%s", *message ? message : LATE(library, curl_easy_strerror)(result));
    else if (status != 200)
        fail_with_status(status, type, body, error);
    else
        return g_string_free_to_bytes(g_steal_pointer(&body));
    return NULL;
}

GBytes *download(const char *url, GError **error) {
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_ENCODED, error);
    if (!parts)
        return NULL;
    const char *host = g_uri_get_host(parts) ?: "", *path = g_uri_get_path(parts);
    g_autofree char *whole =
        g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(parts), g_uri_get_userinfo(parts), host,
                   g_uri_get_port(parts), strlen(path) > 1 ? path : "/debug/pprof/profile",
                   g_uri_get_query(parts), NULL);
    void *library = late_load(CURL_SONAME);
    CURL *curl = library ? LATE(library, curl_easy_init)() : NULL;
    if (!curl) {
        reader_fail(error, "reading a URL needs libcurl: %s", dlerror() ?: "it cannot start");
        return NULL;
    }
    configure(library, curl, whole, host);
    GBytes *bytes = transfer(library, curl, error);
    LATE(library, curl_easy_cleanup)(curl);
    return bytes;
}
