"""The integer program that places the doubtful groups, while all others keep their best choice."""

from concurrent.futures import Future
from threading import Thread
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from eacc._core.constraints.groups import Groups
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.types import Floats, Indices, Mask
from eacc._decision.losses import Options
from eacc._decision.repair import Repair
from eacc._decision.sizes import Sizes

# The budgets count work. A limit in seconds would make the result depend on the machine.
MOST_VARIABLES = 200_000
_MOST_STEPS = 100_000_000  # of local search, each of which reads one entry of the program
_STEPS_PER_ENTRY = 10_000
_MOST_BRANCHED = 300  # variables
_MOST_NODES = 200


def doubtful(groups: Groups, options: Options, per_border: int, n_steps: int) -> Mask:
    """The groups worth moving, given options in order of their priced losses.

    They are the ``per_border`` that lose least at each border between two clusters, and those
    within ``n_steps`` cliques of a broken constraint.
    """
    first, second = options.clusters[:2]
    borders = first * options.n_clusters + second
    order = np.lexsort([options.losses[1] - options.losses[0], borders])
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(borders[order], borders[order])

    near = groups.clashing(first)
    for _ in range(n_steps):
        near |= groups.cliques @ (near @ groups.cliques) > 0
    return near | (ranks < per_border)


def solve(
    groups: Groups, options: Options, free: Mask, sizes: Sizes, effort: float
) -> Indices | None:
    """A cluster for each group, such that none is empty and all the rules hold, if one is found.

    A linear program meets the bounds and the sources at the least loss. It may divide a few groups
    and it ignores cannot-links, which local search mends, within the fraction ``effort`` of its
    budget. Branch and bound is the last resort, and only for small programs: it can take minutes
    over 300 rows with cannot-links.
    """
    program = _Program(groups, options, free, sizes)
    values = (
        program.optimise(whole=False) if sizes or groups.fewest_clusters > 2 else -program.costs
    )
    if values is None:
        return None
    chosen = program.chosen(values)
    repair = Repair(program.matrix, program.low, program.high, program.costs, chosen)
    if repair.run(int(effort * min(_MOST_STEPS, _STEPS_PER_ENTRY * program.matrix.nnz))):
        return program.labels(chosen)
    if len(values) <= _MOST_BRANCHED and (values := program.optimise(whole=True)) is not None:
        return program.labels(program.chosen(values))
    return None


class _Program:
    """One variable for each option of each free group, which is 1 if the group takes it.

    The rows of the matrix bound each cluster's size and number of groups, and `Groups.cells`.
    """

    def __init__(self, groups: Groups, options: Options, free: Mask, sizes: Sizes) -> None:
        n_clusters, fixed = options.n_clusters, np.flatnonzero(~free)
        self.groups, self.sizes, self.options = groups, sizes, options
        self.moving, settled = np.flatnonzero(free), options.clusters[0, fixed]
        group_weights = sizes.of_clusters(groups.of_row)
        owners = np.tile(self.moving, len(options.clusters))
        self.clusters = options.clusters[:, self.moving].ravel()
        unit = 2.0 ** -unit_exponent(group_weights.mean())  # exact, so whole weights stay whole
        weights, variables = group_weights[owners] / unit, np.arange(len(owners))

        takers, cells = groups.cells(owners, self.clusters, n_clusters)
        cells, cell_of_taker = np.unique(cells, return_inverse=True)
        vacant = ~np.isin(cells, groups.cells(fixed, settled, n_clusters)[1])
        held = np.bincount(settled, group_weights[fixed], n_clusters)
        lacking = 1 - np.bincount(settled, minlength=n_clusters)
        self.low = np.concatenate([(sizes.low - held) / unit, lacking, np.zeros(len(cells))])
        self.high = np.concatenate([(sizes.high - held) / unit, [np.inf] * n_clusters, vacant])
        # Halves satisfy any clique of two, so those would only slow a linear program down.
        crowded = groups.clique_sizes[cells // n_clusters] > 2
        self.relaxable = np.append(np.ones(2 * n_clusters, dtype=bool), crowded)
        rows = [self.clusters, n_clusters + self.clusters, 2 * n_clusters + cell_of_taker]
        self.matrix = _matrix(
            np.concatenate([weights, np.ones(len(owners) + len(takers))]),
            np.concatenate(rows),
            np.concatenate([variables, variables, takers]),
            shape=(len(self.low), len(owners)),
        )
        losses = options.losses[:, self.moving] - options.losses[:, self.moving].min(axis=0)
        costs = losses.ravel() * np.maximum(weights, 1e-3) / options.typical_loss()
        self.costs = np.minimum(costs, 1e6)  # the solver's tolerances are absolute

    def optimise(self, whole: bool) -> Floats | None:
        """Whole values under all the rules, or fractions under the relaxable ones."""
        rules = whole | self.relaxable
        above, below = rules & (self.high < np.inf), rules & (self.low > 0)
        n_moving, variables = len(self.moving), np.arange(len(self.costs))
        choices = _matrix(
            np.ones(len(variables)), variables % n_moving, variables, (n_moving, len(variables))
        )
        return _solve_in_thread(
            c=self.costs,
            A_ub=sparse.vstack(
                [self.matrix[np.flatnonzero(above)], -self.matrix[np.flatnonzero(below)]]
            ),
            b_ub=np.r_[self.high[above], -self.low[below]],
            A_eq=choices,
            b_eq=np.ones(n_moving),
            integrality=int(whole),
            method="highs" if whole else "highs-ipm",  # the simplex is slow on many small clusters
            options={"mip_max_nodes": _MOST_NODES, "mip_rel_gap": 0.2},
        )

    def chosen(self, values: Floats) -> Indices:
        """The largest variable of each free group."""
        n_moving = len(self.moving)
        return values.reshape(-1, n_moving).argmax(axis=0) * n_moving + np.arange(n_moving)

    def labels(self, chosen: Indices) -> Indices | None:
        """Each group's cluster, unless only a solver's rounding met the bounds."""
        result = self.options.clusters[0].copy()
        result[self.moving] = self.clusters[chosen]
        return result if self.sizes.met_by(result[self.groups.of_row]) else None


def _solve_in_thread(**program: Any) -> Floats | None:
    """Call `linprog` on a thread that ends with it, which this one can leave behind at Ctrl-C.

    HiGHS hears no signal. It also keeps a pool of workers for each thread that calls it, and a
    child that is forked while such a pool lives waits for them for ever.
    """
    values: Future[Floats | None] = Future()

    def run() -> None:
        try:
            values.set_result(linprog(**program).x)
        except Exception as error:
            values.set_exception(error)

    thread = Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.1)  # Windows delivers no signal during a wait
    return values.result()


def _matrix(
    values: Floats, rows: Indices, columns: Indices, shape: tuple[int, int]
) -> sparse.csc_array:
    return sparse.csc_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape)
