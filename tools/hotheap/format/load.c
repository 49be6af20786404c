#include "format/load.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/decompress.h"
#include "format/download.h"
#include "format/reader.h"

// Those with the surest signature come first.
static const struct reader *const readers[] = {
    &heap_reader,        &jemalloc_reader,  &cpu_reader,    &proto_reader,
    &perf_script_reader, &condensed_reader, &folded_reader,
};

// Files that people mistake for a profile.
static const struct {
    const char *signature, *message;
} foreign_files[] = {
    {ELFMAG, "this is a program or a library, not a profile"},
    {"PERFILE2", "this is perf's own file; give what `perf script` prints of it"},
    {"\xfd"
     "7zXZ",
     "this is compressed with xz; only gzip and zstd are read"},
    {"BZh", "this is compressed with bzip2; only gzip and zstd are read"},
    {"PK\3\4", "this is a zip archive; unpack it first"},
    {"\xff\xfe", "this is UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "this is UTF-16 text; save it as UTF-8"},
    {"--- symbol", "this is the output of Perl pprof's --raw; give the profile it was made from"},
    {"# callgrind format", "callgrind files are written, but not read"},
    {"<!", "this is a web page, not a profile"},
    {"<html", "this is a web page, not a profile"},
    {"{\"", "this is JSON, not a profile"},
};

static const struct reader *find_reader(struct span file, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_files); i++)
        if (span_starts_with(file, foreign_files[i].signature)) {
            reader_fail(error, "%s", foreign_files[i].message);
            return NULL;
        }
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (readers[i]->recognizes(file))
            return readers[i];
    if (span_is_empty(span_first_line(file)))
        reader_fail(error, "the file is empty");
    else if (!g_utf8_validate(file.start, (gssize)MIN(span_length(file), 256), NULL) ||
             reader_check_lines(file, error))
        reader_fail(error,
                    "not a profile, or cut short in its header; hotheap reads its own, "
                    "gperftools' and jemalloc's, profile.proto, folded stacks and perf script");
    return NULL;
}

// Reads into blank facts, then folds those of the earlier files back in.
static bool read_and_merge(struct profile *profile, const char *name, const struct reader *reader,
                           struct span file, GError **error) {
    struct profile_info earlier = profile->info;
    struct column *earlier_default = profile->default_column;
    uint32_t earlier_columns = profile->column_count;
    profile->info = (struct profile_info){.file_count = 1, .path = intern(name)};
    if (!reader->read(profile, file, error))
        return false;
    if (earlier.file_count) {
        // Go's heap and allocs profiles have the same columns, and differ in the default.
        bool same_columns = earlier.kind == profile->info.kind && earlier.kind != PROFILE_OTHER &&
                            earlier_columns == profile->column_count;
        if (profile->default_column != earlier_default && !same_columns)
            return reader_fail(error,
                               "it measures %s, and cannot be added to %s, which measures %s",
                               profile->default_column->name, earlier.path, earlier_default->name);
        if (earlier.run && earlier.run == profile->info.run && earlier.kind == PROFILE_HEAP)
            profile_note(profile, "several dumps of one process were added up; compare them with "
                                  "`hotheap diff` or `hotheap leaks`");
        profile->default_column = earlier_default;
    }
    profile_info_merge(&profile->info, &earlier);
    if (!profile->info.run)
        g_array_set_size(profile->cohorts, 0);
    return true;
}

bool load_bytes(struct profile *profile, const char *name, GBytes *bytes, GError **error) {
    g_autoptr(GBytes) content = decompress(bytes, error);
    if (content) {
        struct span file = span_of_bytes(content);
        static const char byte_order_mark[] = "\xef\xbb\xbf";
        if (span_starts_with(file, byte_order_mark))
            file.start += strlen(byte_order_mark);
        const struct reader *reader = find_reader(file, error);
        if (reader && read_and_merge(profile, name, reader, file, error))
            return true;
    }
    g_prefix_error(error, "%s: ", name);
    return false;
}

static GBytes *fail_with_errno(GError **error) {
    g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(errno), g_strerror(errno));
    return NULL;
}

static GBytes *read_stream(int descriptor, GError **error) {
    const size_t max_size = (size_t)4 << 30;
    g_autofree char *data = NULL;
    for (size_t size = 0, capacity = 0; size <= max_size;) {
        if (size == capacity) {
            capacity += capacity / 2 + (1 << 16);
            char *larger = g_try_realloc(data, capacity);
            if (!larger)
                return fail_with_errno(error);
            data = larger;
        }
        ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, data + size, capacity - size));
        if (count < 0)
            return fail_with_errno(error);
        if (count == 0)
            return g_bytes_new_take(g_steal_pointer(&data), size);
        size += (size_t)count;
    }
    reader_fail(error, "more than the limit of %zu GiB came through a pipe; save it to a file",
                max_size >> 30);
    return NULL;
}

static GBytes *read_descriptor(int descriptor, GError **error) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail_with_errno(error);
    if (!S_ISREG(status.st_mode) || status.st_size == 0 || lseek(descriptor, 0, SEEK_CUR) != 0)
        return read_stream(descriptor, error);
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static bool load_file(struct profile *profile, const char *path, GError **error) {
    bool is_input = g_str_equal(path, "-");
    bool is_url = download_is_url(path);
    g_autofree char *name =
        is_url ? download_shown_url(path) : g_strdup(is_input ? "standard input" : path);
    int descriptor = is_input ? STDIN_FILENO : is_url ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GBytes) bytes = is_url ? download(path, error) : read_descriptor(descriptor, error);
    if (!is_input && descriptor >= 0)
        close(descriptor);
    if (bytes)
        return load_bytes(profile, name, bytes, error);
    bool lacks_scheme =
        descriptor < 0 && g_regex_match_simple("^[\\w.-]+:\\d+(/|$)", path, G_REGEX_RAW, 0);
    g_prefix_error(error, "%s%s: ", name, lacks_scheme ? " (a URL begins with http://)" : "");
    return false;
}

// A name that exists is taken as it is, unless it is a directory or the program that the dumps
// are named after.
static char *newest_dump_or_path(const char *path) {
    if (g_str_equal(path, "-") || (g_file_test(path, G_FILE_TEST_EXISTS) &&
                                   !g_file_test(path, G_FILE_TEST_IS_DIR) && !load_is_binary(path)))
        return g_strdup(path);
    g_autoptr(GPtrArray) series = load_series_paths(path);
    if (series->len)
        return g_strdup(series->pdata[series->len - 1]);
    g_autofree char *cpu = g_build_filename(path, RUN_CPU_NAME, NULL);
    return g_strdup(g_file_test(cpu, G_FILE_TEST_EXISTS) ? cpu : path);
}

bool load_argument(struct profile *profile, const char *argument, GError **error) {
    g_autofree char *path = newest_dump_or_path(argument);
    return load_file(profile, path, error);
}

struct profile *load_profile(struct catalog *catalog, const char *argument, GError **error) {
    g_autoptr(Profile) profile = profile_new(catalog);
    return load_argument(profile, argument, error) ? g_steal_pointer(&profile) : NULL;
}

struct numbered_dump {
    uint64_t number;
    char *path;
};

static int compare_dumps(const void *left, const void *right) {
    const struct numbered_dump *a = left, *b = right;
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : strcmp(a->path, b->path);
}

// `rest` follows the prefix: ".0007.heap", or jemalloc's ".7.i7.heap" and ".7.f.heap".
static bool parse_dump_name(struct span rest, uint64_t *number) {
    if (!span_drop_suffix(&rest, ".gz"))
        span_drop_suffix(&rest, ".zst");
    if (!span_drop_suffix(&rest, ".heap") || !span_take(&rest, ".") ||
        !span_take_decimal(&rest, number))
        return false;
    uint64_t count;
    return span_is_empty(rest) || span_equals(rest, ".f") ||
           ((span_take(&rest, ".i") || span_take(&rest, ".m") || span_take(&rest, ".u")) &&
            span_take_decimal(&rest, &count) && span_is_empty(rest));
}

static GPtrArray *numbered_dumps(const char *prefix) {
    const char *slash = strrchr(prefix, '/'), *base = slash ? slash + 1 : prefix;
    g_autofree char *directory_path = g_strndup(prefix, (size_t)(base - prefix));
    g_autoptr(GDir) directory = g_dir_open(slash ? directory_path : ".", 0, NULL);
    g_autoptr(GArray) dumps = g_array_new(false, false, sizeof(struct numbered_dump));
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        struct numbered_dump dump;
        if (!g_str_has_prefix(name, base) ||
            !parse_dump_name(span_of(name + strlen(base)), &dump.number))
            continue;
        dump.path = g_strconcat(directory_path, name, NULL);
        g_array_append_val(dumps, dump);
    }
    g_array_sort(dumps, compare_dumps);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < dumps->len; i++) {
        struct numbered_dump *dump = &g_array_index(dumps, struct numbered_dump, i);
        if (i > 0 && dump[-1].number == dump->number) // a compressed copy beside the original
            g_free(dump->path);
        else
            g_ptr_array_add(paths, dump->path);
    }
    return paths;
}

GPtrArray *load_series_paths(const char *prefix) {
    g_autoptr(GPtrArray) paths = numbered_dumps(prefix);
    if (paths->len > 0 || !g_file_test(prefix, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&paths);
    g_autofree char *inside = g_build_filename(prefix, RUN_HEAP_NAME, NULL);
    return numbered_dumps(inside);
}

bool load_is_binary(const char *path) {
    // Reading from a pipe would take bytes from the profile.
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char magic[SELFMAG];
    bool is_elf = fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return is_elf;
}
