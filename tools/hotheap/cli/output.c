#include "cli/output.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static bool write_in_place(const char *path, const void *data, size_t size, GError **error) {
    FILE *file = fopen(path, "w");
    if (file) {
        bool written = fwrite(data, 1, size, file) == size;
        if (fclose(file) == 0 && written)
            return true;
    }
    g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(errno), g_strerror(errno));
    return false;
}

bool output_write(const char *path, const void *data, size_t size, GError **error) {
    if (!path || g_str_equal(path, "-")) {
        fwrite(data, 1, size, stdout); // command_run reports a failure
        return true;
    }
    // Renaming over a link, a device or a pipe would replace it.
    struct stat status;
    bool special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (special ? write_in_place(path, data, size, error)
                : g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                           error))
        return true;
    g_prefix_error(error, "cannot write %s: ", path);
    return false;
}
