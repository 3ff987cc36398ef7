"""Scanning the groups of an array on this machine, such as a memory map."""

from collections.abc import Iterator

import numpy as np

from eacc._core.inputs.chunks import LocalChunks
from eacc._core.parallel import map_blocks, progress_bar
from eacc._core.types import Array
from eacc._neighbors.chunked.steps import Found, Plan, read_chunk


def scan(chunks: LocalChunks, plan: Plan) -> Iterator[Found]:
    """Scan one group after another. Each reads its own rows again, so nothing is shuffled."""
    reader, n_jobs = plan.reader, chunks.n_jobs

    def probe(chunk: Array, first_row: int) -> Array:
        return plan.probes(reader.codes(read_chunk(chunk, first_row, reader.metric)))

    def load(start: int, stop: int) -> Array:
        embedded = read_chunk(chunks.take(rows[start:stop]), 0, reader.metric)
        return embedded if plan.measured else reader.codes(embedded).table

    probes = np.concatenate(chunks.map("IndexCells", probe))
    groups = plan.rows_by_group(probes)
    with progress_bar("Neighbours", len(groups), chunks.verbose) as bar:
        for number, rows in enumerate(groups):
            if len(rows):
                data = np.concatenate(map_blocks(load, len(rows), chunks.block_size, n_jobs))
                yield plan.scan(number, rows.astype(np.intp), probes[rows], data, n_jobs)
            bar.update()
