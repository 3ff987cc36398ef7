/* The loops in KERNELS, for the one instruction set that dispatch.h has just described. */
#include "vector.h"
#include KERNELS
#undef ISA_SUFFIX
#undef VECTOR_BYTES
#undef KERNEL
