/* The widest instruction set that this CPU has and that the system lets a process use. */
#include "isa.h"

#if ISA_X86
#include <cpuid.h>

#define ISA_NAMES "baseline avx2 avx512 avx512vnni"

static int has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

/* Not __builtin_cpu_supports, which always says no when zig has linked it. */
static int widest_isa(void) {
    enum { YMM_STATE = 0x06, ZMM_STATE = 0xE0 };
    unsigned eax, ebx, ecx, edx, saved_state;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA))
        return ISA_BASELINE;
    __asm__ volatile("xgetbv" : "=a"(saved_state), "=d"(edx) : "c"(0));
    if (!has_all(saved_state, YMM_STATE) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !has_all(ebx, bit_AVX2))
        return ISA_BASELINE;
    if (!has_all(saved_state, ZMM_STATE) ||
        !has_all(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL))
        return ISA_AVX2;
    return has_all(ecx, bit_AVX512VNNI) ? ISA_DOT : ISA_AVX512;
}

#else
#define ISA_NAMES "baseline dotprod"

#if ISA_NEON && defined(__ARM_FEATURE_DOTPROD) /* as on every Apple-silicon Mac */
static int widest_isa(void) { return ISA_DOT; }
#elif ISA_NEON && defined(__linux__)
#include <sys/auxv.h>
static int widest_isa(void) {
    enum { ASIMDDP = 1 << 20 }; /* old C libraries do not name it */
    return getauxval(AT_HWCAP) & ASIMDDP ? ISA_DOT : ISA_BASELINE;
}
#else
static int widest_isa(void) { return ISA_BASELINE; }
#endif
#endif
