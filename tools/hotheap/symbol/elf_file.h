// One open ELF file: a program, a library or the debug file of either.
#pragma once

#include "symbol/ranges.h"

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

struct elf_file {
    Elf *elf;
    char *path;
    char *build_id; // hexadecimal, or NULL
    GElf_Ehdr header;
    GArray *segments;   // GElf_Phdr of each executable segment
    struct ranges code; // the addresses of executable sections
    bool has_code;      // false in a debug file, whose segments have also lost their offsets
    int descriptor;     // libdw finds split DWARF through it
    GPtrArray *buffers; // memory that `elf` points into
};

struct elf_file *elf_file_open(const char *path, GError **error);
struct elf_file *elf_file_open_vdso(void); // this machine's, or NULL

// The small symbol table that Fedora's stripped files carry in .gnu_debugdata, or NULL.
struct elf_file *elf_file_open_embedded(const struct elf_file *outer);
void elf_file_close(struct elf_file *file);

// Bytes, such as a build id, as hexadecimal text; to be freed.
char *elf_file_hexadecimal(const uint8_t *bytes, size_t length);

// The name of a section, never NULL. Its header is stored too.
const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);

// A section that has contents, or NULL.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

bool elf_file_has_dwarf(const struct elf_file *file);

// Converts through the program headers. False outside the executable segments.
bool elf_file_address(const struct elf_file *file, uint64_t file_offset, uint64_t *address);
bool elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t *file_offset);

// The `size` bytes at a file offset, or NULL if the file ends before them.
const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t file_offset, uint64_t size);

// Whether the code before a file offset could be a call. True for processors that are not known.
bool elf_file_follows_call(const struct elf_file *file, uint64_t file_offset);

// Whether an executable mapping of `size` bytes from `file_offset` on could be of this file. A
// debug file takes the offset of its segment from the mapping.
bool elf_file_fit_mapping(struct elf_file *file, uint64_t file_offset, uint64_t size);
