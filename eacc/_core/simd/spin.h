/* A spin lock in one byte, which starts as 0. Hold it for a few instructions only. */
#ifndef EACC_SPIN_H
#define EACC_SPIN_H

#if defined(__GNUC__) || defined(__clang__)
static inline void spin_lock(char *flag) {
    while (__atomic_exchange_n(flag, 1, __ATOMIC_ACQUIRE))
        while (__atomic_load_n(flag, __ATOMIC_RELAXED)) {}
}
static inline void spin_unlock(char *flag) { __atomic_store_n(flag, 0, __ATOMIC_RELEASE); }
#else
#include <intrin.h>
static inline void spin_lock(char *flag) { while (_InterlockedExchange8(flag, 1)) {} }
static inline void spin_unlock(char *flag) { _InterlockedExchange8(flag, 0); }
#endif

#endif
