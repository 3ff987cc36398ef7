/* What the k-means loops need beyond vector.h. Compiled once for each instruction set.
 *
 *   smallest_T(v)            the least lane
 *   keep_T(to, from, bits)   pack and count the lanes whose bits are set; may write a whole vector
 *   IN_REGISTER(v)           stop the compiler from loading v again for each use
 */
#ifndef EACC_LANES_H
#define EACC_LANES_H

#define smallest_f32 ISA(smallest_floats)
#define smallest_f64 ISA(smallest_doubles)
#define keep_f32 ISA(keep_floats)
#define keep_f64 ISA(keep_doubles)

#if ISA_X86
#define IN_REGISTER(v) __asm__("" : "+v"(v))
#else
#define IN_REGISTER(v) (void)(v)
#endif

#define DEFINE_PORTABLE_SMALLEST(T, scalar, lanes)                                 \
    KERNEL scalar smallest_##T(v##T v) {                                           \
        scalar x[lanes];                                                           \
        store_##T(x, v);                                                           \
        for (int i = 1; i < lanes; i++) x[0] = x[i] < x[0] ? x[i] : x[0];          \
        return x[0];                                                               \
    }
#define DEFINE_PORTABLE_KEEP(T, scalar, lanes)                                     \
    KERNEL int keep_##T(scalar *to, const scalar *from, unsigned bits) {           \
        int kept = 0;                                                              \
        for (int i = 0; i < lanes; i++) {                                          \
            memcpy(to + kept, from + i, sizeof *to);                               \
            kept += bits >> i & 1;                                                 \
        }                                                                          \
        return kept;                                                               \
    }

/* SET_BITS[b] holds the positions of the set bits of the byte b, four bits each. */
#define SET_1(rest) (rest), (rest) << 4
#define SET_2(rest) SET_1(rest), SET_1((rest) << 4 | 1)
#define SET_3(rest) SET_2(rest), SET_2((rest) << 4 | 2)
#define SET_4(rest) SET_3(rest), SET_3((rest) << 4 | 3)
#define SET_5(rest) SET_4(rest), SET_4((rest) << 4 | 4)
#define SET_6(rest) SET_5(rest), SET_5((rest) << 4 | 5)
#define SET_7(rest) SET_6(rest), SET_6((rest) << 4 | 6)
#if ISA_X86
static const uint32_t SET_BITS[256] = {SET_7(0u), SET_7(7u)};
#endif
#endif

#if VECTOR_BYTES == 64
KERNEL float smallest_f32(vf32 v) { return _mm512_reduce_min_ps(v); }
KERNEL double smallest_f64(vf64 v) { return _mm512_reduce_min_pd(v); }
KERNEL int keep_f32(float *to, const float *from, unsigned bits) {
    store_f32(to, _mm512_maskz_compress_ps(bits, load_f32(from)));
    return __builtin_popcount(bits);
}
KERNEL int keep_f64(double *to, const double *from, unsigned bits) {
    store_f64(to, _mm512_maskz_compress_pd(bits, load_f64(from)));
    return __builtin_popcount(bits);
}
#elif VECTOR_BYTES == 32
KERNEL float smallest_f32(vf32 v) {
    __m128 half = _mm_min_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    half = _mm_min_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_min_ss(half, _mm_movehdup_ps(half)));
}
KERNEL int keep_f32(float *to, const float *from, unsigned bits) {
    vi32 positions = splat_i32((int32_t)SET_BITS[bits]) >> (vi32){0, 4, 8, 12, 16, 20, 24, 28};
    store_f32(to, _mm256_permutevar8x32_ps(load_f32(from), (__m256i)positions));
    return __builtin_popcount(bits);
}
DEFINE_PORTABLE_SMALLEST(f64, double, LANES64)
DEFINE_PORTABLE_KEEP(f64, double, LANES64)
#else
#if ISA_NEON
KERNEL float smallest_f32(vf32 v) { return vminvq_f32(v); }
KERNEL double smallest_f64(vf64 v) { return vminvq_f64(v); }
#else
DEFINE_PORTABLE_SMALLEST(f32, float, LANES32)
DEFINE_PORTABLE_SMALLEST(f64, double, LANES64)
#endif
DEFINE_PORTABLE_KEEP(f32, float, LANES32)
DEFINE_PORTABLE_KEEP(f64, double, LANES64)
#endif
