#include "symbol/symbol_table.h"

struct symbol_table {
    struct ranges functions; // an item is a rank in the high half and an index in the low half
    GPtrArray *names;
    GHashTable *slots; // names by the address of their entry in the global offset table
    GStringChunk *strings;
};

enum { RANK_SHIFT = 32, MAX_RANKED_LENGTH = 0xffff };

// Lower is better: `free` before the obsolete `cfree`, `__libc_free` and `__GI___libc_free`;
// `memcmp` before the weak `bcmp`; `operator new` before `tc_new`.
static uint64_t rank_alias(const GElf_Sym *symbol, const char *name, bool obsolete) {
    const char *version = strchrnul(name, '@');
    obsolete |= *version && version[1] != '@';
    int binding = GELF_ST_BIND(symbol->st_info);
    bool is_new_or_delete = g_str_has_prefix(name, "_Zn") || g_str_has_prefix(name, "_Zd");
    size_t underscores = is_new_or_delete ? 0 : MIN(strspn(name, "_"), 3);
    bool weak = binding == STB_WEAK && !is_new_or_delete;
    return !symbol->st_size << 22 | (binding == STB_LOCAL) << 21 | obsolete << 20 |
           underscores << 17 | weak << 16 | MIN(version - name, MAX_RANKED_LENGTH);
}

static void add_function(struct symbol_table *table, uint64_t start, uint64_t end, const char *name,
                         uint64_t rank) {
    ranges_add(&table->functions, start, end, rank << RANK_SHIFT | table->names->len);
    const char *version = strchr(name, '@');
    if (version && !g_str_equal(version, "@plt"))
        name = g_string_chunk_insert_len(table->strings, name, version - name);
    g_ptr_array_add(table->names, (char *)name);
}

static bool is_hidden_version(Elf_Data *versions, int index) {
    GElf_Versym version;
    return versions && gelf_getversym(versions, index, &version) && version & 0x8000;
}

// Returns false if the file has no such section.
static bool read_symbols(struct symbol_table *table, const struct elf_file *file,
                         const char *section_name) {
    Elf_Scn *section = file ? elf_file_section(file, section_name) : NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return false;
    bool dynamic = header.sh_type == SHT_DYNSYM;
    Elf_Data *versions = dynamic ? elf_getdata(elf_file_section(file, ".gnu.version"), NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        // Assembly often leaves out the type or the size. With both gone a local name is a mere
        // label, and with local symbols stripped there is no telling where the code ends.
        bool function = type == STT_FUNC || type == STT_GNU_IFUNC ||
                        (type == STT_NOTYPE && (symbol.st_size || !local));
        if (!function || symbol.st_shndx == SHN_UNDEF || (dynamic && !symbol.st_size))
            continue;
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (!name || !*name || !ranges_find(&file->code, symbol.st_value) ||
            g_str_has_suffix(name, "$plt") || g_str_has_suffix(name, "$pltgot"))
            continue;
        uint64_t rank = rank_alias(&symbol, name, is_hidden_version(versions, i));
        add_function(table, symbol.st_value, symbol.st_value + symbol.st_size, name, rank);
    }
    return true;
}

// A symbol without a size ends at the next symbol or with its section.
static void extend_unsized(struct ranges *functions, const struct ranges *sections) {
    uint64_t next = UINT64_MAX;
    for (size_t i = functions->count; i-- > 0;) {
        struct range *range = &functions->ranges[i];
        if (i + 1 < functions->count && range[1].start > range->start)
            next = range[1].start;
        bool alias = i + 1 < functions->count && range[1].start == range->start;
        bool nested = i > 0 && range[-1].reach > range->start;
        const struct range *section =
            range->end == range->start ? ranges_find(sections, range->start) : NULL;
        if (section && !alias && !nested)
            range->end = MIN(next, section->end);
    }
}

// Which function each relocation asks the loader for.
static void read_slots(struct symbol_table *table, const struct elf_file *file, const char *name) {
    Elf_Scn *section = elf_file_section(file, name);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header, symbols_header = {0};
    if (!data || !gelf_getshdr(section, &header))
        return;
    Elf_Scn *symbols = elf_getscn(file->elf, header.sh_link);
    gelf_getshdr(symbols, &symbols_header);
    Elf_Data *symbol_data = elf_getdata(symbols, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        const char *target = NULL;
        GElf_Sym imported;
        struct symbol resolver;
        switch (GELF_R_TYPE(relocation.r_info)) {
        case R_X86_64_JUMP_SLOT:
        case R_X86_64_GLOB_DAT:
        case R_AARCH64_JUMP_SLOT:
        case R_AARCH64_GLOB_DAT:
            if (gelf_getsym(symbol_data, (int)GELF_R_SYM(relocation.r_info), &imported))
                target = elf_strptr(file->elf, symbols_header.sh_link, imported.st_name);
            break;
        case R_X86_64_IRELATIVE:
        case R_AARCH64_IRELATIVE:
            if (symbol_table_find(table, relocation.r_addend, &resolver))
                target = resolver.name;
            break;
        default:
            break;
        }
        if (target)
            g_hash_table_insert(table->slots, (void *)relocation.r_offset, (char *)target);
    }
}

// The slot that an instruction of a stub jumps through, or 0. There are 8 bytes at `code`.
static uint64_t decode_slot(int machine, const uint8_t *code, uint64_t address) {
    if (machine == EM_X86_64 && code[0] == 0xff && code[1] == 0x25) { // jmp *offset(%rip)
        int32_t offset;
        memcpy(&offset, code + 2, sizeof offset);
        return address + 6 + offset;
    }
    uint32_t words[2];
    memcpy(words, code, sizeof words);
    if (machine == EM_AARCH64 && (words[0] & 0x9f00001f) == 0x90000010 && // adrp x16, page
        (words[1] & 0xffc003ff) == 0xf9400211) {                          // ldr x17, [x16, offset]
        int64_t pages = (int32_t)(words[0] << 8) >> 13;
        pages = pages * 4 + (words[0] >> 29 & 3);
        return (address & ~0xfffull) + pages * 4096 + (words[1] >> 10 & 0xfff) * 8;
    }
    return 0;
}

// Linkers lay stubs out in different ways, so each is named by the slot that it jumps through.
static void read_stubs(struct symbol_table *table, const struct elf_file *file, const char *name) {
    Elf_Scn *section = elf_file_section(file, name);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return;
    const uint8_t *bytes = elf_file_bytes(file, header.sh_offset, header.sh_size);
    int machine = file->header.e_machine;
    uint64_t size = header.sh_entsize == 8 || header.sh_addralign == 8 ? 8 : 16;
    for (uint64_t at = 0; bytes && at < header.sh_size; at++) {
        uint8_t code[8] = {0};
        memcpy(code, bytes + at, MIN(sizeof code, header.sh_size - at));
        uint64_t slot = decode_slot(machine, code, header.sh_addr + at);
        const char *target = slot ? symbol_table_slot(table, slot) : NULL;
        if (!target)
            continue;
        g_autofree char *stub = g_strconcat(target, "@plt", NULL);
        uint64_t start = header.sh_addr + (machine == EM_X86_64 ? at - at % size : at);
        add_function(table, start, start + (machine == EM_X86_64 ? size : 16),
                     g_string_chunk_insert(table->strings, stub), 0);
    }
}

struct symbol_table *symbol_table_new(const struct elf_file *code, const struct elf_file *debug) {
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->names = g_ptr_array_new();
    table->slots = g_hash_table_new(NULL, NULL);
    table->strings = g_string_chunk_new(4096);
    if (!read_symbols(table, debug, ".symtab"))
        read_symbols(table, code, ".symtab");
    // An embedded symbol table leaves out what is exported.
    if (table->names->len == 0 || (debug && !elf_file_has_dwarf(debug)))
        read_symbols(table, code, ".dynsym");
    ranges_sort(&table->functions);
    extend_unsized(&table->functions, &code->code);

    read_slots(table, code, ".rela.plt");
    read_slots(table, code, ".rela.dyn");
    static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++)
        read_stubs(table, code, stub_sections[i]);
    ranges_sort(&table->functions);
    return table;
}

void symbol_table_free(struct symbol_table *table) {
    ranges_clear(&table->functions);
    g_ptr_array_unref(table->names);
    g_hash_table_unref(table->slots);
    g_string_chunk_free(table->strings);
    g_free(table);
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol) {
    const struct range *range = ranges_find(&table->functions, address);
    if (range)
        *symbol =
            (struct symbol){table->names->pdata[(uint32_t)range->item], range->start, range->end};
    return range;
}

const char *symbol_table_slot(const struct symbol_table *table, uint64_t address) {
    return g_hash_table_lookup(table->slots, (void *)address);
}
