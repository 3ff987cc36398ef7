/* The vector loops of the linkages. Each gives the same bits on every instruction set. */

enum { ISA(LEAF_VECTORS) = 32 / LANES64 };

/* Squared distances from a point to a leaf of 32 rows stored by column, each added to `start`.
 * The point's coordinates are `stride` apart. Returns the least. */
KERNEL double ISA(leaf_distances)(const double *point, ptrdiff_t stride, const double *leaf,
                                  ptrdiff_t n_columns, const double *start, double *distances) {
    vf64 sums[ISA(LEAF_VECTORS)];
    double lanes[LANES64], least;
    for (int v = 0; v < ISA(LEAF_VECTORS); v++) sums[v] = load_f64(start + v * LANES64);
    for (ptrdiff_t column = 0; column < n_columns; column++) {
        vf64 x = splat_f64(point[stride * column]);
        for (int v = 0; v < ISA(LEAF_VECTORS); v++) {
            vf64 difference = load_f64(leaf + 32 * column + v * LANES64) - x;
            sums[v] += difference * difference;
        }
    }
    vf64 lowest = sums[0];
    for (int v = 0; v < ISA(LEAF_VECTORS); v++) {
        store_f64(distances + v * LANES64, sums[v]);
        lowest = min_f64(lowest, sums[v]);
    }
    store_f64(lanes, lowest);
    least = lanes[0];
    for (int lane = 1; lane < LANES64; lane++) least = lanes[lane] < least ? lanes[lane] : least;
    return least;
}

/* The first position of the least of n > 0 values. */
KERNEL ptrdiff_t ISA(first_minimum)(const double *values, ptrdiff_t n) {
    ptrdiff_t best = 0, i = 0;
    for (; i + LANES64 <= n; i += LANES64) {
        prefetch(values + i + 256);
        if (less_f64(load_f64(values + i), splat_f64(values[best])))
            for (ptrdiff_t j = i; j < i + LANES64; j++) best = values[j] < values[best] ? j : best;
    }
    for (; i < n; i++) best = values[i] < values[best] ? i : best;
    return best;
}

/* Skip values that are no news: not below `own`, not below their entry of `theirs`, not above
 * `largest` and not NaN. Returns the position of the first other one, or one a little before it. */
KERNEL ptrdiff_t ISA(skip_ordinary)(const double *values, const double *theirs, ptrdiff_t n,
                                    double own, double largest) {
    const unsigned all = (1u << LANES64) - 1;
    ptrdiff_t i = 0;
    for (; i + LANES64 <= n; i += LANES64) {
        prefetch(values + i + 256);
        vf64 x = load_f64(values + i), low = max_f64(load_f64(theirs + i), splat_f64(own));
        if ((at_most_f64(low, x) & at_most_f64(x, splat_f64(largest))) != all) break;
    }
    return i;
}

/* Shorten 32 lengths by the paths through some hubs: `steps[k]`, then row `hubs[k]` of a tile
 * whose rows are 32 long. */
KERNEL void ISA(relax_tile)(double *lengths, const double *steps, const int *hubs, ptrdiff_t n_hubs,
                            const double *tile) {
    vf64 least[ISA(LEAF_VECTORS)];
    for (int v = 0; v < ISA(LEAF_VECTORS); v++) least[v] = load_f64(lengths + v * LANES64);
    for (ptrdiff_t k = 0; k < n_hubs; k++) {
        const double *onward = tile + 32 * (ptrdiff_t)hubs[k];
        for (int v = 0; v < ISA(LEAF_VECTORS); v++)
            least[v] = min_f64(least[v], splat_f64(steps[k]) + load_f64(onward + v * LANES64));
    }
    for (int v = 0; v < ISA(LEAF_VECTORS); v++) store_f64(lengths + v * LANES64, least[v]);
}
