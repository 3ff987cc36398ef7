/* Rounding a point to a *code*: one byte for each axis, and a scale.
 *
 * The axes come in segments, and a segment has two halves: the first two axes of every four, and
 * the other two. No half of a code is longer than 181, so by Cauchy-Schwarz the dot product of two
 * halves fits in 16 bits. Sums run in 16 fixed lanes, so every CPU makes the same codes.
 */
#ifndef EACC_ROUNDING_H
#define EACC_ROUNDING_H
#include <math.h>

enum {
    SEGMENT = 128,
    LONGEST_HALF = 177, /* rounding 64 axes can add 4 */
    ZERO_CODE = 90      /* also the largest magnitude: two products must fit in 16 bits */
};

typedef struct {
    float scale;
    float square; /* of the norm of the rounded point */
    float error;  /* at least its distance from the true point */
} Coding;

/* A point's stored values, which `factor` turns into its coordinates. */
typedef struct {
    const void *values;
    int single;
    double factor;
} Stored;

static inline ALWAYS_INLINE double coordinate(Stored point, int single, ptrdiff_t axis) {
    const float *floats = (const float *)point.values;
    return (single ? floats[axis] : ((const double *)point.values)[axis]) * point.factor;
}
#endif

/* Write (point - origin) * unit. Clipping keeps squares finite, and lengthens no distance. */
KERNEL void ISA(shift_point)(Stored point, const double *origin, double unit, ptrdiff_t d,
                             float *out) {
    for (ptrdiff_t axis = 0; axis < d; axis++)
        out[axis] = (float)((coordinate(point, point.single, axis) - origin[axis]) * unit);
    for (ptrdiff_t axis = 0; axis < d; axis += LANES32) { /* `out` is padded */
        vf32 low = splat_f32(-0x1p50f), high = splat_f32(0x1p50f);
        store_f32(out + axis, min_f32(max_f32(load_f32(out + axis), low), high));
    }
}

/* The least scale at which a point's code keeps both limits. `width` is a multiple of 16. */
KERNEL float ISA(least_scale)(const float *x, ptrdiff_t width) {
    float longest = 0, largest = 0x1p-100f, lanes[16];
    vf32 squares = splat_f32(0);
    for (ptrdiff_t start = 0; start < width; start += SEGMENT) {
        float halves[2] = {0, 0};
        for (int lane = 0; lane < 16; lane += LANES32) {
            vf32 sums = splat_f32(0);
            for (ptrdiff_t axis = start; axis < start + SEGMENT && axis < width; axis += 16) {
                vf32 square = load_f32(x + axis + lane) * load_f32(x + axis + lane);
                sums += square;
                squares = max_f32(squares, square);
            }
            store_f32(lanes + lane, sums);
        }
        for (int lane = 0; lane < 16; lane++) halves[lane / 2 % 2] += lanes[lane];
        for (int half = 0; half < 2; half++) longest = halves[half] > longest ? halves[half] : longest;
    }
    store_f32(lanes, squares);
    for (int lane = 0; lane < LANES32; lane++) largest = lanes[lane] > largest ? lanes[lane] : largest;
    float by_length = sqrtf(longest) / LONGEST_HALF, by_size = sqrtf(largest) / ZERO_CODE;
    return by_length > by_size ? by_length : by_size;
}

/* Write the code of a point, and leave in `x` what it lost, in steps of the scale. */
KERNEL Coding ISA(round_point)(float *x, ptrdiff_t width, uint8_t *code) {
    float scale = ISA(least_scale)(x, width), inverse = 1 / scale, lanes[16], lost = 0;
    int32_t square = 0;
    for (ptrdiff_t axis = 0; axis < width; axis++) {
        float steps = x[axis] * inverse;
        int32_t nearest = (int32_t)(steps + (ZERO_CODE + 0.5f)) - ZERO_CODE;
        code[axis] = (uint8_t)(nearest + ZERO_CODE);
        square += nearest * nearest;
        x[axis] = steps - (float)nearest;
    }
    for (int lane = 0; lane < 16; lane += LANES32) {
        vf32 sums = splat_f32(0);
        for (ptrdiff_t axis = lane; axis < width; axis += 16)
            sums += load_f32(x + axis) * load_f32(x + axis);
        store_f32(lanes + lane, sums);
    }
    for (int lane = 0; lane < 16; lane++) lost += lanes[lane];
    /* The other two terms cover float32's rounding and underflow, here and in the estimates. */
    float error = scale * (sqrtf(lost) + 0x1p-10f * sqrtf((float)square)) + 0x1p-50f;
    Coding coding = {scale, scale * scale * (float)square, error};
    return coding;
}

KERNEL ALWAYS_INLINE double ISA(sum_squares)(Stored a, int a_single, Stored b, int b_single,
                                             ptrdiff_t d) {
    double sums[16] = {0};
    ptrdiff_t axis = 0;
    for (; axis + 16 <= d; axis += 16)
        for (int lane = 0; lane < 16; lane++) {
            double gap = coordinate(a, a_single, axis + lane) - coordinate(b, b_single, axis + lane);
            sums[lane] += gap * gap;
        }
    for (int lane = 0; lane < 8; lane++) sums[lane] += sums[lane + 8];
    for (int lane = 0; lane < 4; lane++) sums[lane] += sums[lane + 4];
    double total = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; axis < d; axis++) {
        double gap = coordinate(a, a_single, axis) - coordinate(b, b_single, axis);
        total += gap * gap;
    }
    return total;
}

/* The d² between two points themselves. It is that of lengths.pxd, but for the order of the sum. */
KERNEL double ISA(measure_pair)(Stored a, Stored b, ptrdiff_t d) {
    if (a.single && b.single) return ISA(sum_squares)(a, 1, b, 1, d);
    if (!a.single && !b.single) return ISA(sum_squares)(a, 0, b, 0, d);
    return ISA(sum_squares)(a.single ? a : b, 1, a.single ? b : a, 0, d);
}
