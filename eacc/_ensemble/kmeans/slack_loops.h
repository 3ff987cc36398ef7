/* The loops of slack.pyx. Arrays with a value for each centre are padded to multiples of 64. */

/* Write `scale` times the distance from `middle` to each centre of a table, less `radius`. */
KERNEL void NAME(distances_to_ball)(const Scorer *scorer, const real *table, ptrdiff_t count,
                                    const real *middle, double radius, double scale, real *out) {
    for (ptrdiff_t first = 0; first < count; first += 4 * LANES) {
        vreal sum[4] = {0};
        for (ptrdiff_t j = 0; j < scorer->n_features; j++)
            for (int v = 0; v < 4; v++) {
                vreal step = REAL(load)(table + j * scorer->stride + first + v * LANES) - middle[j];
                sum[v] = multiply_add(step, step, sum[v]);
            }
        for (int v = 0; v < 4; v++)
            REAL(store)(out + first + v * LANES, REAL(sqrt)(sum[v]) * (real)scale - (real)radius);
    }
}

/* Take each centre's drift, and `growth`, from its slack; list and count those with none left. */
KERNEL ptrdiff_t NAME(use_up_slack)(const Scorer *scorer, real *slack, const real *drift,
                                    double growth, ptrdiff_t k, int32_t *spent) {
    ptrdiff_t count = 0;
    for (ptrdiff_t first = 0; first < k; first += 64) {
        uint64_t bits = 0;
        for (int i = 0; i < 64; i += LANES) {
            vreal used = REAL(load)(drift + first + i) + (real)growth;
            vreal left = REAL(load)(slack + first + i) - used;
            REAL(store)(slack + first + i, left);
            bits |= (uint64_t)REAL(less)(left, REAL(splat)(0)) << i;
        }
        if (k - first < 64) bits &= ~(~0ULL << (k - first));
        for (; bits; bits &= bits - 1) spent[count++] = (int32_t)(first + lowest_bit(bits));
    }
    return count;
}

/* The squared distances from the rows of a leaf to GROUP centres. With `expand` they are
 * -2 (x.c - |x|^2 / 2 - |c|^2 / 2), which takes half the arithmetic. */
KERNEL ALWAYS_INLINE void NAME(score_group)(const Scorer *scorer, int expand, ptrdiff_t leaf,
                                            const int32_t *ids, real squares[GROUP][LEAF]) {
    const ptrdiff_t d = scorer->n_features;
    const real *tile = (const real *)scorer->tiles + leaf * d * LEAF, *centre[GROUP];
    const real *row_halves = scorer->row_halves;
    for (int c = 0; c < GROUP; c++) centre[c] = (const real *)scorer->centres + ids[c] * d;
    for (int first = 0; first < LEAF; first += 4 * LANES) {
        vreal sum[GROUP][4], y[GROUP];
        for (int c = 0; c < GROUP; c++)
            for (int v = 0; v < 4; v++)
                sum[c][v] = expand ? -REAL(load)(row_halves + leaf * LEAF + first + v * LANES) -
                                         (real)scorer->centre_halves[ids[c]]
                                   : REAL(splat)(0);
        for (ptrdiff_t j = 0; j < d; j++) {
            for (int c = 0; c < GROUP; c++) y[c] = REAL(splat)(centre[c][j]);
            for (int v = 0; v < 4; v++) {
                vreal x = REAL(load)(tile + j * LEAF + first + v * LANES);
                IN_REGISTER(x);
                for (int c = 0; c < GROUP; c++)
                    sum[c][v] = expand ? multiply_add(x, y[c], sum[c][v])
                                       : multiply_add(x - y[c], x - y[c], sum[c][v]);
            }
        }
        for (int c = 0; c < GROUP; c++)
            for (int v = 0; v < 4; v++)
                REAL(store)(squares[c] + first + v * LANES, sum[c][v] * (real)(expand ? -2 : 1));
    }
}

KERNEL ALWAYS_INLINE void NAME(challenge_by)(const Scorer *scorer, int expand, ptrdiff_t leaf,
                                             const int32_t *ids, ptrdiff_t count, real *best,
                                             integer *label, real *gaps) {
    for (ptrdiff_t i = 0; i < count; i += GROUP) {
        real squares[GROUP][LEAF];
        int32_t group[GROUP];
        for (int c = 0; c < GROUP; c++) group[c] = ids[i + c < count ? i + c : i];
        NAME(score_group)(scorer, expand, leaf, group, squares);
        for (int c = 0; c < GROUP; c++) {
            vreal gap = REAL(load)(squares[c]) - REAL(load)(best);
            for (int row = LANES; row < LEAF; row += LANES)
                gap = REAL(min)(gap, REAL(load)(squares[c] + row) - REAL(load)(best + row));
            gaps[i + c] = REAL(smallest)(gap);
            if (!REAL(less)(gap, REAL(splat)(0))) continue;
            for (int row = 0; row < LEAF; row += LANES) {
                vreal square = REAL(load)(squares[c] + row), old = REAL(load)(best + row);
                vinteger id = INTEGER(splat)(group[c]), holder = INTEGER(load)(label + row);
                INTEGER(store)(label + row, REAL(pick)(square, old, id, holder));
                REAL(store)(best + row, REAL(min)(square, old));
            }
        }
    }
}

/* Let the centres `ids` take the rows to which they are nearer than the squared distances `bests`.
 * Each one's margin is a lower bound on how much further it is from any row than that row's best;
 * `margins` needs room for 16 more. */
KERNEL void NAME(challenge)(const Scorer *scorer, ptrdiff_t leaf, const int32_t *ids,
                            ptrdiff_t count, int32_t *nearest, real *margins) {
    const vreal zero = REAL(splat)(0);
    real best[LEAF], *stored = (real *)scorer->bests + leaf * LEAF;
    integer label[LEAF];
    memcpy(best, stored, sizeof best);
    for (int row = 0; row < LEAF; row++) label[row] = nearest[row];
    if (scorer->row_halves)
        NAME(challenge_by)(scorer, 1, leaf, ids, count, best, label, margins);
    else
        NAME(challenge_by)(scorer, 0, leaf, ids, count, best, label, margins);
    for (int row = 0; row < LEAF; row++) nearest[row] = (int32_t)label[row];
    memcpy(stored, best, sizeof best);

    /* A gap between squares is worth least at the row whose best is furthest. */
    vreal worst = zero;
    for (int row = 0; row < LEAF; row += LANES) worst = REAL(max)(worst, REAL(load)(best + row));
    worst = REAL(splat)(NAME(largest)(worst));
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vreal gap = REAL(max)(REAL(load)(margins + i), zero);
        REAL(store)(margins + i, REAL(sqrt)(worst + gap) - REAL(sqrt)(worst));
    }
}

/* Start afresh from the centres `ids` alone; return the most that any row's distance has grown. */
KERNEL double NAME(restart)(const Scorer *scorer, ptrdiff_t leaf, const int32_t *ids,
                            ptrdiff_t count, int32_t *nearest, real *scratch) {
    const vreal zero = REAL(splat)(0);
    real before[LEAF], *best = (real *)scorer->bests + leaf * LEAF;
    memcpy(before, best, sizeof before);
    for (int row = 0; row < LEAF; row++) best[row] = INFINITY;
    NAME(challenge)(scorer, leaf, ids, count, nearest, scratch);
    vreal growth = zero;
    for (int row = 0; row < LEAF; row += LANES)
        growth = REAL(max)(growth, REAL(sqrt)(REAL(max)(REAL(load)(best + row), zero)) -
                                       REAL(sqrt)(REAL(max)(REAL(load)(before + row), zero)));
    return NAME(largest)(growth);
}
