// Downloads by build id from the servers in DEBUGINFOD_URLS. Nothing happens while that is unset.
#pragma once

#include "symbol/elf_file.h"

enum fetch_kind { FETCH_EXECUTABLE, FETCH_DEBUG_FILE };

// The file with that build id, which may be NULL; or NULL.
struct elf_file *debuginfod_fetch(const char *build_id, enum fetch_kind kind);

// The path of a downloaded copy of a source file, to be freed; or NULL.
char *debuginfod_fetch_source(const char *build_id, const char *path);
