/* Shortest paths in BATCH partitions at once, one in each lane. */
#define BATCH 16

/* Offer a point's paths to the ends of its edges, and mark those that take one as `pending`.
 * `distances` and `labels` have a row of BATCH for each point. Returns the lanes that changed. */
KERNEL unsigned ISA(relax_edges)(ptrdiff_t point, const int32_t *ends, const float *lengths,
                                 ptrdiff_t n_edges, float *distances, int32_t *labels,
                                 uint8_t *pending) {
    unsigned changed = 0;
    for (ptrdiff_t i = 0; i < n_edges; i++) {
        unsigned shorter = 0;
        for (int lane = 0; lane < BATCH; lane += LANES32) {
            ptrdiff_t from = point * BATCH + lane, to = (ptrdiff_t)ends[i] * BATCH + lane;
            vf32 offer = load_f32(distances + from) + lengths[i], best = load_f32(distances + to);
            shorter |= less_f32(offer, best) << lane;
            store_f32(distances + to, min_f32(offer, best));
            store_i32(labels + to,
                      pick_f32(offer, best, load_i32(labels + from), load_i32(labels + to)));
        }
        pending[ends[i]] |= shorter != 0;
        changed |= shorter;
    }
    return changed;
}
