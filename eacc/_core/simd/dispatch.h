/* Compile one file of vector loops for every instruction set, and choose among them at run time.
 *
 *     #define KERNELS "my_loops.h"
 *     #include "dispatch.h"
 *     #define my_loop(isa, ...) DISPATCH(isa, my_loop, __VA_ARGS__)
 *
 * my_loops.h has no include guard. It declares `KERNEL void ISA(my_loop)(...)` in terms of
 * vector.h, and `isa` comes from eacc._core.simd.cpu.instruction_set().
 */
#include "isa.h"

#define ISA_SUFFIX baseline
#define VECTOR_BYTES 16
#define KERNEL static inline
#include "vector.h"
#include KERNELS
#undef ISA_SUFFIX
#undef VECTOR_BYTES
#undef KERNEL

#if ISA_X86
#define ISA_SUFFIX avx2
#define VECTOR_BYTES 32
#define KERNEL static inline __attribute__((target("avx2,fma")))
#include "vector.h"
#include KERNELS
#undef ISA_SUFFIX
#undef VECTOR_BYTES
#undef KERNEL

#define ISA_SUFFIX avx512
#define VECTOR_BYTES 64
#define KERNEL static inline __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma")))
#include "vector.h"
#include KERNELS
#undef ISA_SUFFIX
#undef VECTOR_BYTES
#undef KERNEL
#endif

#undef KERNELS
