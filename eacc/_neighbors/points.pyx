"""Points as the searches read them: float64 coordinates, without a float64 copy of the rows."""

import numpy as np
from scipy import sparse

from eacc._core.inputs.scaling import HEADROOM, unit_exponent
from eacc._neighbors.metrics import unit_divisors

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t, uintptr_t
from libc.string cimport memset

from eacc._core.signals cimport poll
from eacc._core.structures.sort cimport Entry, new_entries, sort_entries, sort_key
from eacc._neighbors.lengths cimport squared_distances

cdef enum:
    AXES = 64  # coordinates that are read at a time
    GROUP = 4  # sums that are in flight at a time
    SPLIT = -1


def as_points(X, Points like=None, bint unit=False):
    """The rows of a float array or a sparse matrix, scaled as ``like`` is, if that is given.

    With ``unit``, dense rows are read as if they had been divided to length 1.
    """
    divisors = unit_divisors(X) if unit else None
    if like is not None:
        exponent = like.exponent
        if isinstance(like, SparsePoints):
            return SparsePoints(DensePoints(X, 0, divisors).coordinates() if unit else X, exponent)
        X = X.toarray() if sparse.issparse(X) else X
    elif X.dtype == np.float32:
        exponent = 0  # their squares are safe in float64
    else:
        exponent = min(HEADROOM + unit_exponent(max(X.max(), -X.min())), 1000)
    if sparse.issparse(X):
        return SparsePoints(X, exponent)
    return DensePoints(X, exponent, divisors)


cdef class Points:
    """``n`` points on ``d`` axes, whose coordinates are the given ones times ``2**exponent``.

    That is exact, so it changes no comparison between distances.
    """

    def __len__(self):
        return self.n

    def take(self, which):
        """Some of the points."""
        raise NotImplementedError

    def lengths_from(self, Points others, Py_ssize_t other):
        """The d² from one of the ``others`` to each point."""
        cdef const int32_t[::1] which = np.arange(self.n, dtype=np.int32)
        cdef double[::1] lengths = np.empty(self.n)
        cdef Py_ssize_t start, work = 0
        for start in range(0, self.n, 256):
            others.measure(other, self, &which[start], min(256, self.n - start), &lengths[start])
            poll(&work, 256 * self.n_keys)
        return np.asarray(lengths)

    def ranks(self):
        """Number the distinct points in lexicographic order.

        Returns the number of each point, and the first point with each number.
        """
        cdef Py_ssize_t i, stop, depth, n = self.n, start = 0, n_distinct = 0, work = 0
        cdef Py_ssize_t[::1] ranks = np.empty(n, dtype=np.intp), firsts = np.empty(n, dtype=np.intp)
        # An entry's `first` is its point, and `second` the keys that it shares with the next entry.
        cdef Entry[::1] entries = new_entries(n), spare = new_entries(n)
        with nogil:
            for i in range(n):
                entries[i] = Entry(0, i, 0 if i < n - 1 else SPLIT)
            while start < n:
                depth, stop = entries[start].second, start + 1
                while entries[stop - 1].second != SPLIT:
                    stop += 1
                if depth == SPLIT or depth == self.n_keys:
                    for i in range(start, stop):
                        ranks[entries[i].first] = n_distinct
                    firsts[n_distinct] = entries[start].first
                    n_distinct += 1
                    start = stop
                    continue
                for i in range(start, stop):
                    entries[i].key = self.key(entries[i].first, depth)
                sort_entries(&entries[start], &spare[0], stop - start, &work)
                for i in range(start, stop - 1):
                    entries[i].second = depth + 1 if entries[i].key == entries[i + 1].key else SPLIT
                entries[stop - 1].second = SPLIT
        return np.asarray(ranks), np.asarray(firsts)[:n_distinct]

    cdef void measure(
        self, Py_ssize_t point, Points others, const int32_t *which, Py_ssize_t n, double *lengths
    ) noexcept nogil:
        """Write the d² of lengths.pxd from a point to ``n`` others of the same kind."""

    cdef bint surely_beyond(self, Py_ssize_t a, Py_ssize_t b, double length) noexcept nogil:
        """Whether a test that is quicker than `measure` shows their d² to exceed the length."""
        return False

    cdef uint64_t key(self, Py_ssize_t point, Py_ssize_t depth) noexcept nogil:
        """One of the ``n_keys`` integers that, in turn, sort the points lexicographically."""


cdef class DensePoints(Points):
    """Some ``rows`` of a float32 or float64 array, each divided by its two ``divisors``, if any."""

    def __init__(self, values, int exponent=0, divisors=None, rows=None):
        self.single, self.divided = values.dtype == np.float32, divisors is not None
        self.values = np.require(values, np.float32 if self.single else np.float64, "CAE")
        self.start = <const char *><uintptr_t>self.values.ctypes.data
        self.n, self.d = len(values if rows is None else rows), values.shape[1]
        self.n_keys, self.exponent, self.scale = self.d, exponent, 2.0**exponent
        self.rows, self.divisors, self.rounding = rows, divisors, 1e-15 * self.scale * self.divided
        self.plain = not (self.single or self.divided or exponent or rows is not None)

    def take(self, which):
        """Some of the points, which share their values with these."""
        rows = np.asarray(which if self.rows is None else self.rows.base[which], dtype=np.intp)
        divisors = self.divisors.base if self.divided else None
        cdef DensePoints some = DensePoints(self.values, 0, divisors, np.ascontiguousarray(rows))
        some.exponent, some.scale, some.rounding = self.exponent, self.scale, self.rounding
        return some

    def coordinates(self, Py_ssize_t start=0, stop=None):
        """Consecutive points as a float64 array, which must not be changed."""
        if self.plain:
            return self.values[start:stop]
        cdef Py_ssize_t i, work = 0
        cdef double[:, ::1] out = np.empty((len(range(self.n)[start:stop]), self.d))
        with nogil:
            for i in range(out.shape[0]):
                self.read(start + i, 0, self.d, self.scale, &out[i, 0])
                poll(&work, self.d)
        return np.asarray(out)

    cdef void read(
        self, Py_ssize_t point, Py_ssize_t axis, Py_ssize_t count, double scale, double *out
    ) noexcept nogil:
        """Write ``count`` coordinates, from ``axis`` on."""
        cdef const void *values = self.stored(point)
        cdef double first = 1, second = 1
        cdef bint single = self.single
        cdef Py_ssize_t i
        if self.divided:
            first, second = self.divisors[self.row(point), 0], self.divisors[self.row(point), 1]
            for i in range(count):
                out[i] = _value(values, single, axis + i) / first / second * scale
        else:
            for i in range(count):
                out[i] = _value(values, single, axis + i) * scale

    cdef void measure(
        self, Py_ssize_t point, Points others, const int32_t *which, Py_ssize_t n, double *lengths
    ) noexcept nogil:
        if self.plain and (<DensePoints>others).plain:
            squared_distances(
                <const double *>self.stored(point), <const double *>(<DensePoints>others).start,
                self.d, which, n, lengths,
            )
            return
        cdef double own[AXES]
        cdef double theirs[GROUP][AXES]
        cdef double sums[GROUP]
        cdef Py_ssize_t i, j, size, count, axis, first = 0
        while first < n:
            size, axis = min(<Py_ssize_t>GROUP, n - first), 0
            memset(sums, 0, sizeof(sums))
            memset(theirs, 0, sizeof(theirs) if size < GROUP else 0)
            while axis < self.d:
                count = min(<Py_ssize_t>AXES, self.d - axis)
                self.read(point, axis, count, self.scale, own)
                for i in range(size):
                    (<DensePoints>others).read(
                        which[first + i], axis, count, (<DensePoints>others).scale, theirs[i]
                    )
                for j in range(count):
                    for i in range(GROUP):
                        sums[i] += (own[j] - theirs[i][j]) * (own[j] - theirs[i][j])
                axis += count
            for i in range(size):
                lengths[first + i] = sums[i]
            first += size

    cdef bint surely_beyond(self, Py_ssize_t a, Py_ssize_t b, double length) noexcept nogil:
        cdef const void *ours = self.stored(a)
        cdef const void *theirs = self.stored(b)
        cdef double our_factor = self.factor(a), their_factor = self.factor(b), total = 0
        cdef double limit = (sqrt(length) * (1 + 1e-9) + 2 * self.rounding) ** 2
        cdef double gaps[GROUP]
        cdef Py_ssize_t i, group
        for group in range(self.d // GROUP):
            for i in range(GROUP):
                gaps[i] = (
                    _value(ours, self.single, GROUP * group + i) * our_factor
                    - _value(theirs, self.single, GROUP * group + i) * their_factor
                ) ** 2
            total += gaps[0] + gaps[1] + gaps[2] + gaps[3]
            if total > limit:
                return True
        return False

    cdef uint64_t key(self, Py_ssize_t point, Py_ssize_t depth) noexcept nogil:
        cdef double value
        self.read(point, depth, 1, 1, &value)
        return sort_key(value)


cdef inline double _value(const void *values, bint single, Py_ssize_t axis) noexcept nogil:
    return (<const float *>values)[axis] if single else (<const double *>values)[axis]


cdef class SparsePoints(Points):
    """The rows of a sparse matrix, with the distances and the order that dense ones would have."""

    def __init__(self, values, int exponent=0):
        self.values = sparse.csr_array(values, dtype=np.float64, copy=True)
        self.values.sum_duplicates()
        self.values.eliminate_zeros()
        with np.errstate(over="ignore"):
            self.values.data *= 2.0**exponent
        self.offsets = self.values.indptr.astype(np.int64)
        self.columns = self.values.indices.astype(np.int32, copy=False)
        self.entries = self.values.data
        self.n, self.d = values.shape
        self.exponent, self.n_keys = exponent, 2 * np.diff(self.values.indptr).max(initial=1)

    def take(self, which):
        """Some of the points."""
        cdef Points some = SparsePoints(self.values[which])
        some.exponent = self.exponent
        return some

    cdef void measure(
        self, Py_ssize_t point, Points others, const int32_t *which, Py_ssize_t n, double *lengths
    ) noexcept nogil:
        cdef Py_ssize_t i, a, b, a_stop = self.offsets[point + 1], b_stop
        cdef int32_t ours, theirs
        cdef double gap, total
        for i in range(n):
            a, b, total = self.offsets[point], (<SparsePoints>others).offsets[which[i]], 0
            b_stop = (<SparsePoints>others).offsets[which[i] + 1]
            while a < a_stop or b < b_stop:
                ours = self.columns[a] if a < a_stop else self.d
                theirs = (<SparsePoints>others).columns[b] if b < b_stop else self.d
                gap = self.entries[a] if ours <= theirs else 0
                gap -= (<SparsePoints>others).entries[b] if theirs <= ours else 0
                total += gap * gap
                a, b = a + (ours <= theirs), b + (theirs <= ours)
            lengths[i] = total

    cdef uint64_t key(self, Py_ssize_t point, Py_ssize_t depth) noexcept nogil:
        """Each entry gives two: how early and on which side it leaves zero, and then its value."""
        cdef Py_ssize_t at = self.offsets[point] + depth // 2
        if at >= self.offsets[point + 1]:
            return sort_key(0)
        if depth % 2:
            return sort_key(self.entries[at])
        return sort_key((self.d - self.columns[at]) * (1 if self.entries[at] > 0 else -1))
