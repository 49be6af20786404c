#include "unwind/cfi.h"

#include "unwind/eh_frame.h"

// DW_CFA_*. The first three have their first operand in the low six bits.
enum {
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0x00,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE,
};

#define OPERAND_MASK 0x3f
#define LONGEST_ULEB 10

struct machine {
    struct hh_row *row;
    const struct hh_frame_entry *entry;
    struct hh_reader program;
    uintptr_t location;
    struct hh_columns initial, remembered[3]; // compilers nest one deep
    unsigned remembered_count;
};

static void set_column(struct machine *machine, uint64_t number, enum hh_saved how, int32_t value) {
    // Vector registers are saved too, but no step depends on them.
    if (number < HH_REGISTER_COUNT)
        machine->row->columns.registers[number] = (struct hh_column){how, value};
}

static int32_t take_offset(struct machine *machine, bool is_signed) {
    struct hh_reader *program = &machine->program;
    uint64_t factored = is_signed ? (uint64_t)hh_take_sleb(program) : hh_take_uleb(program);
    return (int32_t)(factored * (uint64_t)machine->entry->data_factor);
}

static int32_t take_expression(struct machine *machine) {
    int32_t place = (int32_t)(machine->program.at - machine->row->origin);
    hh_take_bytes(&machine->program, hh_take_uleb(&machine->program));
    return place;
}

// The operations whose first operand is a register.
static bool run_on_register(struct machine *machine, unsigned operation, uint64_t column) {
    struct hh_columns *columns = &machine->row->columns;
    uint64_t number = HH_REGISTER_IN_COLUMN(column);
    switch (operation) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        set_column(machine, number, HH_SAVED_AT_OFFSET,
                   take_offset(machine, operation == OFFSET_EXTENDED_SF));
        return true;
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        set_column(machine, number, HH_SAVED_IS_OFFSET,
                   take_offset(machine, operation == VAL_OFFSET_SF));
        return true;
    case RESTORE_EXTENDED:
        if (number < HH_REGISTER_COUNT)
            columns->registers[number] = machine->initial.registers[number];
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set_column(machine, number, operation == UNDEFINED ? HH_SAVED_NOWHERE : HH_SAVED_UNCHANGED,
                   0);
        return true;
    case REGISTER:
        column = hh_take_uleb(&machine->program);
        set_column(machine, number, HH_SAVED_IN_REGISTER, (int32_t)HH_REGISTER_IN_COLUMN(column));
        return true;
    case EXPRESSION:
    case VAL_EXPRESSION:
        set_column(machine, number,
                   operation == EXPRESSION ? HH_SAVED_AT_EXPRESSION : HH_SAVED_IS_EXPRESSION,
                   take_expression(machine));
        return true;
    case DEF_CFA:
    case DEF_CFA_SF:
        columns->cfa_offset = operation == DEF_CFA ? (int32_t)hh_take_uleb(&machine->program)
                                                   : take_offset(machine, true);
        __attribute__((fallthrough));
    case DEF_CFA_REGISTER:
        columns->cfa = (struct hh_column){HH_SAVED_IN_REGISTER, (int32_t)number};
        return true;
    default:
        return false;
    }
}

static bool run_one(struct machine *machine) {
    struct hh_reader *program = &machine->program;
    struct hh_columns *columns = &machine->row->columns;
    unsigned operation = hh_take_byte(program), operand = operation & OPERAND_MASK;
    switch (operation > OPERAND_MASK ? operation - operand : operation) {
    case ADVANCE_LOC:
        machine->location += operand * machine->entry->code_factor;
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        machine->location += hh_take_unsigned(program, 1U << (operation - ADVANCE_LOC1)) *
                             machine->entry->code_factor;
        return true;
    case SET_LOC:
        machine->location = hh_take_pointer(program, machine->entry->pointer_encoding);
        return true;
    case OFFSET:
        return run_on_register(machine, OFFSET_EXTENDED, operand);
    case RESTORE:
        return run_on_register(machine, RESTORE_EXTENDED, operand);
    case REMEMBER_STATE:
        if (machine->remembered_count == HH_COUNT(machine->remembered))
            return false;
        machine->remembered[machine->remembered_count++] = *columns;
        return true;
    case RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        *columns = machine->remembered[--machine->remembered_count];
        return true;
    case DEF_CFA_OFFSET:
        columns->cfa_offset = (int32_t)hh_take_uleb(program);
        return true;
    case DEF_CFA_OFFSET_SF:
        columns->cfa_offset = take_offset(machine, true);
        return true;
    case DEF_CFA_EXPRESSION:
        columns->cfa = (struct hh_column){HH_SAVED_IS_EXPRESSION, take_expression(machine)};
        return true;
    case GNU_ARGS_SIZE:
        hh_take_uleb(program);
        return true;
    case NOP:
    case NEGATE_RA_STATE: // every return address is stripped, signed or not
        return true;
    default:
        return run_on_register(machine, operation, hh_take_uleb(program));
    }
}

static bool run_until(struct machine *machine, struct hh_reader program, uintptr_t address) {
    machine->program = program;
    while (hh_has_more(&machine->program) && machine->location <= address)
        if (!run_one(machine))
            return false;
    machine->initial = machine->row->columns;
    return !machine->program.failed;
}

bool hh_find_row(const struct hh_module *module, uintptr_t address, struct hh_row *row) {
    struct hh_frame_entry entry;
    if (!HH_HAS_WALKER || !module || !hh_find_frame_entry(module, address, &entry))
        return false;
    *row = (struct hh_row){.origin = entry.program.at,
                           .return_column = HH_REGISTER_IN_COLUMN(entry.return_column),
                           .is_signal_frame = entry.is_signal_frame};
    struct machine machine = {.row = row, .entry = &entry, .location = entry.start};
    return row->return_column < HH_REGISTER_COUNT &&
           run_until(&machine, entry.common_program, address) &&
           run_until(&machine, entry.program, address);
}

struct hh_reader hh_row_expression(const struct hh_row *row, struct hh_column column) {
    // Its length was checked when the row was made.
    const uint8_t *start = row->origin + column.value;
    struct hh_reader bytes = {start, start + LONGEST_ULEB, false};
    uint64_t size = hh_take_uleb(&bytes);
    return (struct hh_reader){bytes.at, bytes.at + size, false};
}
