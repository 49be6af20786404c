#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Closes the descriptor, which may be a failure's -1.
static bool print_to(int descriptor, void (*print)(FILE *, void *), void *context) {
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        return false;
    print(file, context);
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

bool output_stream(const char *path, void (*print)(FILE *file, void *context), void *context,
                   GError **error) {
    if (!path || g_str_equal(path, "-")) {
        print(stdout, context); // command_run reports a failure
        return true;
    }
    // Renaming over a link, a device or a pipe would replace it.
    struct stat status;
    bool exists = lstat(path, &status) == 0, in_place = exists && !S_ISREG(status.st_mode);
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int flags = O_WRONLY | O_CLOEXEC, mode = exists && !in_place ? status.st_mode & 0777 : 0666;
    int descriptor = in_place ? open(path, flags | O_CREAT | O_TRUNC, mode)
                              : g_mkstemp_full(temporary, flags, mode);
    if (print_to(descriptor, print, context) && (in_place || rename(temporary, path) == 0))
        return true;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write %s: %s", path,
                g_strerror(errno));
    if (!in_place && descriptor >= 0)
        unlink(temporary);
    return false;
}

struct block {
    const void *data;
    size_t size;
};

static void print_block(FILE *file, void *context) {
    const struct block *block = context;
    fwrite(block->data, 1, block->size, file);
}

bool output_write(const char *path, const void *data, size_t size, GError **error) {
    return output_stream(path, print_block, &(struct block){data, size}, error);
}
