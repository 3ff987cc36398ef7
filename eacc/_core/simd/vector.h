/* Vectors of VECTOR_BYTES bytes, included by dispatch.h once for each instruction set.
 *
 * The types vf32, vf64, vi32 and vi64 hold LANES32 or LANES64 values, and take C's arithmetic and
 * bit operators. Without vector extensions they are plain scalars of one lane. For T = f32 or f64:
 *
 *   load_T(p), store_T(p, v), splat_T(x)     unaligned; also for i32 and i64
 *   min_T(a, b), max_T(a, b)                 unspecified for NaN, and for 0 against -0
 *   less_T(a, b), at_most_T(a, b)            one bit a lane, set where a < b or a <= b
 *   pick_T(a, b, x, y)                       integer lanes: x where a < b, else y
 *   bits_T(v), from_bits_T(v)                the same bytes as integers, and back
 *   sqrt_T(v)                                square roots
 *   fma_T(a, b, c)                           a * b + c, fused on all but SSE2 and plain C
 *
 * Where VECTOR_DOT is set, dot_bytes(sums, a, b) adds to each lane of the vi32 `sums` the products
 * of that lane's four bytes of `a` and of `b`. All are signed, but for those of `a` on x86.
 */
#ifndef EACC_VECTOR_H
#define EACC_VECTOR_H

#include <math.h>
#if ISA_X86
#include <immintrin.h>
#elif ISA_NEON
#include <arm_neon.h>
#endif

#define vf32 ISA(floats)
#define vf64 ISA(doubles)
#define vi32 ISA(ints)
#define vi64 ISA(longs)
#define LANES32 ((int)(sizeof(vf32) / 4))
#define LANES64 ((int)(sizeof(vf64) / 8))

#define load_f32 ISA(load_floats)
#define load_f64 ISA(load_doubles)
#define load_i32 ISA(load_ints)
#define load_i64 ISA(load_longs)
#define store_f32 ISA(store_floats)
#define store_f64 ISA(store_doubles)
#define store_i32 ISA(store_ints)
#define store_i64 ISA(store_longs)
#define splat_f32 ISA(splat_floats)
#define splat_f64 ISA(splat_doubles)
#define splat_i32 ISA(splat_ints)
#define splat_i64 ISA(splat_longs)
#define min_f32 ISA(min_floats)
#define min_f64 ISA(min_doubles)
#define max_f32 ISA(max_floats)
#define max_f64 ISA(max_doubles)
#define less_f32 ISA(less_floats)
#define less_f64 ISA(less_doubles)
#define at_most_f32 ISA(at_most_floats)
#define at_most_f64 ISA(at_most_doubles)
#define pick_f32 ISA(pick_floats)
#define pick_f64 ISA(pick_doubles)
#define bits_f32 ISA(bits_floats)
#define bits_f64 ISA(bits_doubles)
#define from_bits_f32 ISA(from_bits_floats)
#define from_bits_f64 ISA(from_bits_doubles)
#define sqrt_f32 ISA(sqrt_floats)
#define sqrt_f64 ISA(sqrt_doubles)
#define fma_f32 ISA(fma_floats)
#define fma_f64 ISA(fma_doubles)
#define dot_bytes ISA(dot_of_bytes)

#if ISA_VECTORS
#define VECTOR_SIZE __attribute__((vector_size(VECTOR_BYTES)))
#define TRUE_LANES(comparison) (comparison)
#else
#define VECTOR_SIZE
#define TRUE_LANES(comparison) (-(comparison))
#endif

#define DEFINE_MOVES(T, scalar)                                                           \
    KERNEL v##T load_##T(const scalar *p) { v##T v; memcpy(&v, p, sizeof v); return v; }  \
    KERNEL void store_##T(scalar *p, v##T v) { memcpy(p, &v, sizeof v); }                 \
    KERNEL v##T splat_##T(scalar x) { v##T zero = {0}; return x - zero; }

#define DEFINE_BITS(T, I)                                                                 \
    KERNEL v##I bits_##T(v##T v) { v##I r; memcpy(&r, &v, sizeof r); return r; }          \
    KERNEL v##T from_bits_##T(v##I v) { v##T r; memcpy(&r, &v, sizeof r); return r; }     \
    KERNEL v##I pick_##T(v##T a, v##T b, v##I x, v##I y) {                                \
        v##I less = (v##I)TRUE_LANES(a < b);                                              \
        return (x & less) | (y & ~less);                                                  \
    }

#define DEFINE_ORDER(T, minimum, maximum, less, at_most)                                  \
    KERNEL v##T min_##T(v##T a, v##T b) { return minimum; }                               \
    KERNEL v##T max_##T(v##T a, v##T b) { return maximum; }                               \
    KERNEL unsigned less_##T(v##T a, v##T b) { return less; }                             \
    KERNEL unsigned at_most_##T(v##T a, v##T b) { return at_most; }

#define DEFINE_ARITHMETIC(T, root, fused)                                                 \
    KERNEL v##T sqrt_##T(v##T a) { return root; }                                         \
    KERNEL v##T fma_##T(v##T a, v##T b, v##T c) { return fused; }

#define DEFINE_PORTABLE(T, scalar, I, integer, lanes)                                     \
    KERNEL unsigned ISA(pack_##T)(v##I truth) {                                           \
        integer x[lanes];                                                                 \
        unsigned bits = 0;                                                                \
        store_##I(x, truth);                                                              \
        for (int i = 0; i < lanes; i++) bits |= (unsigned)(x[i] & 1) << i;                \
        return bits;                                                                      \
    }                                                                                     \
    KERNEL v##T ISA(each_sqrt_##T)(v##T a) {                                              \
        scalar x[lanes];                                                                  \
        store_##T(x, a);                                                                  \
        for (int i = 0; i < lanes; i++) x[i] = (scalar)sqrt(x[i]);                        \
        return load_##T(x);                                                               \
    }                                                                                     \
    DEFINE_ORDER(T, from_bits_##T(pick_##T(a, b, bits_##T(a), bits_##T(b))),              \
                 from_bits_##T(pick_##T(b, a, bits_##T(a), bits_##T(b))),                 \
                 ISA(pack_##T)((v##I)(a < b)), ISA(pack_##T)((v##I)(a <= b)))             \
    DEFINE_ARITHMETIC(T, ISA(each_sqrt_##T)(a), a * b + c)
#endif

typedef float vf32 VECTOR_SIZE;
typedef double vf64 VECTOR_SIZE;
typedef int32_t vi32 VECTOR_SIZE;
typedef int64_t vi64 VECTOR_SIZE;

DEFINE_MOVES(f32, float)
DEFINE_MOVES(f64, double)
DEFINE_MOVES(i32, int32_t)
DEFINE_MOVES(i64, int64_t)
DEFINE_BITS(f32, i32)
DEFINE_BITS(f64, i64)

#if VECTOR_BYTES == 64
DEFINE_ORDER(f32, _mm512_min_ps(a, b), _mm512_max_ps(a, b),
             _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ))
DEFINE_ORDER(f64, _mm512_min_pd(a, b), _mm512_max_pd(a, b),
             _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ))
DEFINE_ARITHMETIC(f32, _mm512_sqrt_ps(a), _mm512_fmadd_ps(a, b, c))
DEFINE_ARITHMETIC(f64, _mm512_sqrt_pd(a), _mm512_fmadd_pd(a, b, c))
#elif VECTOR_BYTES == 32
DEFINE_ORDER(f32, _mm256_min_ps(a, b), _mm256_max_ps(a, b),
             _mm256_movemask_ps((vf32)(a < b)), _mm256_movemask_ps((vf32)(a <= b)))
DEFINE_ORDER(f64, _mm256_min_pd(a, b), _mm256_max_pd(a, b),
             _mm256_movemask_pd((vf64)(a < b)), _mm256_movemask_pd((vf64)(a <= b)))
DEFINE_ARITHMETIC(f32, _mm256_sqrt_ps(a), _mm256_fmadd_ps(a, b, c))
DEFINE_ARITHMETIC(f64, _mm256_sqrt_pd(a), _mm256_fmadd_pd(a, b, c))
#elif ISA_X86
DEFINE_ORDER(f32, _mm_min_ps(a, b), _mm_max_ps(a, b),
             _mm_movemask_ps((vf32)(a < b)), _mm_movemask_ps((vf32)(a <= b)))
DEFINE_ORDER(f64, _mm_min_pd(a, b), _mm_max_pd(a, b),
             _mm_movemask_pd((vf64)(a < b)), _mm_movemask_pd((vf64)(a <= b)))
DEFINE_ARITHMETIC(f32, _mm_sqrt_ps(a), a * b + c)
DEFINE_ARITHMETIC(f64, _mm_sqrt_pd(a), a * b + c)
#elif ISA_NEON
/* NEON cannot gather a bit from each lane: each true lane keeps its own, and these are added. */
DEFINE_ORDER(f32, vminq_f32(a, b), vmaxq_f32(a, b),
             vaddvq_u32(vcltq_f32(a, b) & ((uint32x4_t){1, 2, 4, 8})),
             vaddvq_u32(vcleq_f32(a, b) & ((uint32x4_t){1, 2, 4, 8})))
DEFINE_ORDER(f64, vminq_f64(a, b), vmaxq_f64(a, b),
             (unsigned)vaddvq_u64(vcltq_f64(a, b) & ((uint64x2_t){1, 2})),
             (unsigned)vaddvq_u64(vcleq_f64(a, b) & ((uint64x2_t){1, 2})))
DEFINE_ARITHMETIC(f32, vsqrtq_f32(a), vfmaq_f32(c, a, b))
DEFINE_ARITHMETIC(f64, vsqrtq_f64(a), vfmaq_f64(c, a, b))
#else
DEFINE_PORTABLE(f32, float, i32, int32_t, LANES32)
DEFINE_PORTABLE(f64, double, i64, int64_t, LANES64)
#endif

#if VECTOR_DOT && ISA_X86
KERNEL vi32 dot_bytes(vi32 sums, vi32 a, vi32 b) {
    return (vi32)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}
#elif VECTOR_DOT
/* Not vdotq_s32, which clang before 16 declares only if the whole file is compiled for it. */
KERNEL vi32 dot_bytes(vi32 sums, vi32 a, vi32 b) {
    __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
    return sums;
}
#endif
