/* The vector loop of the brute-force search. */

/* Write the positions of those of n values that are at most the limit, and count them. */
KERNEL ptrdiff_t ISA(find_within)(const float *values, ptrdiff_t n, float limit,
                                  int32_t *positions) {
    ptrdiff_t start = 0, count = 0;
    for (; start + 64 <= n; start += 64) {
        uint64_t bits = 0;
        for (int i = 0; i < 64; i += LANES32)
            bits |= (uint64_t)at_most_f32(load_f32(values + start + i), splat_f32(limit)) << i;
        for (; bits; bits &= bits - 1) positions[count++] = (int32_t)start + lowest_bit(bits);
    }
    for (; start < n; start++)
        if (values[start] <= limit) positions[count++] = (int32_t)start;
    return count;
}
