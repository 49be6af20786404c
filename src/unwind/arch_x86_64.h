// Included by arch.h, which describes each name.
#pragma once

#define HH_HAS_WALKER 1

enum { HH_REGISTER_FP = 6, HH_REGISTER_SP = 7, HH_REGISTER_RETURN = 16, HH_REGISTER_COUNT };

#define HH_RECORD_ENDS_FRAME 1
#define HH_CONTEXT_OFFSET 0
#define HH_TRAMPOLINE_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall
#define HH_TRAMPOLINE_CALL 7

HH_INLINE uintptr_t hh_context_pc(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

HH_INLINE uintptr_t hh_context_register(const ucontext_t *context, unsigned number) {
    static const uint8_t slots[HH_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return (uintptr_t)context->uc_mcontext.gregs[slots[number]];
}

HH_INLINE intptr_t hh_usual_pc_offset(intptr_t fp_offset, bool saves_fp) {
    (void)fp_offset, (void)saves_fp;
    return -8;
}

HH_INLINE uintptr_t hh_fiber_return_address(const ucontext_t *prepared) {
    return *(const uintptr_t *)hh_context_register(prepared, HH_REGISTER_SP);
}

HH_INLINE struct hh_frameless hh_frameless_rule(const uint8_t *code) {
    bool entering = code[0] == 0x55 || !memcmp(code, "\xf3\x0f\x1e\xfa", 4); // push %rbp; endbr64
    bool leaving = code[0] == 0xc3 || code[0] == 0xc2;                       // ret
    bool stub = !memcmp(code, "\xff\x25", 2) || !memcmp(code, "\xf2\xff\x25", 3); // jmp *slot(%rip)
    if (entering || leaving || stub)
        return (struct hh_frameless){true, 8};
    bool linking = !memcmp(code, "\x48\x89\xe5", 3) || !memcmp(code, "\x48\x8b\xec", 3);
    return (struct hh_frameless){linking, 16}; // mov %rsp, %rbp
}
