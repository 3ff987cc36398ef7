"""The Hungarian method, for a sparse table of counts."""

import numpy as np

from eacc._core.signals cimport poll


def heaviest_matching(
    const Py_ssize_t[::1] starts,
    const Py_ssize_t[::1] columns,
    const Py_ssize_t[::1] weights,
    Py_ssize_t n_columns,
):
    """The column of each row of a CSR matrix in a matching of the largest weight, or -1.

    Rows and columns have prices, which add up to at least the weight between them, and exactly to
    it on a *tight* entry. Each row searches along tight entries for a free column, or for a row
    whose price is 0 and that may go unmatched. A search that fails lowers the price of every row
    that it reached. Prices start as counts, so small counts allow few failures.
    """
    cdef Py_ssize_t n_rows = starts.shape[0] - 1
    cdef Py_ssize_t[::1] column_of = np.full(n_rows, -1, dtype=np.intp)
    cdef Py_ssize_t[::1] row_of = np.full(n_columns, -1, dtype=np.intp)
    cdef Py_ssize_t[::1] row_price = np.zeros(n_rows, dtype=np.intp)
    cdef Py_ssize_t[::1] column_price = np.zeros(n_columns, dtype=np.intp)
    cdef Py_ssize_t[::1] reached = np.empty(n_rows, dtype=np.intp)  # rows, in the search's order
    cdef Py_ssize_t[::1] came_from = np.empty(n_columns, dtype=np.intp)  # a row
    cdef Py_ssize_t[::1] last_search = np.zeros(n_columns, dtype=np.intp)
    cdef Py_ssize_t root, row, column, end, k, done, n_reached, slack, step, search = 0, work = 0
    with nogil:
        for root in range(n_rows):
            for k in range(starts[root], starts[root + 1]):
                row_price[root] = max(row_price[root], weights[k] - column_price[columns[k]])
            while row_price[root] > 0 and column_of[root] < 0:
                search += 1
                reached[0], n_reached, done, end, step = root, 1, 0, -1, row_price[root]
                while end < 0 and done < n_reached:
                    row = reached[done]
                    done += 1
                    step = min(step, row_price[row])
                    for k in range(starts[row], starts[row + 1]):
                        column = columns[k]
                        if last_search[column] == search:
                            continue
                        slack = row_price[row] + column_price[column] - weights[k]
                        if slack > 0:
                            step = min(step, slack)
                            continue
                        last_search[column], came_from[column] = search, row
                        if row_of[column] < 0 or row_price[row_of[column]] == 0:
                            end = column
                            break
                        reached[n_reached] = row_of[column]
                        n_reached += 1
                    poll(&work, 8 + starts[row + 1] - starts[row])

                if end < 0:
                    row_price[root] -= step
                    for k in range(1, n_reached):
                        row_price[reached[k]] -= step
                        column_price[column_of[reached[k]]] += step
                elif row_of[end] >= 0:
                    column_of[row_of[end]] = -1
                while end >= 0:  # each row on the path takes the next one's column
                    row = came_from[end]
                    row_of[end] = row
                    column_of[row], end = end, column_of[row]
    return np.asarray(column_of)
