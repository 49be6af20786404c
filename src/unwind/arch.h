// All that the walker knows about the processor. Each header defines:
//
//   HH_HAS_WALKER            0 where stacks must come from libunwind
//   HH_REGISTER_*            DWARF's numbers: SP, FP, RETURN (the return address) and COUNT
//   HH_RECORD_ENDS_FRAME     whether the saved frame pointer and return address always end a frame
//   HH_CONTEXT_OFFSET        from the stack pointer in the signal trampoline to the ucontext_t
//   HH_TRAMPOLINE_CODE       the trampoline's instructions
//   HH_TRAMPOLINE_CALL       the offset of its system call
//   hh_context_pc, hh_context_register
//   hh_usual_pc_offset       where compilers put the return address, given a rule's fp_offset
//   hh_fiber_return_address  where a function that makecontext prepared will return to
//   hh_frameless_rule        how to step from an instruction that has no unwind data
//
// And where they differ from the defaults below:
//
//   HH_BINDER_PUSH           bytes that a stub pushes for the lazy binder, whose tables omit them
//   HH_HAS_BACK_CHAIN        whether every frame starts with its caller's stack pointer
//   HH_LIBUNWIND_FAULTS      whether libunwind is known to crash programs
//   HH_REGISTER_IN_COLUMN    our number for one of DWARF's, or HH_REGISTER_COUNT if we have none
//   hh_fixed_register        the value of a register that is the same in every frame, or 0
//   hh_plain_address         a saved return address without its signature
#pragma once

#include "base/compiler.h"

#include <string.h>
#include <ucontext.h>

// Bytes of code that hh_frameless_rule may look at.
#define HH_CODE_PEEK 4

// Where the return address is while a function's frame pointer is not its own.
struct hh_frameless {
    bool applies;
    int pushed; // bytes that the caller's stack pointer is above this one; 0: link register
};

#if defined(__x86_64__)
#include "unwind/arch_x86_64.h"
#elif defined(__aarch64__)
#include "unwind/arch_aarch64.h"
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#include "unwind/arch_ppc64le.h"
#elif defined(__riscv) && __riscv_xlen == 64
#include "unwind/arch_riscv64.h"
#else
#include "unwind/arch_other.h"
#endif

#ifndef __aarch64__
HH_INLINE uintptr_t hh_fixed_register(uint64_t number) {
    (void)number;
    return 0;
}

HH_INLINE uintptr_t hh_plain_address(uintptr_t saved) {
    return saved;
}
#endif

#ifndef HH_BINDER_PUSH
#define HH_BINDER_PUSH 0
#endif
#ifndef HH_HAS_BACK_CHAIN
#define HH_HAS_BACK_CHAIN 0
#endif
#ifndef HH_LIBUNWIND_FAULTS
#define HH_LIBUNWIND_FAULTS 0
#endif
#ifndef HH_REGISTER_IN_COLUMN
#define HH_REGISTER_IN_COLUMN(column) (column)
#endif
