/* Scoring the rows of one leaf against some centres, one row in each vector lane.
 *
 * Pointers to void hold floats or doubles, as `wide` says. A table lists centres in columns,
 * `stride` to a line: a line for each feature, one that is positive if the centre has moved, and
 * one with the bits of its number. A vector of infinite first features follows the last centre.
 */
#ifndef EACC_SCORING_H
#define EACC_SCORING_H

#include <math.h>

#include "isa.h"

enum { LEAF = 64 }; /* rows; one for each bit of a mask */
enum { GROUP = 3 }; /* centres scored at once: their sums for four vectors fill the registers */

typedef struct {
    int isa, wide;
    ptrdiff_t n_features, stride;
    const void *tiles;   /* [leaf][feature][row] */
    const void *centres; /* [centre][feature] */
    const double *drift; /* [centre] */

    /* Only for slack_loops.h. */
    void *bests;                 /* [leaf][row]: the squared distance to the nearest centre */
    const void *row_halves;      /* [leaf][row]: |x|^2 / 2, or NULL to score by differences */
    const double *centre_halves; /* [centre]: |c|^2 / 2 */
} Scorer;

#define KERNELS "scoring_loops.h"
#include "dispatch.h"

#define BY_PRECISION(scorer, name, ...)                                        \
    ((scorer)->wide ? DISPATCH((scorer)->isa, name##_f64, scorer, __VA_ARGS__) \
                    : DISPATCH((scorer)->isa, name##_f32, scorer, __VA_ARGS__))

/* The casts let one argument serve both precisions. */
#define tabulate(s, ids, count, table) BY_PRECISION(s, tabulate, ids, count, (void *)(table))
#define keep_near_box(s, table, count, box, radius, nearby) \
    BY_PRECISION(s, keep_near_box, (void *)(table), count, (void *)(box), radius, (void *)(nearby))
#define find_nearest(s, leaf, table, count, nearest) \
    BY_PRECISION(s, find_nearest, leaf, (void *)(table), count, nearest)
#define distances_to_ball(s, table, count, middle, radius, scale, out)                          \
    BY_PRECISION(s, distances_to_ball, (void *)(table), count, (void *)(middle), radius, scale, \
                 (void *)(out))
#define use_up_slack(s, slack, drift, growth, k, spent) \
    BY_PRECISION(s, use_up_slack, (void *)(slack), (void *)(drift), growth, k, spent)
#define challenge(s, leaf, ids, count, nearest, margins) \
    BY_PRECISION(s, challenge, leaf, ids, count, nearest, (void *)(margins))
#define restart(s, leaf, ids, count, nearest, scratch) \
    BY_PRECISION(s, restart, leaf, ids, count, nearest, (void *)(scratch))
#define differing_rows(isa, ...) DISPATCH(isa, differing_rows, __VA_ARGS__)
#define list_distinct(isa, ...) DISPATCH(isa, list_distinct, __VA_ARGS__)

#endif
