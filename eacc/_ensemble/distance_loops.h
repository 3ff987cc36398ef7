/* Distances in one precision, which scoring_loops.h defines before each inclusion. */

#define LANES ((int)(sizeof(vreal) / sizeof(real)))
#define NAME(name) ISA(REAL(name))

KERNEL real NAME(largest)(vreal v) {
    real lanes[LANES];
    REAL(store)(lanes, v);
    for (int half = LANES / 2; half; half /= 2)
        for (int i = 0; i < half; i++)
            lanes[i] = lanes[i] > lanes[i + half] ? lanes[i] : lanes[i + half];
    return lanes[0];
}

KERNEL ALWAYS_INLINE double NAME(find_nearest_in)(const Scorer *scorer, ptrdiff_t d, ptrdiff_t leaf,
                                                  const int32_t *ids, ptrdiff_t count,
                                                  int32_t *nearest) {
    const real *tile = (const real *)scorer->tiles + leaf * d * LEAF;
    vreal furthest = REAL(splat)(0);
    for (int first = 0; first < LEAF; first += 4 * LANES) {
        vreal best[4];
        vinteger label[4];
        for (int v = 0; v < 4; v++) {
            best[v] = REAL(splat)(INFINITY);
            label[v] = INTEGER(splat)(0);
        }
        for (ptrdiff_t i = 0; i < count; i++) {
            const real *centre = (const real *)scorer->centres + ids[i] * d;
            vreal sum[4];
            for (int v = 0; v < 4; v++) {
                vreal step = REAL(load)(tile + first + v * LANES) - centre[0];
                sum[v] = step * step;
            }
            for (ptrdiff_t j = 1; j < d; j++)
                for (int v = 0; v < 4; v++) {
                    vreal step = REAL(load)(tile + j * LEAF + first + v * LANES) - centre[j];
                    sum[v] = multiply_add(step, step, sum[v]);
                }
            for (int v = 0; v < 4; v++) {
                label[v] = REAL(pick)(sum[v], best[v], INTEGER(splat)(ids[i]), label[v]);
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

/* Give each row the first nearest of the centres `ids`; return the largest such distance. */
KERNEL double NAME(find_nearest)(const Scorer *scorer, ptrdiff_t leaf, const int32_t *ids,
                                 ptrdiff_t count, int32_t *nearest) {
    switch (scorer->n_features) { /* with a constant, the leaf stays in registers */
    case 2: return NAME(find_nearest_in)(scorer, 2, leaf, ids, count, nearest);
    case 3: return NAME(find_nearest_in)(scorer, 3, leaf, ids, count, nearest);
    default: return NAME(find_nearest_in)(scorer, scorer->n_features, leaf, ids, count, nearest);
    }
}

#undef LANES
#undef NAME
#undef real
#undef integer
#undef REAL
#undef INTEGER
#undef vreal
#undef vinteger
#undef multiply_add
