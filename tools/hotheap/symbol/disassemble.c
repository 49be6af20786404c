#include "symbol/disassemble.h"

#include "model/intern.h"
#include "model/late.h"
#include "symbol/demangle.h"
#include "symbol/module.h"
#include "symbol/symbol_table.h"

#include <capstone/capstone.h>
#include <inttypes.h>

#define CAPSTONE_SONAME "libcapstone.so." G_STRINGIFY(CS_API_MAJOR)

static void *capstone;

static bool open_decoder(int machine, csh *decoder) {
    if (machine == EM_AARCH64)
        return LATE(capstone, cs_open)(CS_ARCH_ARM64, CS_MODE_ARM, decoder) == CS_ERR_OK;
    if (machine != EM_X86_64 && machine != EM_386)
        return false;
    return LATE(capstone, cs_open)(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64,
                                   decoder) == CS_ERR_OK &&
           LATE(capstone, cs_option)(*decoder, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT) == CS_ERR_OK;
}

// Capstone 4 lacks many AVX-512 instructions, which libc's string functions are full of. Their
// lengths follow from the VEX or EVEX encoding, and keep the instructions after them right.
static size_t unknown_x86_size(const uint8_t *bytes, size_t available) {
    uint8_t code[8] = {0};
    memcpy(code, bytes, MIN(sizeof code, available));
    size_t prefix = code[0] == 0x62 ? 4 : code[0] == 0xc4 ? 3 : code[0] == 0xc5 ? 2 : 0;
    if (prefix == 0)
        return 1;
    unsigned map = prefix == 2 ? 1 : code[1] & 7, opcode = code[prefix];
    unsigned mode = code[prefix + 1] >> 6, base = code[prefix + 1] & 7;
    bool scaled = mode != 3 && base == 4;
    if (scaled)
        base = code[prefix + 2] & 7;
    size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    bool immediate =
        map == 3 ||
        (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || (opcode >= 0xc2 && opcode <= 0xc6)));
    return prefix + 2 + scaled + displacement + immediate;
}

// Where a branch goes or, if `through_slot` is set, where it reads that from. 0 for anything else.
static uint64_t branch_target(csh decoder, const cs_insn *instruction, int machine,
                              bool *through_slot) {
    if (!LATE(capstone, cs_insn_group)(decoder, instruction, CS_GRP_JUMP) &&
        !LATE(capstone, cs_insn_group)(decoder, instruction, CS_GRP_CALL))
        return 0;
    if (machine == EM_AARCH64) {
        const cs_arm64 *details = &instruction->detail->arm64;
        const cs_arm64_op *last = &details->operands[MAX(details->op_count, 1) - 1];
        return last->type == ARM64_OP_IMM ? last->imm : 0;
    }
    const cs_x86_op *operand = instruction->detail->x86.operands;
    *through_slot = operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP;
    if (*through_slot)
        return instruction->address + instruction->size + operand->mem.disp;
    return operand->type == X86_OP_IMM ? operand->imm : 0;
}

static char *describe(csh decoder, const cs_insn *instruction, const struct symbol_module *module,
                      const struct symbol *own) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%-7s %s", instruction->mnemonic, instruction->op_str);
    bool through_slot = false;
    uint64_t target =
        branch_target(decoder, instruction, module->code->header.e_machine, &through_slot);
    struct symbol symbol = {.start = target};
    if (through_slot)
        symbol.name = symbol_table_slot(module->symbols, target);
    else if (target)
        symbol_table_find(module->symbols, target, &symbol);
    if (symbol.name && (symbol.start != own->start || target == own->start)) {
        g_autofree char *name = demangle_symbol(symbol.name, false);
        g_string_append_printf(text, " <%s%s", name, strstr(symbol.name, ".cold") ? ".cold" : "");
        if (target != symbol.start)
            g_string_append_printf(text, "+0x%" PRIx64, target - symbol.start);
        g_string_append_c(text, '>');
    }
    return g_strchomp(g_string_free(text, false));
}

static void clear_instruction(void *instruction) {
    g_free(((struct instruction *)instruction)->text);
}

static GArray *decode(csh decoder, const struct symbol_module *module, const struct symbol *symbol,
                      const uint8_t *bytes, uint64_t offset) {
    GArray *instructions = g_array_new(false, false, sizeof(struct instruction));
    g_array_set_clear_func(instructions, clear_instruction);
    LATE(capstone, cs_option)(decoder, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *decoded = LATE(capstone, cs_malloc)(decoder);
    for (uint64_t at = 0, size = symbol->end - symbol->start; at < size;) {
        struct instruction instruction = {.offset = offset + at, .address = symbol->start + at};
        const uint8_t *code = bytes + at;
        size_t left = size - at;
        uint64_t address = instruction.address;
        if (LATE(capstone, cs_disasm_iter)(decoder, &code, &left, &address, decoded)) {
            instruction.size = decoded->size;
            instruction.text = describe(decoder, decoded, module, symbol);
        } else {
            bool fixed_size = module->code->header.e_machine == EM_AARCH64;
            instruction.size = MIN(size - at, fixed_size ? 4 : unknown_x86_size(code, size - at));
            g_autofree char *hex = elf_file_hexadecimal(bytes + at, instruction.size);
            instruction.text = g_strdup_printf("(not decoded: %s)", hex);
        }
        g_array_append_val(instructions, instruction);
        at += instruction.size;
    }
    LATE(capstone, cs_free)(decoded, 1);
    return instructions;
}

GArray *disassemble(struct symbol_module *module, uint64_t file_offset, const char **symbol_name,
                    const char **problem) {
    symbol_module_load(module, 1);
    *problem = "the binary that holds this code was not found";
    if (!module->code || !module->code->has_code)
        return NULL;

    *problem = "no symbol or unwind table says where this function starts";
    uint64_t start;
    struct symbol symbol;
    if (!symbol_module_function(module, file_offset, &symbol) ||
        !elf_file_offset(module->code, symbol.start, &start))
        return NULL;
    const uint8_t *bytes = elf_file_bytes(module->code, start, symbol.end - symbol.start);
    if (!bytes)
        return NULL;

    *problem = "disassembling needs " CAPSTONE_SONAME;
    if (!capstone && !(capstone = late_load(CAPSTONE_SONAME)))
        return NULL;

    *problem = "only x86 and aarch64 code can be disassembled";
    csh decoder;
    if (!open_decoder(module->code->header.e_machine, &decoder))
        return NULL;
    GArray *instructions = decode(decoder, module, &symbol, bytes, start);
    LATE(capstone, cs_close)(&decoder);
    g_autofree char *offset_name = symbol.name ? NULL : symbol_module_offset_name(module, start);
    *symbol_name = symbol.name ?: intern(offset_name);
    return instructions;
}
