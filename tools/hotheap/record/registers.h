// The registers that a sample carries, and their numbers in libunwind.
#pragma once

#include <libunwind.h>

#if defined(__x86_64__)

// All general registers and the instruction pointer; not the flags and segments in between.
#define SAMPLED_REGISTER_MASK 0xff01ffu
#define RETURN_ADDRESS_MASK UINT64_MAX
enum { REGISTER_COUNT = 17, REGISTER_FP = UNW_X86_64_RBP, REGISTER_PC = UNW_X86_64_RIP };

// libunwind's number for the register at this position in a sample.
static inline int register_number(int position) {
    static const int low[] = {UNW_X86_64_RAX, UNW_X86_64_RBX, UNW_X86_64_RCX,
                              UNW_X86_64_RDX, UNW_X86_64_RSI, UNW_X86_64_RDI,
                              UNW_X86_64_RBP, UNW_X86_64_RSP, UNW_X86_64_RIP};
    return position < 9 ? low[position] : UNW_X86_64_R8 + position - 9;
}

#elif defined(__aarch64__)

#define SAMPLED_REGISTER_MASK 0x1ffffffffull
// A signed return address has its signature above these bits.
#define RETURN_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
enum { REGISTER_COUNT = 33, REGISTER_FP = UNW_AARCH64_X29, REGISTER_PC = UNW_AARCH64_PC };

static inline int register_number(int position) {
    return position;
}

#else
#error "Sampling other processes needs x86-64 or aarch64"
#endif
