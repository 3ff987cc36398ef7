/* Scoring the rows of one leaf against a list of centres, one row in each vector lane. */
#ifndef EACC_SCORING_H
#define EACC_SCORING_H

#include <math.h>

#include "isa.h"

enum { LEAF = 64 }; /* rows; one for each bit of a mask */

typedef struct {
    int isa;
    int wide; /* whether `tiles` and `centres` hold doubles, and not floats */
    ptrdiff_t n_features;
    const void *tiles;   /* [leaf][feature][row] */
    const void *centres; /* [centre][feature] */
} Scorer;

#define KERNELS "scoring_loops.h"
#include "dispatch.h"

#define BY_PRECISION(scorer, name, ...)                                       \
    ((scorer)->wide ? DISPATCH((scorer)->isa, name##_f64, scorer, __VA_ARGS__) \
                    : DISPATCH((scorer)->isa, name##_f32, scorer, __VA_ARGS__))

#define find_nearest(scorer, ...) BY_PRECISION(scorer, find_nearest, __VA_ARGS__)
#define differing_rows(isa, ...) DISPATCH(isa, differing_rows, __VA_ARGS__)
#define near_box(isa, ...) DISPATCH(isa, near_box, __VA_ARGS__)

#endif
