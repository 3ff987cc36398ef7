/* Insertion into a sorted list with no branch on the place, which no CPU could predict. */

/* Each place takes the middle one of its own key, the one before it, and the new one. */
KERNEL ALWAYS_INLINE vf64 ISA(shifted_keys)(const double *keys, vf64 key) {
    return min_f64(load_f64(keys), max_f64(load_f64(keys - 1), key));
}

KERNEL ALWAYS_INLINE int ISA(has_key)(const double *keys, ptrdiff_t k, double key) {
    vf64 wanted = splat_f64(key);
    unsigned found = 0;
    for (ptrdiff_t at = 0; at < k; at += LANES64) {
        vf64 some = load_f64(keys + (at < k - LANES64 ? at : k - LANES64));
        found |= at_most_f64(some, wanted) & at_most_f64(wanted, some);
    }
    return found != 0;
}

/* Put a key among `k` sorted ones, unless it is there already. The last one drops out. */
KERNEL void ISA(insert_key)(double *keys, ptrdiff_t k, double key) {
    if (k > LANES64) {
        if (ISA(has_key)(keys, k, key)) return;
        vf64 keyed = splat_f64(key), front = ISA(shifted_keys)(keys + 1, keyed);
        for (ptrdiff_t at = k - LANES64; at > 1; at -= LANES64)
            store_f64(keys + at, ISA(shifted_keys)(keys + at, keyed));
        store_f64(keys + 1, front);
    } else {
        for (ptrdiff_t at = 0; at < k; at++)
            if (keys[at] == key) return;
        for (ptrdiff_t at = k - 1; at; at--) {
            double later = keys[at - 1] > key ? keys[at - 1] : key;
            keys[at] = keys[at] < later ? keys[at] : later;
        }
    }
    keys[0] = keys[0] < key ? keys[0] : key;
}
