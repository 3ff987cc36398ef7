/* The vector loops of the packed search, which serves GROUP queries at once, one in each lane.
 *
 * A *key* is the high half of a float64 squared distance. Read as a float32 it sorts as the
 * distance does, keeps 20 bits of it at any magnitude, and takes half the lanes. Keys come in
 * rows of GROUP, one for each query. They are only bounds, with room for rounding, so a fused
 * sum cannot change a result.
 *
 * `queries` has a row of GROUP values for each axis: first the even lanes, then the odd ones.
 * That lets two vectors of distances interleave into one of keys without a shuffle.
 */
#include <float.h>
#include <math.h>

#define GROUP 16
#define HALF (GROUP / 2)
#define EACH_F64(lane) for (int lane = 0; lane < GROUP; lane += LANES64)
#define EACH_F32(lane) for (int lane = 0; lane < GROUP; lane += LANES32)

KERNEL void ISA(store_keys)(float *keys, const vf64 *sums) {
    for (int lane = 0; lane < HALF; lane += LANES64) {
        vi64 even = bits_f64(sums[lane / LANES64]), odd = bits_f64(sums[(HALF + lane) / LANES64]);
        vi64 both = (even >> 32) | (odd & ~(int64_t)0xFFFFFFFF);
        memcpy(keys + 2 * lane, &both, sizeof both);
    }
}

/* The row of keys from the queries to a box, which is its low corner and then its high one. */
KERNEL void ISA(measure_box)(const double *queries, ptrdiff_t d, const double *box, float *keys) {
    vf64 sums[GROUP / LANES64];
    EACH_F64(lane) sums[lane / LANES64] = splat_f64(0);
    for (ptrdiff_t axis = 0; axis < d; axis++) {
        vf64 low = splat_f64(box[axis]), high = splat_f64(box[d + axis]);
        EACH_F64(lane) {
            vf64 query = load_f64(queries + axis * GROUP + lane);
            vf64 gap = query - min_f64(max_f64(query, low), high);
            sums[lane / LANES64] = fma_f64(gap, gap, sums[lane / LANES64]);
        }
    }
    ISA(store_keys)(keys, sums);
}

/* Rows of keys for `count` points, a constant: enough of them to keep eight sums in flight. */
KERNEL ALWAYS_INLINE void ISA(measure_few)(const double *queries, ptrdiff_t d,
                                           const double *points, int count, float *keys) {
    vf64 sums[4][GROUP / LANES64];
    for (int i = 0; i < count; i++) EACH_F64(lane) sums[i][lane / LANES64] = splat_f64(0);
    for (ptrdiff_t axis = 0; axis < d; axis++)
        for (int i = 0; i < count; i++)
            EACH_F64(lane) {
                vf64 gap = load_f64(queries + axis * GROUP + lane) - points[i * d + axis];
                sums[i][lane / LANES64] = fma_f64(gap, gap, sums[i][lane / LANES64]);
            }
    for (int i = 0; i < count; i++) ISA(store_keys)(keys + i * GROUP, sums[i]);
}

/* A row of keys for each of n points. */
KERNEL void ISA(measure_points)(const double *queries, ptrdiff_t d, const double *points,
                                ptrdiff_t n, float *keys) {
    enum { FEW = VECTOR_BYTES / 16 };
    ptrdiff_t i = 0;
    for (; i + FEW <= n; i += FEW)
        ISA(measure_few)(queries, d, points + i * d, FEW, keys + i * GROUP);
    for (; i < n; i++) ISA(measure_few)(queries, d, points + i * d, 1, keys + i * GROUP);
}

/* One bit for each lane in which a < b. */
KERNEL unsigned ISA(lanes_below)(const float *a, const float *b) {
    unsigned bits = 0;
    EACH_F32(lane) bits |= less_f32(load_f32(a + lane), load_f32(b + lane)) << lane;
    return bits;
}

/* Keep, with their sites, those of n rows that are below the limit in some lane. Count them. */
KERNEL ptrdiff_t ISA(keep_near)(float *keys, int32_t *sites, ptrdiff_t n, const float *limits) {
    ptrdiff_t kept = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
        int near = ISA(lanes_below)(keys + i * GROUP, limits) != 0;
        EACH_F32(lane) store_f32(keys + kept * GROUP + lane, load_f32(keys + i * GROUP + lane));
        sites[kept] = sites[i];
        kept += near;
    }
    return kept;
}

/* Insert every `step`th of n rows into a chain: the `length` smallest keys of each lane, sorted.
 * Two rows go in at a time, which halves the loads and stores. */
KERNEL void ISA(insert_keys)(float *chain, ptrdiff_t length, const float *keys, ptrdiff_t n,
                             ptrdiff_t step) {
    for (ptrdiff_t i = 0; i < n; i += 2 * step)
        EACH_F32(lane) {
            vf32 a = load_f32(keys + i * GROUP + lane);
            vf32 b = i + step < n ? load_f32(keys + (i + step) * GROUP + lane) : splat_f32(INFINITY);
            vf32 before_a = splat_f32(0), before_b = splat_f32(0);
            for (ptrdiff_t place = 0; place < length; place++) {
                vf32 old = load_f32(chain + place * GROUP + lane);
                vf32 with_a = min_f32(old, max_f32(before_a, a));
                store_f32(chain + place * GROUP + lane, min_f32(with_a, max_f32(before_b, b)));
                before_a = old;
                before_b = with_a;
            }
        }
}

/* Limits two steps above the largest key in any chain: one for the bits that keys drop, and one
 * for rounding and the tolerance of a ball. */
KERNEL void ISA(set_limits)(const float *chains, ptrdiff_t n_chains, ptrdiff_t length,
                            float *limits) {
    EACH_F32(lane) {
        vf32 largest = splat_f32(FLT_MIN); /* some processes read subnormals as 0 */
        for (ptrdiff_t chain = 1; chain <= n_chains; chain++)
            largest = max_f32(largest, load_f32(chains + (chain * length - 1) * GROUP + lane));
        store_f32(limits + lane, from_bits_f32(bits_f32(largest) + 2));
    }
}

/* For each lane, one bit for each of n <= 32 rows that is below its limit. */
KERNEL void ISA(mark_near)(const float *keys, ptrdiff_t n, const float *limits, int32_t *marks) {
    EACH_F32(lane) {
        vi32 none = splat_i32(0), bits = none;
        for (ptrdiff_t i = 0; i < n; i++)
            bits |= pick_f32(load_f32(keys + i * GROUP + lane), load_f32(limits + lane),
                             splat_i32((int32_t)(1u << i)), none);
        store_i32(marks + lane, bits);
    }
}
