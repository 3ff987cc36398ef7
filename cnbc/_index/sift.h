/* The vector loop of the brute-force search. */

/* The first position from `start` whose value is at most the limit, or else `stop`. */
KERNEL ptrdiff_t ISA(next_within)(const float *values, ptrdiff_t start, ptrdiff_t stop,
                                  float limit) {
    for (; start + 64 <= stop; start += 64) {
        uint64_t bits = 0;
        for (int i = 0; i < 64; i += LANES32)
            bits |= (uint64_t)at_most_f32(load_f32(values + start + i), splat_f32(limit)) << i;
        if (bits) return start + lowest_bit(bits);
    }
    while (start < stop && values[start] > limit) start++;
    return start;
}
