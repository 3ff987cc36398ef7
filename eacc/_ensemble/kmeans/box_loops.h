/* The loops of boxes.pyx. Each is inlined for two and three features, to stay in registers. */

#define BY_FEATURES(name, ...)                                    \
    (scorer->n_features == 2   ? NAME(name)(2, __VA_ARGS__)       \
     : scorer->n_features == 3 ? NAME(name)(3, __VA_ARGS__)       \
                               : NAME(name)(scorer->n_features, __VA_ARGS__))

KERNEL ALWAYS_INLINE ptrdiff_t NAME(keep_near_box_in)(ptrdiff_t d, ptrdiff_t stride,
                                                      const real *table, ptrdiff_t count,
                                                      const real *box, real radius, real *nearby) {
    const vreal zero = REAL(splat)(0);
    ptrdiff_t kept = 0;
    unsigned stirred = 0;
    for (const real *column = table; column < table + count; column += LANES) {
        vreal sum = zero;
        for (ptrdiff_t j = 0; j < d; j++) {
            vreal x = REAL(load)(column + j * stride);
            vreal low = REAL(splat)(box[j]), high = REAL(splat)(box[d + j]);
            vreal outside = x - REAL(min)(REAL(max)(x, low), high);
            sum = multiply_add(outside, outside, sum);
        }
        const unsigned within = REAL(at_most)(sum, REAL(splat)(radius * radius));
        if (count > 16 * LANES && !within) continue; /* only long tables have predictable gaps */
        stirred |= within & REAL(less)(zero, REAL(load)(column + d * stride));
        for (ptrdiff_t j = 1; j < d + 2; j++)
            REAL(keep)(nearby + kept + j * stride, column + j * stride, within);
        kept += REAL(keep)(nearby + kept, column, within);
    }
    REAL(store)(nearby + kept, REAL(splat)(INFINITY));
    return stirred ? kept : 0;
}

/* Copy to the table `nearby` the centres within `radius` of a box (its lows, then its highs).
 * Returns their number, or 0 if none of them has moved. */
KERNEL ptrdiff_t NAME(keep_near_box)(const Scorer *scorer, const real *table, ptrdiff_t count,
                                     const real *box, double radius, real *nearby) {
    return BY_FEATURES(keep_near_box_in, scorer->stride, table, count, box, (real)radius, nearby);
}

KERNEL ALWAYS_INLINE double NAME(find_nearest_in)(ptrdiff_t d, ptrdiff_t stride, const real *tile,
                                                  const real *table, ptrdiff_t count,
                                                  int32_t *nearest) {
    vreal furthest = REAL(splat)(0);
    for (int first = 0; first < LEAF; first += 4 * LANES) {
        vreal best[4];
        vinteger label[4];
        for (int v = 0; v < 4; v++) {
            best[v] = REAL(splat)(INFINITY);
            label[v] = INTEGER(splat)(0);
        }
        for (const real *centre = table; centre < table + count; centre++) {
            integer id;
            memcpy(&id, centre + (d + 1) * stride, sizeof id);
            vreal sum[4];
            for (int v = 0; v < 4; v++) {
                vreal step = REAL(load)(tile + first + v * LANES) - centre[0];
                sum[v] = step * step;
            }
            for (ptrdiff_t j = 1; j < d; j++)
                for (int v = 0; v < 4; v++) {
                    vreal x = REAL(load)(tile + j * LEAF + first + v * LANES);
                    vreal step = x - centre[j * stride];
                    sum[v] = multiply_add(step, step, sum[v]);
                }
            for (int v = 0; v < 4; v++) {
                label[v] = REAL(pick)(sum[v], best[v], INTEGER(splat)(id), label[v]);
                best[v] = REAL(min)(sum[v], best[v]);
            }
        }
        integer found[4 * LANES];
        for (int v = 0; v < 4; v++) {
            INTEGER(store)(found + v * LANES, label[v]);
            furthest = REAL(max)(furthest, best[v]);
        }
        for (int row = 0; row < 4 * LANES; row++) nearest[first + row] = (int32_t)found[row];
    }
    return sqrt(NAME(largest)(furthest));
}

/* Give each row of a leaf its first nearest centre in a table; return the largest such distance. */
KERNEL double NAME(find_nearest)(const Scorer *scorer, ptrdiff_t leaf, const real *table,
                                 ptrdiff_t count, int32_t *nearest) {
    const real *tile = (const real *)scorer->tiles + leaf * scorer->n_features * LEAF;
    return BY_FEATURES(find_nearest_in, scorer->stride, tile, table, count, nearest);
}

#undef BY_FEATURES
