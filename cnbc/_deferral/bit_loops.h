/* Compiled for each instruction set by dispatch.h: those above the baseline count bits at once. */

/* The number of bits that two runs of n words have in common. */
KERNEL ptrdiff_t ISA(common_bits)(const uint64_t *a, const uint64_t *b, ptrdiff_t n) {
    ptrdiff_t total = 0;
#if ISA_VECTORS
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < n; i++) total += __builtin_popcountll(a[i] & b[i]);
#else
    for (ptrdiff_t i = 0; i < n; i++)
        for (uint64_t bits = a[i] & b[i]; bits; bits &= bits - 1) total++;
#endif
    return total;
}
