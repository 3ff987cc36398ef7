"""The Hungarian method, for a sparse table of counts."""

import numpy as np

from cpython.pyport cimport PY_SSIZE_T_MAX

from eacc._core.signals cimport poll


def heaviest_matching(
    const Py_ssize_t[::1] starts,
    const Py_ssize_t[::1] columns,
    const Py_ssize_t[::1] weights,
    Py_ssize_t n_columns,
):
    """The column of each row of a CSR matrix in a matching of the largest weight, or -1.

    Rows and columns have prices, which add up to at least the weight between them, and exactly to
    it on a *tight* entry. In each round, all the unmatched rows search along tight entries for a
    free column, or for that of a row whose price is 0 and which may go without. If none finds one,
    all the rows reached get cheaper. Prices start as counts, so that cannot happen often.
    """
    cdef Py_ssize_t n_rows = starts.shape[0] - 1
    cdef Py_ssize_t[::1] column_of = np.full(n_rows, -1, dtype=np.intp)
    cdef Py_ssize_t[::1] row_of = np.full(n_columns, -1, dtype=np.intp)
    cdef Py_ssize_t[::1] row_price = np.zeros(n_rows, dtype=np.intp)
    cdef Py_ssize_t[::1] column_price = np.zeros(n_columns, dtype=np.intp)
    cdef Py_ssize_t[::1] queue = np.arange(n_rows, dtype=np.intp)  # the roots, then rows reached
    cdef Py_ssize_t[::1] root_of = np.arange(n_rows, dtype=np.intp)  # of each place in the queue
    cdef Py_ssize_t[::1] came_from = np.empty(n_columns, dtype=np.intp)  # a row
    cdef Py_ssize_t[::1] last_round = np.zeros(n_columns, dtype=np.intp)
    cdef Py_ssize_t row, column, k, place, end, slack, step, n_roots = n_rows, turn = 0, work = 0
    with nogil:
        for row in range(n_rows):
            for k in range(starts[row], starts[row + 1]):
                row_price[row] = max(row_price[row], weights[k])
        while True:
            end = 0
            for place in range(n_roots):
                row = queue[place]
                if column_of[row] < 0 and row_price[row] > 0:
                    queue[end] = root_of[end] = row
                    end += 1
            if end == 0:
                break
            n_roots, turn, place, step = end, turn + 1, -1, PY_SSIZE_T_MAX

            while place + 1 < end:
                place += 1
                if column_of[root_of[place]] >= 0:
                    continue
                row = queue[place]
                step = min(step, row_price[row])
                for k in range(starts[row], starts[row + 1]):
                    column = columns[k]
                    if last_round[column] == turn:
                        continue
                    slack = row_price[row] + column_price[column] - weights[k]
                    if slack > 0:
                        step = min(step, slack)
                        continue
                    last_round[column], came_from[column] = turn, row
                    if row_of[column] < 0 or row_price[row_of[column]] == 0:
                        _augment(column, &came_from[0], &row_of[0], &column_of[0])
                        step = 0
                        break
                    queue[end], root_of[end] = row_of[column], root_of[place]
                    end += 1
                poll(&work, 8 + starts[row + 1] - starts[row])

            for place in range(end if step else 0):
                row_price[queue[place]] -= step
                if place >= n_roots:
                    column_price[column_of[queue[place]]] += step
    return np.asarray(column_of)


cdef void _augment(
    Py_ssize_t column, const Py_ssize_t *came_from, Py_ssize_t *row_of, Py_ssize_t *column_of
) noexcept nogil:
    """Give each column on the path from a root to the row that reached it."""
    cdef Py_ssize_t row
    if row_of[column] >= 0:
        column_of[row_of[column]] = -1
    while column >= 0:
        row = row_of[column] = came_from[column]
        column_of[row], column = column, column_of[row]
