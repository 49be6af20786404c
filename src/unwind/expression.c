#include "unwind/expression.h"

// DW_OP_*
enum {
    DEREF = 0x06,
    CONST1U = 0x08, // then signed and unsigned in turn, up to 8 bytes
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DUP,
    DROP,
    OVER,
    SWAP = 0x16,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    NEG,
    NOT,
    OR,
    PLUS,
    PLUS_UCONST,
    SHL,
    SHR,
    XOR = 0x27,
    EQ = 0x29,
    GE,
    GT,
    LE,
    LT,
    NE,
    LIT0 = 0x30,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    BREG31 = 0x8f,
    BREGX = 0x92,
    NOP = 0x96,
};

struct machine {
    struct hh_reader code;
    uintptr_t stack[8];
    unsigned height;
};

static void push(struct machine *machine, uintptr_t value) {
    if (machine->height < HH_COUNT(machine->stack))
        machine->stack[machine->height++] = value;
    else
        machine->code.failed = true;
}

static uintptr_t pop(struct machine *machine) {
    if (machine->height)
        return machine->stack[--machine->height];
    machine->code.failed = true;
    return 0;
}

static uintptr_t run_binary(struct machine *machine, unsigned operation) {
    uintptr_t right = pop(machine), left = pop(machine);
    switch (operation) {
    case AND:
        return left & right;
    case MINUS:
        return left - right;
    case MUL:
        return left * right;
    case OR:
        return left | right;
    case PLUS:
        return left + right;
    case SHL:
        return right < 64 ? left << right : 0;
    case SHR:
        return right < 64 ? left >> right : 0;
    case XOR:
        return left ^ right;
    case EQ:
        return left == right;
    case GE:
        return (intptr_t)left >= (intptr_t)right;
    case GT:
        return (intptr_t)left > (intptr_t)right;
    case LE:
        return (intptr_t)left <= (intptr_t)right;
    case LT:
        return (intptr_t)left < (intptr_t)right;
    case NE:
        return left != right;
    case OVER:
        push(machine, left);
        __attribute__((fallthrough));
    case SWAP:
        push(machine, right);
        return left;
    default:
        machine->code.failed = true;
        return 0;
    }
}

// Returns what the operation leaves on top of the stack.
static uintptr_t run_one(struct machine *machine, const struct hh_registers *registers,
                         struct hh_readable *readable) {
    struct hh_reader *code = &machine->code;
    unsigned operation = hh_take_byte(code);
    uintptr_t value = 0;
    switch (operation) {
    case LIT0 ... LIT31:
        return operation - LIT0;
    case CONST1U ... CONST8S: {
        size_t size = (size_t)1 << (operation - CONST1U) / 2;
        return operation & 1 ? (uintptr_t)hh_take_signed(code, size) : hh_take_unsigned(code, size);
    }
    case CONSTU:
        return hh_take_uleb(code);
    case CONSTS:
        return (uintptr_t)hh_take_sleb(code);
    case BREG0 ... BREG31:
    case BREGX: {
        uint64_t number = operation == BREGX ? hh_take_uleb(code) : operation - BREG0;
        if (!hh_get_register(registers, number, &value) && !(value = hh_fixed_register(number)))
            code->failed = true;
        return value + (uintptr_t)hh_take_sleb(code);
    }
    case DEREF:
        if (!hh_read_word(readable, pop(machine), &value))
            code->failed = true;
        return value;
    case PLUS_UCONST:
        return pop(machine) + hh_take_uleb(code);
    case NEG:
        return -pop(machine);
    case NOT:
        return ~pop(machine);
    case DUP:
        push(machine, value = pop(machine));
        return value;
    case DROP:
        pop(machine);
        __attribute__((fallthrough));
    case NOP:
        return pop(machine);
    default:
        return run_binary(machine, operation);
    }
}

bool hh_evaluate(struct hh_reader expression, const struct hh_registers *registers,
                 struct hh_readable *readable, uintptr_t *value) {
    struct machine machine = {expression, {*value}, 1};
    while (hh_has_more(&machine.code))
        push(&machine, run_one(&machine, registers, readable));
    *value = pop(&machine);
    return !machine.code.failed;
}

bool hh_is_fp_relative(struct hh_reader expression, bool loaded, int32_t *offset) {
    if (hh_take_byte(&expression) != BREG0 + HH_REGISTER_FP)
        return false;
    *offset = (int32_t)hh_take_sleb(&expression);
    return (!loaded || hh_take_byte(&expression) == DEREF) && expression.at == expression.end;
}
