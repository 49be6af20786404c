#include "format/decompress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "format/reader.h"

// Any file may expand to ALWAYS_ALLOWED. Beyond that it may expand MAX_RATIO times, up to MAX_SIZE.
#define ALWAYS_ALLOWED ((size_t)256 << 20)
#define MAX_SIZE ((size_t)4 << 30)
enum { MAX_RATIO = 500, STEP = 1 << 18 };

// Keeps the output while it fits and from then on only counts it, so that refusing a file takes
// little memory and accepting one takes no more than its size.
struct sink {
    char *data; // has room for one more step past `capacity`
    size_t capacity, size, limit;
};

static char *next_step(const struct sink *sink) {
    return sink->data + MIN(sink->size, sink->capacity);
}

static bool inflate_gzip(struct span input, struct sink *sink, GError **error) {
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    z_stream stream = {.next_in = (const Bytef *)input.start};
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);
    while (status == Z_OK && sink->size <= sink->limit) {
        stream.avail_in = (uInt)MIN(input.end - (const char *)stream.next_in, G_MAXINT);
        stream.next_out = (Bytef *)next_step(sink);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        sink->size += STEP - stream.avail_out;
        if (status == Z_STREAM_END && stream.avail_in > 0) // another member follows
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END ||
           reader_fail(error, "the gzip data is %s",
                       status == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool inflate_zstd(struct span input, struct sink *sink, GError **error) {
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {input.start, span_length(input), 0};
    size_t status;
    bool has_more;
    do {
        ZSTD_outBuffer out = {next_step(sink), STEP, 0};
        status = ZSTD_decompressStream(stream, &out, &in);
        sink->size += out.pos;
        has_more = in.pos < in.size || (status != 0 && out.pos == out.size);
    } while (!ZSTD_isError(status) && has_more && sink->size <= sink->limit);
    ZSTD_freeDStream(stream);
    if (ZSTD_isError(status))
        return reader_fail(error, "the zstd data cannot be read: %s", ZSTD_getErrorName(status));
    return has_more || status == 0 || reader_fail(error, "the zstd data is cut short");
}

GBytes *decompress(GBytes *bytes, GError **error) {
    struct span input = span_of_bytes(bytes);
    bool is_gzip = span_starts_with(input, "\x1f\x8b");
    if (!is_gzip && !span_starts_with(input, "\x28\xb5\x2f\xfd"))
        return g_bytes_ref(bytes);
    size_t by_ratio = span_length(input) * MAX_RATIO;
    struct sink sink = {.capacity = MIN(by_ratio, ALWAYS_ALLOWED),
                        .limit = CLAMP(by_ratio, ALWAYS_ALLOWED, MAX_SIZE)};
    for (;;) {
        g_autofree char *data = sink.data = g_try_malloc(sink.capacity + STEP);
        if (!data) {
            reader_fail(error, "there is not enough memory to decompress the file");
            return NULL;
        }
        if (!(is_gzip ? inflate_gzip : inflate_zstd)(input, &sink, error))
            return NULL;
        if (sink.size > sink.limit) {
            reader_fail(error, "it expands past the limit of %zu MiB; decompress it first",
                        sink.limit >> 20);
            return NULL;
        }
        if (sink.size <= sink.capacity)
            return g_bytes_new_take(g_steal_pointer(&data), sink.size);
        sink.capacity = sink.size;
        sink.size = 0;
    }
}
