#include "record/unwinder.h"

#include <signal.h>
#include <string.h>

#include "record/registers.h"

// libunwind exports this for its own ptrace and core file back ends, without declaring it.
extern int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *,
                                              unw_proc_info_t *, int, void *);

// More than the copied stack can hold, so only tables that loop get here.
enum { MAX_FRAMES = 8200 };

// unw_step would block signals around its cache for every frame, and that cache is small and good
// for one process only. So each site keeps its rule, and libunwind is asked only to apply it.
struct unwinder {
    unw_addr_space_t space;
    unw_word_t registers[REGISTER_COUNT]; // where a cursor starts
    const struct image *image;            // of the site in hand
    const struct sample_fields *sample;
    uint64_t stack_address;
    bool followed_fp; // in the last step
};

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *procedure,
                          int need_unwind_info, void *context) {
    const struct unwinder *unwinder = context;
    unw_dyn_info_t table;
    if (!image_table(unwinder->image, &table))
        return -UNW_ENOINFO;
    return UNW_OBJ(dwarf_search_unwind_table)(space, address, &table, procedure, need_unwind_info,
                                              context);
}

static void put_procedure(G_GNUC_UNUSED unw_addr_space_t space,
                          G_GNUC_UNUSED unw_proc_info_t *procedure, G_GNUC_UNUSED void *context) {}

static int no_dynamic_tables(G_GNUC_UNUSED unw_addr_space_t space,
                             G_GNUC_UNUSED unw_word_t *address, G_GNUC_UNUSED void *context) {
    return -UNW_ENOINFO;
}

static bool stack_word(const struct unwinder *unwinder, uint64_t address, unw_word_t *word) {
    uint64_t offset = address - unwinder->stack_address, size = unwinder->sample->stack_bytes;
    if (offset >= size || size - offset < sizeof *word)
        return false;
    memcpy(word, unwinder->sample->stack + offset, sizeof *word);
    return true;
}

static int access_memory(G_GNUC_UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *word,
                         int write, void *context) {
    const struct unwinder *unwinder = context;
    bool found = !write && (stack_word(unwinder, address, word) ||
                            (unwinder->image && image_word(unwinder->image, address, word)));
    return found ? 0 : -UNW_EINVAL;
}

static int access_register(G_GNUC_UNUSED unw_addr_space_t space, unw_regnum_t number,
                           unw_word_t *word, int write, void *context) {
    const struct unwinder *unwinder = context;
    if (write || number < 0 || number >= REGISTER_COUNT)
        return -UNW_EBADREG;
    *word = unwinder->registers[number];
    return 0;
}

static int no_floating_point(G_GNUC_UNUSED unw_addr_space_t space,
                             G_GNUC_UNUSED unw_regnum_t number, G_GNUC_UNUSED unw_fpreg_t *value,
                             G_GNUC_UNUSED int write, G_GNUC_UNUSED void *context) {
    return -UNW_EBADREG;
}

struct unwinder *unwinder_new(void) {
    struct unwinder *unwinder = g_new0(struct unwinder, 1);
    unwinder->space = unw_create_addr_space(
        &(unw_accessors_t){
            .find_proc_info = find_procedure,
            .put_unwind_info = put_procedure,
            .get_dyn_info_list_addr = no_dynamic_tables,
            .access_mem = access_memory,
            .access_reg = access_register,
            .access_fpreg = no_floating_point,
        },
        0);
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder) {
    unw_destroy_addr_space(unwinder->space);
    g_free(unwinder);
}

struct rule_search {
    uint64_t address;
    struct unwind_rule *rule;
};

static int keep_if_covering(void *context, void *state, size_t size, unw_word_t start,
                            unw_word_t end) {
    const struct rule_search *search = context;
    if (search->address < start || search->address >= end)
        return 0;
    search->rule->state = g_memdup2(state, size);
    return -UNW_ESTOPUNWIND;
}

static void find_rule(const struct unwinder *walking, struct site *site) {
    if (site->rule.known || !site->image)
        return;
    site->rule.known = true;
    site->rule.is_signal_frame = image_is_trampoline(site->image, site->frame.offset);
    if (site->rule.is_signal_frame)
        return;
    struct unwinder unwinder = *walking;
    unwinder.image = site->image;
    struct rule_search search = {image_address(site->image, site->frame.offset), &site->rule};
    unwinder.registers[REGISTER_PC] = search.address;
    unw_cursor_t cursor;
    if (search.address && unw_init_remote(&cursor, unwinder.space, &unwinder) == 0) {
        unw_reg_states_iterate(&cursor, keep_if_covering, &search);
        site->rule.is_signal_frame = unw_is_signal_frame(&cursor) > 0;
    }
}

// Moves the cursor's registers into `registers`. An epilogue's rule still places a register on the
// stack after it was popped. That slot was not copied, and the value that we have is the right one.
static void settle(struct unwinder *unwinder, unw_cursor_t *cursor) {
    unw_word_t values[REGISTER_COUNT];
    for (int number = 0; number < REGISTER_COUNT; number++) {
        if (unw_get_reg(cursor, number == REGISTER_PC ? UNW_REG_IP : number, &values[number]) != 0)
            values[number] = unwinder->registers[number];
    }
#if defined(__aarch64__)
    // Its number is UNW_REG_IP, so libunwind has answered with the program counter.
    values[UNW_AARCH64_X30] = unwinder->registers[UNW_AARCH64_X30];
#endif
    memcpy(unwinder->registers, values, sizeof values);
    unw_init_remote(cursor, unwinder->space, unwinder);
}

enum step { STEP_TO_CALLER, STEP_AT_ROOT, STEP_FAILED };

static enum step step_by_frame_pointer(struct unwinder *unwinder, unw_cursor_t *cursor) {
    settle(unwinder, cursor);
    unw_word_t *registers = unwinder->registers, frame = registers[REGISTER_FP];
    // Entry points clear it. In generated code it is more likely to be just another register.
    if (!frame)
        return unwinder->image ? STEP_AT_ROOT : STEP_FAILED;
    if (frame < registers[UNW_REG_SP] || !stack_word(unwinder, frame, &registers[REGISTER_FP]) ||
        !stack_word(unwinder, frame + sizeof frame, &registers[REGISTER_PC]))
        return STEP_FAILED;
    registers[UNW_REG_SP] = frame + 2 * sizeof frame;
    unwinder->followed_fp = true;
    unw_init_remote(cursor, unwinder->space, unwinder);
    return STEP_TO_CALLER;
}

// A stub has no frame: the return address is where the call left it.
static enum step step_out_of_stub(struct unwinder *unwinder, unw_cursor_t *cursor) {
    settle(unwinder, cursor);
    unw_word_t *registers = unwinder->registers;
#if defined(__x86_64__)
    if (!stack_word(unwinder, registers[UNW_REG_SP], &registers[REGISTER_PC]))
        return STEP_FAILED;
    registers[UNW_REG_SP] += sizeof *registers;
#else
    if (registers[REGISTER_PC] == registers[UNW_AARCH64_X30])
        return STEP_FAILED;
    registers[REGISTER_PC] = registers[UNW_AARCH64_X30];
#endif
    unw_init_remote(cursor, unwinder->space, unwinder);
    return STEP_TO_CALLER;
}

#if defined(__aarch64__)
// The kernel's signal frame has the registers in the same order as a sample.
static enum step step_over_signal(struct unwinder *unwinder, unw_cursor_t *cursor) {
    unw_word_t saved;
    unw_get_reg(cursor, UNW_REG_SP, &saved);
    saved += sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (!stack_word(unwinder, saved + number * sizeof saved, &unwinder->registers[number]))
            return STEP_FAILED;
    unw_init_remote(cursor, unwinder->space, unwinder);
    return STEP_TO_CALLER;
}

// A frame may go on above its record, so a frame pointer gives only a bound for the caller's stack
// pointer. The true one follows from where the caller's rule puts its own record.
static void correct_sp(struct unwinder *unwinder, unw_cursor_t *cursor, void *state) {
    unw_cursor_t trial = *cursor;
    unw_save_loc_t record;
    if (unw_apply_reg_state(&trial, state) <= 0 ||
        unw_get_save_loc(&trial, REGISTER_FP, &record) != 0 || record.type != UNW_SLT_MEMORY)
        return;
    uint64_t missing = unwinder->registers[REGISTER_FP] - record.u.addr;
    if (missing < unwinder->sample->stack_bytes) {
        unwinder->registers[UNW_REG_SP] += missing;
        unw_init_remote(cursor, unwinder->space, unwinder);
    }
}

// The lazy binder's tables omit the two words that a stub has pushed for it. Only there is the
// return address above the frame.
static void pop_binders_words(struct unwinder *unwinder, unw_cursor_t *cursor) {
    unw_save_loc_t link;
    unw_word_t sp;
    unw_get_save_loc(cursor, UNW_AARCH64_X30, &link);
    unw_get_reg(cursor, UNW_REG_SP, &sp);
    if (link.type != UNW_SLT_MEMORY || link.u.addr != sp + sizeof sp)
        return;
    settle(unwinder, cursor);
    unwinder->registers[UNW_REG_SP] += 2 * sizeof sp;
    unw_init_remote(cursor, unwinder->space, unwinder);
}
#endif

static enum step step(struct unwinder *unwinder, unw_cursor_t *cursor, struct site *site) {
    unwinder->image = site->image;
    find_rule(unwinder, site);
#if defined(__aarch64__)
    if (unwinder->followed_fp && site->rule.state)
        correct_sp(unwinder, cursor, site->rule.state);
    unwinder->followed_fp = false;
    if (site->rule.is_signal_frame && !site->rule.state)
        return step_over_signal(unwinder, cursor);
#endif
    if (!site->rule.state)
        return site->image && image_is_stub(site->image, site->frame.offset)
                   ? step_out_of_stub(unwinder, cursor)
                   : step_by_frame_pointer(unwinder, cursor);
    int result = unw_apply_reg_state(cursor, site->rule.state);
#if defined(__aarch64__)
    if (result > 0)
        pop_binders_words(unwinder, cursor);
#endif
    return result > 0 ? STEP_TO_CALLER : result == 0 ? STEP_AT_ROOT : STEP_FAILED;
}

// A return address is past its call, which may be the last instruction of a function. But no call
// leads to a signal's trampoline, or from the instruction that the signal interrupted.
static struct site *caller_site(const struct unwinder *unwinder, struct process *process,
                                const struct site *callee, uint64_t address) {
    if (!callee->rule.is_signal_frame) {
        struct site *call = process_site(process, address - 1, false);
        if (call)
            find_rule(unwinder, call);
        if (!call || !call->rule.is_signal_frame)
            return call;
    }
    return process_site(process, address, false);
}

uint64_t unwinder_leaf(const struct sample_fields *sample) {
    int position = 0;
    while (register_number(position) != REGISTER_PC)
        position++;
    return sample->registers[position];
}

bool unwinder_walk(struct unwinder *unwinder, struct process *process,
                   const struct sample_fields *sample, GPtrArray *frames) {
    for (int position = 0; position < REGISTER_COUNT; position++)
        unwinder->registers[register_number(position)] = sample->registers[position];
    unwinder->sample = sample;
    unwinder->followed_fp = false;
    unwinder->stack_address = unwinder->registers[UNW_REG_SP];

    struct site *site = process_site(process, unwinder->registers[REGISTER_PC], true);
    g_ptr_array_add(frames, &site->frame);
    unw_cursor_t cursor;
    if (sample->abi != PERF_SAMPLE_REGS_ABI_64 ||
        unw_init_remote(&cursor, unwinder->space, unwinder) != 0)
        return false;

    for (int depth = 1; depth < MAX_FRAMES; depth++) {
        enum step result = step(unwinder, &cursor, site);
        if (result != STEP_TO_CALLER)
            return result == STEP_AT_ROOT;
        if (depth == 1)
            settle(unwinder, &cursor);
        unw_word_t address;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        if (!address)
            return site->rule.state != NULL;
        site = caller_site(unwinder, process, site, address & RETURN_ADDRESS_MASK);
        if (!site)
            return false;
        g_ptr_array_add(frames, &site->frame);
    }
    return false;
}
