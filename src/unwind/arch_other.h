// Included by arch.h, which describes each name. Here libunwind does the stepping, and only the
// interrupted instruction's address is needed.
#pragma once

#define HH_HAS_WALKER 0

enum { HH_REGISTER_FP, HH_REGISTER_SP, HH_REGISTER_RETURN, HH_REGISTER_COUNT };

#define HH_RECORD_ENDS_FRAME 1
#define HH_CONTEXT_OFFSET 0
#define HH_TRAMPOLINE_CODE ""
#define HH_TRAMPOLINE_CALL 0

HH_INLINE uintptr_t hh_context_pc(const ucontext_t *context) {
#if defined(__s390x__)
    return context->uc_mcontext.psw.addr;
#elif defined(__loongarch__)
    return context->uc_mcontext.__pc;
#else
#error "Say where ucontext_t keeps the program counter on this architecture."
#endif
}

HH_INLINE uintptr_t hh_context_register(const ucontext_t *context, unsigned number) {
    (void)context, (void)number;
    return 0;
}

HH_INLINE intptr_t hh_usual_pc_offset(intptr_t fp_offset, bool saves_fp) {
    (void)saves_fp;
    return fp_offset;
}

HH_INLINE uintptr_t hh_fiber_return_address(const ucontext_t *prepared) {
    (void)prepared;
    return 0;
}

HH_INLINE struct hh_frameless hh_frameless_rule(const uint8_t *code) {
    (void)code;
    return (struct hh_frameless){false, 0};
}
