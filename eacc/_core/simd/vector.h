/* Vectors of VECTOR_BYTES bytes, included by dispatch.h once for each instruction set.
 *
 * The types vf32, vf64, vi32 and vi64 hold LANES32 or LANES64 values, and take C's arithmetic and
 * bit operators. Without vector extensions they are plain scalars of one lane. For T = f32 or f64:
 *
 *   load_T(p), store_T(p, v), splat_T(x)     unaligned; also for i32 and i64
 *   min_T(a, b), max_T(a, b)                 b where either is NaN
 *   less_T(a, b), at_most_T(a, b)            one bit a lane, set where a < b or a <= b
 *   pick_T(a, b, x, y)                       integer lanes: x where a < b, else y
 *   bits_T(v), from_bits_T(v)                the same bytes as integers, and back
 *   fma_f32(a, b, c)                         a * b + c, fused where the CPU can
 */
#ifndef EACC_VECTOR_H
#define EACC_VECTOR_H

#if ISA_X86
#include <immintrin.h>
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
#define fma_f32 ISA(fma_floats)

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

#define DEFINE_PORTABLE_ORDER(T, I, integer)                                              \
    KERNEL unsigned ISA(pack_##T)(v##I truth) {                                           \
        integer lanes[sizeof(v##I) / sizeof(integer)];                                    \
        unsigned bits = 0;                                                                \
        store_##I(lanes, truth);                                                          \
        for (size_t i = 0; i < sizeof(v##I) / sizeof(integer); i++)                       \
            bits |= (unsigned)(lanes[i] & 1) << i;                                        \
        return bits;                                                                      \
    }                                                                                     \
    DEFINE_ORDER(T, from_bits_##T(pick_##T(a, b, bits_##T(a), bits_##T(b))),              \
                 from_bits_##T(pick_##T(b, a, bits_##T(a), bits_##T(b))),                 \
                 ISA(pack_##T)((v##I)(a < b)), ISA(pack_##T)((v##I)(a <= b)))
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
KERNEL vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return _mm512_fmadd_ps(a, b, c); }
#elif VECTOR_BYTES == 32
DEFINE_ORDER(f32, _mm256_min_ps(a, b), _mm256_max_ps(a, b),
             _mm256_movemask_ps((vf32)(a < b)), _mm256_movemask_ps((vf32)(a <= b)))
DEFINE_ORDER(f64, _mm256_min_pd(a, b), _mm256_max_pd(a, b),
             _mm256_movemask_pd((vf64)(a < b)), _mm256_movemask_pd((vf64)(a <= b)))
KERNEL vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return _mm256_fmadd_ps(a, b, c); }
#elif ISA_X86
DEFINE_ORDER(f32, _mm_min_ps(a, b), _mm_max_ps(a, b),
             _mm_movemask_ps((vf32)(a < b)), _mm_movemask_ps((vf32)(a <= b)))
DEFINE_ORDER(f64, _mm_min_pd(a, b), _mm_max_pd(a, b),
             _mm_movemask_pd((vf64)(a < b)), _mm_movemask_pd((vf64)(a <= b)))
KERNEL vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return a * b + c; }
#else
DEFINE_PORTABLE_ORDER(f32, i32, int32_t)
DEFINE_PORTABLE_ORDER(f64, i64, int64_t)
KERNEL vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return a * b + c; }
#endif
