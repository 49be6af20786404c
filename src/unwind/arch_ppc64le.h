// Included by arch.h, which describes each name.
#pragma once

#define HH_HAS_WALKER 1
#define HH_HAS_BACK_CHAIN 1
// It checks none of its reads on this processor.
#define HH_LIBUNWIND_FAULTS 1

// Only the kernel's signal trampoline has a column for the program counter.
enum {
    HH_REGISTER_SP = 1,
    HH_REGISTER_FP = 31,
    HH_REGISTER_RETURN,
    HH_REGISTER_PC,
    HH_REGISTER_COUNT
};

#define HH_REGISTER_IN_COLUMN(column)                                                              \
    ((column) < 32    ? (column)                                                                   \
     : (column) == 65 ? HH_REGISTER_RETURN                                                         \
     : (column) == 67 ? HH_REGISTER_PC                                                             \
                      : HH_REGISTER_COUNT)

#define HH_RECORD_ENDS_FRAME 1
#define HH_CONTEXT_OFFSET 128
// addi r1, r1, 128; li r0, 172; sc
#define HH_TRAMPOLINE_CODE "\x80\x00\x21\x38\xac\x00\x00\x38\x02\x00\x00\x44"
#define HH_TRAMPOLINE_CALL 0 // the first instruction moves the stack pointer; then tables apply

HH_INLINE uintptr_t hh_context_register(const ucontext_t *context, unsigned number) {
    enum { NIP = 32, LINK = 36 };
    return context->uc_mcontext.gp_regs[number == HH_REGISTER_RETURN ? LINK
                                        : number == HH_REGISTER_PC   ? NIP
                                                                     : number];
}

HH_INLINE uintptr_t hh_context_pc(const ucontext_t *context) {
    return hh_context_register(context, HH_REGISTER_PC);
}

// The return address is in the caller's frame, where no shortcut reaches.
HH_INLINE intptr_t hh_usual_pc_offset(intptr_t fp_offset, bool saves_fp) {
    (void)fp_offset, (void)saves_fp;
    return 0;
}

HH_INLINE uintptr_t hh_fiber_return_address(const ucontext_t *prepared) {
    return hh_context_register(prepared, HH_REGISTER_RETURN);
}

HH_INLINE struct hh_frameless hh_frameless_rule(const uint8_t *code) {
    uint32_t instruction;
    memcpy(&instruction, code, sizeof instruction);
    bool entering = instruction == 0x7c0802a6, leaving = instruction == 0x4e800020; // mflr r0; blr
    return (struct hh_frameless){entering || leaving, 0};
}
