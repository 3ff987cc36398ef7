/* Compile one file of vector loops for every instruction set, and choose among them at run time.
 *
 *     #define KERNELS "my_loops.h"
 *     #include "dispatch.h"
 *     #define my_loop(isa, ...) DISPATCH(isa, my_loop, __VA_ARGS__)
 *
 * my_loops.h has no include guard. It declares `KERNEL void ISA(my_loop)(...)` in terms of
 * vector.h, and `isa` comes from eacc._core.simd.cpu.instruction_set().
 *
 * Loops over bytes also define WITH_DOT, and use DISPATCH_DOT. They are compiled once more, with
 * VECTOR_DOT set, for the CPUs that have vector.h's `dot_bytes`.
 */
#include "isa.h"

#define VECTOR_DOT 0

#define ISA_SUFFIX baseline
#define VECTOR_BYTES 16
#define KERNEL static inline
#include "instance.h"

#if ISA_X86
#define ISA_SUFFIX avx2
#define VECTOR_BYTES 32
#define KERNEL static inline __attribute__((target("avx2,fma")))
#include "instance.h"

#define ISA_SUFFIX avx512
#define VECTOR_BYTES 64
#define KERNEL static inline __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma")))
#include "instance.h"
#endif

#undef VECTOR_DOT

#if defined(WITH_DOT) && (ISA_X86 || ISA_NEON)
#define VECTOR_DOT 1
#define ISA_SUFFIX dot
#if ISA_X86
#define VECTOR_BYTES 64
#define KERNEL \
    static inline __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma,avx512vnni")))
#else
#define VECTOR_BYTES 16
#if defined(__ARM_FEATURE_DOTPROD)
#define KERNEL static inline
#elif defined(__clang__)
#define KERNEL static inline __attribute__((target("dotprod")))
#else
#define KERNEL static inline __attribute__((target("arch=armv8.2-a+dotprod")))
#endif
#endif
#include "instance.h"
#undef VECTOR_DOT
#endif

#undef WITH_DOT
#undef KERNELS
