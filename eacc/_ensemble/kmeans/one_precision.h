/* The loops that depend on the precision, which scoring_loops.h defines before each inclusion. */

KERNEL real NAME(largest)(vreal v) { return -REAL(smallest)(-v); }

/* Make a table of the centres `ids`. */
KERNEL void NAME(tabulate)(const Scorer *scorer, const int32_t *ids, ptrdiff_t count, real *table) {
    const ptrdiff_t d = scorer->n_features, stride = scorer->stride;
    const real *centres = scorer->centres;
    for (ptrdiff_t j = 0; j < d; j++)
        for (ptrdiff_t i = 0; i < count; i++) table[j * stride + i] = centres[ids[i] * d + j];
    for (ptrdiff_t i = 0; i < count; i++) {
        const integer id = ids[i];
        table[d * stride + i] = scorer->drift[id] > 0;
        memcpy(table + (d + 1) * stride + i, &id, sizeof id);
    }
    REAL(store)(table + count, REAL(splat)(INFINITY));
}

#include "box_loops.h"
#include "slack_loops.h"

#undef real
#undef integer
#undef REAL
#undef INTEGER
#undef vreal
#undef vinteger
#undef multiply_add
