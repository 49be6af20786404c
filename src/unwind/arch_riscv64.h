// Included by arch.h, which describes each name.
#pragma once

#include <signal.h>

#define HH_HAS_WALKER 1

enum { HH_REGISTER_RETURN = 1, HH_REGISTER_SP, HH_REGISTER_FP = 8, HH_REGISTER_COUNT = 32 };

#define HH_RECORD_ENDS_FRAME 1
#define HH_CONTEXT_OFFSET sizeof(siginfo_t)
#define HH_TRAMPOLINE_CODE "\x93\x08\xb0\x08\x73\x00\x00\x00" // li a7, 139; ecall
#define HH_TRAMPOLINE_CALL 4

HH_INLINE uintptr_t hh_context_pc(const ucontext_t *context) {
    return context->uc_mcontext.__gregs[REG_PC];
}

// The program counter has the place of x0, which is always 0.
HH_INLINE uintptr_t hh_context_register(const ucontext_t *context, unsigned number) {
    return number ? context->uc_mcontext.__gregs[number] : 0;
}

HH_INLINE intptr_t hh_usual_pc_offset(intptr_t fp_offset, bool saves_fp) {
    return fp_offset + 8 * saves_fp;
}

// A fiber starts at a compressed call of its function.
HH_INLINE uintptr_t hh_fiber_return_address(const ucontext_t *prepared) {
    return hh_context_pc(prepared) + 2;
}

// A return, or one of the linker's stubs, which have no unwind data.
HH_INLINE struct hh_frameless hh_frameless_rule(const uint8_t *code) {
    uint32_t instruction;
    memcpy(&instruction, code, sizeof instruction);
    return (struct hh_frameless){(instruction & 0xffff) == 0x8082 ||       // ret
                                     (instruction & 0xfff) == 0xe17 ||     // auipc t3, page
                                     (instruction & 0xfffff) == 0xe3e03 || // ld t3, N(t3)
                                     instruction == 0xe0367,               // jalr t1, t3
                                 0};
}
