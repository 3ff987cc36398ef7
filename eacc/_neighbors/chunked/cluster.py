"""Scanning the groups of a Dask array, whose rows Dask shuffles between its workers."""

from operator import itemgetter
from typing import Any

import numpy as np
from dask import bag, delayed

from eacc._core.arrays import realigned
from eacc._core.inputs.dask_chunks import DaskChunks
from eacc._core.types import Array
from eacc._neighbors.chunked.steps import Found, Plan, read_chunk
from eacc._neighbors.lists import Lists

Keyed = list[tuple[int, Any]]

_MERGED_ROWS = 2**16  # whose lists one task merges


def scan(chunks: DaskChunks, plan: Plan) -> list[Found]:
    """Shuffle the rows to the groups that they probe, and then their lists back by row.

    Dask's other shuffle goes through a local disk, and so loses rows between machines.
    """
    shared = delayed(plan, traverse=False)
    routed = bag.from_delayed(chunks.tasks(_route, plan)).flatten()
    found = routed.groupby(itemgetter(0), shuffle="tasks").map_partitions(_scan_groups, shared)
    merged = found.groupby(itemgetter(0), shuffle="tasks").starmap(_merge).map_partitions(list)
    tasks = merged.to_delayed(optimize_graph=False)  # fusing would break a shuffle that makes X
    return [part for parts in chunks.compute("Neighbours", tasks) for part in parts]


def _route(chunk: Array, first_row: int, plan: Plan) -> Keyed:
    """For each group, its rows of this chunk."""
    embedded = read_chunk(chunk, first_row, plan.reader.metric)
    codes = plan.reader.codes(embedded)
    probes, data = plan.probes(codes), embedded if plan.measured else codes.table
    return [
        (number, (first_row + rows.astype(np.intp), probes[rows], data[rows]))
        for number, rows in enumerate(plan.rows_by_group(probes))
        if len(rows)
    ]


def _scan_groups(groups: Keyed, plan: Plan) -> Keyed:
    """What some groups find, for each range of rows."""
    results: Keyed = []
    for number, keyed in groups:
        pieces = sorted((piece for _, piece in keyed), key=lambda piece: piece[0][0])
        rows, probes, data = map(np.concatenate, zip(*pieces, strict=True))
        found = realigned(plan).scan(number, rows, probes, data)
        ranges = found.rows // _MERGED_ROWS
        for key in np.unique(ranges).tolist():
            results.append((key, Found(*(array[ranges == key] for array in found))))
    return results


def _merge(key: int, keyed: Keyed) -> Found:
    parts = [Found(*realigned(part)) for _, part in keyed]
    start, stop = key * _MERGED_ROWS, max(part.rows[-1] for part in parts) + 1
    lists = Lists(stop - start, parts[0].points.shape[1])
    for part in parts:
        lists.add(part.rows - start, part.points, part.lengths)
    return Found(np.arange(start, stop), lists.points, lists.lengths)
