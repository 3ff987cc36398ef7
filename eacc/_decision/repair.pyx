"""Local search for whole values that satisfy a linear program: Morris's breakout method (1993).

Each group takes exactly one of its options, which are columns of the program. A step picks a broken
row, and makes the move through it that lowers the cost plus the rows' penalties the most. If no
move does, the row's penalty rises, so the search cannot stay in a local minimum.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint64_t

from eacc._core.signals cimport poll
from eacc._core.structures.mixing cimport mix

cdef double FIRST_RISE = 0.1  # in units of a typical move's cost


@cython.final
cdef class Repair:
    """Column ``option * n_groups + group`` is one option of one group.

    Parameters
    ----------
    matrix : sparse matrix
    low, high : (n_rows,) floats
        The bounds on each row of the matrix, summed over the chosen columns.
    costs : (n_columns,) floats
    chosen : (n_groups,) integers
        The column that each group starts on. It is changed in place.
    """

    cdef const int32_t[::1] row_starts, columns, column_starts, rows
    cdef const double[::1] entries, low, high, costs
    cdef double[::1] sums, penalties
    cdef Py_ssize_t[::1] chosen, suspects
    cdef unsigned char[::1] suspected
    cdef Py_ssize_t n_suspects, work

    def __init__(self, matrix, low, high, costs, chosen):
        by_row, by_column = matrix.tocsr(), matrix.tocsc()
        self.row_starts, self.columns = by_row.indptr, by_row.indices
        self.column_starts, self.rows = by_column.indptr, by_column.indices
        self.entries, self.low, self.high = by_column.data, low, high
        self.costs, self.chosen = costs, chosen
        self.sums = by_column[:, chosen].sum(axis=1)
        self.penalties = np.full(len(low), FIRST_RISE)
        self.n_suspects = len(low)  # a list that holds every broken row, and some mended ones
        self.suspects, self.suspected = np.arange(len(low)), np.ones(len(low), dtype=np.uint8)

    def run(self, Py_ssize_t budget):
        """Search until no row is broken, or ``budget`` entries are read. Return which it was."""
        cdef Py_ssize_t place, row, before, polled = 0
        cdef uint64_t step = 0
        cdef double rise = FIRST_RISE
        while self.n_suspects and self.work < budget:
            step, before = step + 1, self.work
            place = mix(step) % self.n_suspects
            row = self.suspects[place]
            if self.excess(row, self.sums[row]) == 0:
                self.n_suspects -= 1
                self.suspects[place], self.suspected[row] = self.suspects[self.n_suspects], False
            elif not self.move_through(row):
                self.penalties[row] += rise
                rise = max(rise, FIRST_RISE * self.penalties[row] / 10)
            self.work += 1 + (self.row_starts[row + 1] - self.row_starts[row]) // 2
            poll(&polled, 4 * (self.work - before))
        if self.n_suspects:
            return False
        self.take_cheaper_options()
        return True

    cdef bint move_through(self, Py_ssize_t row) noexcept:
        """Make the best move out of a row that is too full, or into one that is too empty."""
        cdef Py_ssize_t n_groups = self.chosen.shape[0], best = -1, i, column, group, option
        cdef double least = -1e-9, change
        cdef bint too_full = self.sums[row] > self.high[row]
        for i in range(self.row_starts[row], self.row_starts[row + 1]):
            column = self.columns[i]
            group = column % n_groups
            if too_full != (self.chosen[group] == column):
                continue
            option = group if too_full else column
            while option < (self.costs.shape[0] if too_full else column + 1):
                if option != self.chosen[group]:
                    change = self.costs[option] - self.costs[self.chosen[group]]
                    change += self.penalty_of(self.chosen[group], -1) + self.penalty_of(option, 1)
                    if change < least:
                        best, least = option, change
                option += n_groups
        if best >= 0:
            self.take(best)
        return best >= 0

    cdef void take_cheaper_options(self) noexcept:
        """Undo the moves that turned out to be needless."""
        cdef Py_ssize_t column, own
        cdef bint moved = True
        while moved:
            moved = False
            for column in range(self.costs.shape[0]):
                own = self.chosen[column % self.chosen.shape[0]]
                if self.costs[column] < self.costs[own]:
                    if self.penalty_of(own, -1) == 0 and self.penalty_of(column, 1) == 0:
                        self.take(column)
                        moved = True

    cdef double penalty_of(self, Py_ssize_t column, double sign) noexcept:
        """The penalty for adding or removing a column. A group's columns are disjoint."""
        cdef Py_ssize_t i, row
        cdef double change = 0, now
        for i in range(self.column_starts[column], self.column_starts[column + 1]):
            row = self.rows[i]
            now = self.sums[row]
            change += self.penalties[row] * (
                self.excess(row, now + sign * self.entries[i]) - self.excess(row, now)
            )
        self.work += 1 + self.column_starts[column + 1] - self.column_starts[column]
        return change

    cdef void take(self, Py_ssize_t column) noexcept:
        cdef Py_ssize_t group = column % self.chosen.shape[0]
        self.add(self.chosen[group], -1)
        self.add(column, 1)
        self.chosen[group] = column

    cdef void add(self, Py_ssize_t column, double sign) noexcept:
        cdef Py_ssize_t i, row
        for i in range(self.column_starts[column], self.column_starts[column + 1]):
            row = self.rows[i]
            self.sums[row] += sign * self.entries[i]
            if not self.suspected[row] and self.excess(row, self.sums[row]) > 0:
                self.suspects[self.n_suspects], self.suspected[row] = row, True
                self.n_suspects += 1

    cdef inline double excess(self, Py_ssize_t row, double total) noexcept:
        return max(total - self.high[row], self.low[row] - total, 0.0)
