/* The loops of scoring.h, compiled once for each instruction set. */

#define real float
#define integer int32_t
#define REAL(name) name##_f32
#define INTEGER(name) name##_i32
#define vreal vf32
#define vinteger vi32
#define multiply_add fma_f32
#include "distance_loops.h"

#define real double
#define integer int64_t
#define REAL(name) name##_f64
#define INTEGER(name) name##_i64
#define vreal vf64
#define vinteger vi64
#define multiply_add(a, b, c) ((a) * (b) + (c))
#include "distance_loops.h"

/* A bit for each row of a leaf whose two labels differ. */
KERNEL uint64_t ISA(differing_rows)(const int32_t *a, const int32_t *b) {
    const vf32 zero = splat_f32(0), one = splat_f32(1);
    uint64_t rows = 0;
    for (int row = 0; row < LEAF; row += LANES32) {
        vi32 differ = TRUE_LANES(load_i32(a + row) != load_i32(b + row));
        rows |= (uint64_t)less_f32(zero, from_bits_f32(differ & bits_f32(one))) << row;
    }
    return rows;
}

/* A bit for each of the first `count` of 64 points, [feature][point], within `radius` of a box.
 * The bits past `count` mean nothing. */
KERNEL uint64_t ISA(near_box)(const double *points, ptrdiff_t count, ptrdiff_t n_features,
                              const double *low, const double *high, double radius) {
    uint64_t near = 0;
    for (int first = 0; first < count; first += 4 * LANES64) {
        vf64 sum[4] = {0};
        for (ptrdiff_t j = 0; j < n_features; j++)
            for (int v = 0; v < 4; v++) {
                vf64 x = load_f64(points + 64 * j + first + v * LANES64);
                vf64 outside = x - min_f64(max_f64(x, splat_f64(low[j])), splat_f64(high[j]));
                sum[v] += outside * outside;
            }
        for (int v = 0; v < 4; v++)
            near |= (uint64_t)at_most_f64(sum[v], splat_f64(radius * radius))
                    << (first + v * LANES64);
    }
    return near;
}
