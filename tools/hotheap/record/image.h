// The unwind tables of one ELF file, copied into memory so that the file may change or go.
#pragma once

#include <libunwind.h>

#include "symbol/elf_file.h"

// Addresses here are the file's own, plus a base that keeps them clear of any stack. One image
// therefore serves every process that maps the file.
struct image;

// A file without tables still gives an image.
struct image *image_read(const struct elf_file *file);
void image_free(struct image *image);

uint64_t image_address(const struct image *image, uint64_t file_offset); // 0 if not loaded

// Whether the offset is in the PLT, for which some linkers write no unwind tables.
bool image_is_stub(const struct image *image, uint64_t file_offset);

// The code that a signal handler returns to. On aarch64 it is in the vDSO, without tables.
void image_find_trampoline(struct image *image, const struct elf_file *vdso);
bool image_is_trampoline(const struct image *image, uint64_t file_offset);

// The search table for libunwind. False if the file has none.
bool image_table(const struct image *image, unw_dyn_info_t *table);

bool image_word(const struct image *image, uint64_t address, unw_word_t *word);
