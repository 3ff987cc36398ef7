/* The instruction sets that kernels are compiled for, and what the compiler offers on each. */
#ifndef EACC_ISA_H
#define EACC_ISA_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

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
#define ISA_NEON 0
enum { ISA_BASELINE, ISA_AVX2, ISA_AVX512, ISA_DOT };
#define DISPATCH(isa, name, ...)                          \
    ((isa) >= ISA_AVX512 ? name##_avx512(__VA_ARGS__)     \
     : (isa) == ISA_AVX2 ? name##_avx2(__VA_ARGS__)       \
                         : name##_baseline(__VA_ARGS__))
#else
#define ISA_X86 0
#if ISA_VECTORS && defined(__aarch64__)
#define ISA_NEON 1
#else
#define ISA_NEON 0
#endif
enum { ISA_BASELINE, ISA_DOT };
#define DISPATCH(isa, name, ...) name##_baseline(__VA_ARGS__)
#endif

/* ISA_DOT adds dot products of bytes to the set before it: VNNI to AVX-512, or SDOT to NEON. */
#if ISA_X86 || ISA_NEON
#define DISPATCH_DOT(isa, name, ...) \
    ((isa) == ISA_DOT ? name##_dot(__VA_ARGS__) : DISPATCH(isa, name, __VA_ARGS__))
#else
#define DISPATCH_DOT DISPATCH
#endif

/* ISA(name) is `name` with the suffix of the instruction set being compiled. */
#define ISA_PASTE(name, suffix) name##_##suffix
#define ISA_EXPAND(name, suffix) ISA_PASTE(name, suffix)
#define ISA(name) ISA_EXPAND(name, ISA_SUFFIX)

#endif
