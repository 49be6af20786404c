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
    size_t capacity, size;
};

static char *next_step(const struct sink *sink) {
    return sink->data + MIN(sink->size, sink->capacity);
}

// Counts a step's output. `consumed` is all the input so far, which lets a file be refused early.
static bool add_step(struct sink *sink, size_t produced, size_t consumed, GError **error) {
    size_t limit = CLAMP(consumed * MAX_RATIO, ALWAYS_ALLOWED, MAX_SIZE);
    sink->size += produced;
    return sink->size <= limit ||
           reader_fail(error, "it expands past the limit of %zu MiB; decompress it first",
                       limit >> 20);
}

static bool inflate_gzip(struct span input, struct sink *sink, GError **error) {
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    z_stream stream = {.next_in = (const Bytef *)input.start};
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);
    bool fits = true;
    while (status == Z_OK && fits) {
        stream.avail_in = (uInt)MIN(input.end - (const char *)stream.next_in, G_MAXINT);
        stream.next_out = (Bytef *)next_step(sink);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        fits = add_step(sink, STEP - stream.avail_out,
                        (size_t)((const char *)stream.next_in - input.start), error);
        if (status == Z_STREAM_END && stream.avail_in > 0) // another member follows
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    if (!fits)
        return false;
    return status == Z_STREAM_END || reader_fail(error, "the gzip data is %s",
                                                 status == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool inflate_zstd(struct span input, struct sink *sink, GError **error) {
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {input.start, span_length(input), 0};
    size_t status;
    bool has_more, fits;
    do {
        ZSTD_outBuffer out = {next_step(sink), STEP, 0};
        status = ZSTD_decompressStream(stream, &out, &in);
        fits = add_step(sink, out.pos, in.pos, error);
        has_more = in.pos < in.size || (status != 0 && out.pos == out.size);
    } while (!ZSTD_isError(status) && has_more && fits);
    ZSTD_freeDStream(stream);
    if (!fits)
        return false;
    if (ZSTD_isError(status))
        return reader_fail(error, "the zstd data cannot be read: %s", ZSTD_getErrorName(status));
    return status == 0 || reader_fail(error, "the zstd data is cut short");
}

GBytes *decompress(GBytes *bytes, GError **error) {
    struct span input = span_of_bytes(bytes);
    bool is_gzip = span_starts_with(input, "\x1f\x8b");
    if (!is_gzip && !span_starts_with(input, "\x28\xb5\x2f\xfd"))
        return g_bytes_ref(bytes);
    struct sink sink = {.capacity = MIN(span_length(input) * MAX_RATIO, ALWAYS_ALLOWED)};
    for (;;) {
        g_autofree char *data = sink.data = g_try_malloc(sink.capacity + STEP);
        if (!data) {
            reader_fail(error, "there is not enough memory to decompress the file");
            return NULL;
        }
        if (!(is_gzip ? inflate_gzip : inflate_zstd)(input, &sink, error))
            return NULL;
        if (sink.size <= sink.capacity)
            return g_bytes_new_take(g_steal_pointer(&data), sink.size);
        sink.capacity = sink.size;
        sink.size = 0;
    }
}
