/* The instruction sets that kernels are compiled for, and what the compiler offers on each. */
#ifndef EACC_ISA_H
#define EACC_ISA_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { ISA_BASELINE, ISA_AVX2, ISA_AVX512 };

/* -DEACC_PLAIN_C builds what a compiler without vector extensions gets. */
#if defined(__GNUC__) && !defined(EACC_PLAIN_C)
#define ISA_VECTORS 1
#define ALWAYS_INLINE __attribute__((always_inline))
#define prefetch(address) __builtin_prefetch(address)
#define lowest_bit(bits) __builtin_ctzll(bits)
#else
#define ISA_VECTORS 0
#define ALWAYS_INLINE
#define prefetch(address) ((void)(address))
static inline int lowest_bit(uint64_t bits) {
    int position = 0;
    while (!(bits >> position & 1)) position++;
    return position;
}
#endif

#if ISA_VECTORS && defined(__x86_64__)
#define ISA_X86 1
#define DISPATCH(isa, name, ...)                          \
    ((isa) == ISA_AVX512 ? name##_avx512(__VA_ARGS__)     \
     : (isa) == ISA_AVX2 ? name##_avx2(__VA_ARGS__)       \
                         : name##_baseline(__VA_ARGS__))
#else
#define ISA_X86 0
#define DISPATCH(isa, name, ...) name##_baseline(__VA_ARGS__)
#endif

/* ISA(name) is `name` with the suffix of the instruction set being compiled. */
#define ISA_PASTE(name, suffix) name##_##suffix
#define ISA_EXPAND(name, suffix) ISA_PASTE(name, suffix)
#define ISA(name) ISA_EXPAND(name, ISA_SUFFIX)

static inline int widest_isa(void) {
#if ISA_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return ISA_BASELINE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return ISA_AVX512;
    return ISA_AVX2;
#else
    return ISA_BASELINE;
#endif
}

#endif
