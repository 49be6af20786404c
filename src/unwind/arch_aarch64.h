// Included by arch.h, which describes each name.
#pragma once

#include "base/syscall.h"

#include <linux/prctl.h>
#include <signal.h>

#define HH_HAS_WALKER 1
#define HH_BINDER_PUSH 16

enum { HH_REGISTER_FP = 29, HH_REGISTER_RETURN, HH_REGISTER_SP, HH_REGISTER_COUNT };

#define HH_RECORD_ENDS_FRAME 0
#define HH_CONTEXT_OFFSET sizeof(siginfo_t)
#define HH_TRAMPOLINE_CODE "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, #139; svc #0
#define HH_TRAMPOLINE_CALL 4

HH_INLINE uintptr_t hh_context_pc(const ucontext_t *context) {
    return context->uc_mcontext.pc;
}

HH_INLINE uintptr_t hh_context_register(const ucontext_t *context, unsigned number) {
    return number == HH_REGISTER_SP ? context->uc_mcontext.sp : context->uc_mcontext.regs[number];
}

HH_INLINE uintptr_t hh_fixed_register(uint64_t number) {
    enum { WORDS_IN_VECTOR = 46 }; // SVE's VG
    long vector = number == WORDS_IN_VECTOR ? HH_SYSCALL(SYS_prctl, PR_SVE_GET_VL) : 0;
    return vector > 0 ? (uintptr_t)(vector & PR_SVE_VL_LEN_MASK) / 8 : 0;
}

HH_INLINE uintptr_t hh_plain_address(uintptr_t saved) {
    // XPACLRI, which does nothing on processors without pointer authentication.
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link));
    return link;
}

HH_INLINE intptr_t hh_usual_pc_offset(intptr_t fp_offset, bool saves_fp) {
    return fp_offset + 8 * saves_fp;
}

HH_INLINE uintptr_t hh_fiber_return_address(const ucontext_t *prepared) {
    return hh_context_register(prepared, HH_REGISTER_RETURN);
}

HH_INLINE struct hh_frameless hh_frameless_rule(const uint8_t *code) {
    static const struct {
        uint32_t mask, bits;
    } patterns[] = {
        {0xffc07fff, 0xa9807bfd}, // stp x29, x30, [sp, #-N]!
        {0xffc003ff, 0x910003fd}, // add x29, sp, #N
        {0xffffffff, 0xd65f03c0}, // ret
        {0xffffff3f, 0xd503241f}, // bti
        {0xffffff3f, 0xd503233f}, // paciasp, autiasp and their twins for the B key
        // The linker's stubs, which have no unwind data:
        {0x9f00001f, 0x90000010}, // adrp x16, page
        {0xffc003ff, 0xf9400211}, // ldr x17, [x16, #N]
        {0xffc003ff, 0x91000210}, // add x16, x16, #N
        {0xffffffdf, 0xd61f0200}, // br x16 or x17
    };
    uint32_t instruction;
    memcpy(&instruction, code, sizeof instruction);
    for (size_t i = 0; i < HH_COUNT(patterns); i++)
        if ((instruction & patterns[i].mask) == patterns[i].bits)
            return (struct hh_frameless){true, 0};
    return (struct hh_frameless){false, 0};
}
