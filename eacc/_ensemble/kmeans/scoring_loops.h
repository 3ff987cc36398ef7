/* The loops of scoring.h, compiled once for each instruction set. */

#include "lanes.h"

#define LANES ((int)(sizeof(vreal) / sizeof(real)))
#define NAME(name) ISA(REAL(name))

#define real float
#define integer int32_t
#define REAL(name) name##_f32
#define INTEGER(name) name##_i32
#define vreal vf32
#define vinteger vi32
#define multiply_add fma_f32
#include "one_precision.h"

#define real double
#define integer int64_t
#define REAL(name) name##_f64
#define INTEGER(name) name##_i64
#define vreal vf64
#define vinteger vi64
#define multiply_add(a, b, c) ((a) * (b) + (c))
#include "one_precision.h"

#undef LANES
#undef NAME

/* A bit for each lane in which two integers differ. */
KERNEL uint64_t ISA(differing_lanes)(vi32 a, vi32 b) {
    return less_f32(splat_f32(0), from_bits_f32(TRUE_LANES(a != b) & bits_f32(splat_f32(1))));
}

/* A bit for each row of a leaf whose two labels differ. */
KERNEL uint64_t ISA(differing_rows)(const int32_t *a, const int32_t *b) {
    uint64_t rows = 0;
    for (int row = 0; row < LEAF; row += LANES32)
        rows |= ISA(differing_lanes)(load_i32(a + row), load_i32(b + row)) << row;
    return rows;
}

/* List and count the distinct labels of a leaf. */
KERNEL int ISA(list_distinct)(const int32_t *labels, int32_t *distinct) {
    int count = 0;
    for (uint64_t unlisted = ~0ULL; unlisted;) {
        const int32_t label = distinct[count++] = labels[lowest_bit(unlisted)];
        uint64_t others = 0;
        for (int row = 0; row < LEAF; row += LANES32)
            others |= ISA(differing_lanes)(load_i32(labels + row), splat_i32(label)) << row;
        unlisted &= others;
    }
    return count;
}
