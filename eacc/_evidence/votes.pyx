"""Counting votes, for a block of 32 rows at a time.

The part of a cluster that lies in one block is a *piece*, held as a bit mask. Where nearby rows
share clusters there are far fewer pieces than rows, and a piece casts its votes for another row
with a single vector addition.
"""

import numpy as np

from eacc._core.arrays import enlarged

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uintptr_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from eacc._core.simd.isa cimport lowest_bit, prefetch

cdef enum:
    LANES = 32

BLOCK = LANES

ctypedef fused count:
    uint8_t
    uint16_t
    uint32_t

cdef struct Piece:
    # Listed by block: where its cluster's list starts.
    # Listed by cluster: its block, with the bits inverted on the last piece of the cluster.
    int32_t link
    uint32_t rows

cdef struct Partition:
    const int32_t *block_starts
    const Piece *by_block
    const Piece *by_cluster


def split_into_pieces(
    const int32_t[::1] labels, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] blocks
):
    """Index those clusters of one partition of ``rows`` that reach into the rising ``blocks``.

    The result is the three arrays of a `Partition` in one.
    """
    cdef Py_ssize_t n_rows = rows.shape[0], n_blocks = (n_rows + LANES - 1) // LANES
    cdef Py_ssize_t n_clusters = max(np.max(labels) + 1, 0)
    cdef uint8_t[::1] wanted = np.zeros(n_clusters + 1, dtype=np.uint8)  # at the label + 1
    cdef int32_t[::1] latest = np.full(n_clusters, -1, dtype=np.int32)
    cdef int32_t[::1] bounds = np.zeros(n_clusters + 1, dtype=np.int32)
    cdef int32_t[::1] starts = np.empty(n_blocks + 1, dtype=np.int32)
    cdef int32_t[::1] clusters = np.empty(n_rows, dtype=np.int32)
    cdef uint32_t[::1] masks = np.zeros(n_rows, dtype=np.uint32)
    cdef Py_ssize_t block, i
    cdef int32_t cluster, piece, is_new, n_pieces = 0

    with nogil:
        for block in range(blocks.shape[0]):
            for i in range(blocks[block] * LANES, min((blocks[block] + 1) * LANES, n_rows)):
                wanted[max(labels[rows[i]] + 1, 0)] = True
        wanted[0] = False
        for block in range(n_blocks):
            starts[block] = n_pieces
            for i in range(block * LANES, min((block + 1) * LANES, n_rows)):
                cluster = labels[rows[i]]
                if not wanted[max(cluster + 1, 0)]:
                    continue
                is_new = latest[cluster] < starts[block]  # unpredictable, so no branch on it
                piece = latest[cluster] + is_new * (n_pieces - latest[cluster])
                latest[cluster], clusters[piece] = piece, cluster
                masks[piece] |= 1U << (i % LANES)
                n_pieces += is_new
        starts[n_blocks] = n_pieces

    # Only the pieces from the first given block to the last are listed by block.
    cdef int32_t low = starts[blocks[0]], high = starts[blocks[blocks.shape[0] - 1] + 1]
    cdef Py_ssize_t n_listed = <Py_ssize_t>n_pieces + high - low
    cdef int32_t[::1] packed = np.empty(n_blocks + 1 + 2 * n_listed, dtype=np.int32)
    cdef Piece *by_block = <Piece *>(&packed[0] + n_blocks + 1)
    cdef Piece *by_cluster = by_block + high - low
    with nogil:
        for block in range(n_blocks + 1):
            packed[block] = min(max(starts[block], low), high) - low
        for piece in range(n_pieces):
            bounds[clusters[piece] + 1] += 1
        for cluster in range(n_clusters):
            bounds[cluster + 1] += bounds[cluster]
            latest[cluster] = bounds[cluster]
        for block in range(n_blocks):
            for piece in range(starts[block], starts[block + 1]):
                cluster = clusters[piece]
                i = latest[cluster]
                latest[cluster] += 1
                if low <= piece < high:
                    by_block[piece - low] = Piece(bounds[cluster], masks[piece])
                by_cluster[i] = Piece(block, masks[piece])
                if latest[cluster] == bounds[cluster + 1]:
                    by_cluster[i].link = ~block
    return np.asarray(packed)


@cython.final
cdef class PieceIndex:
    """The pieces of all partitions of ``n_rows`` rows."""

    cdef readonly Py_ssize_t n_rows, n_blocks
    cdef Py_ssize_t n_partitions
    cdef Partition *partitions
    cdef object owners  # the arrays that the pointers lead into

    def __init__(self, packs, Py_ssize_t n_rows):
        cdef const int32_t *starts
        cdef const Piece *by_block
        self.n_rows, self.n_blocks = n_rows, (n_rows + LANES - 1) // LANES
        self.n_partitions = len(packs)
        table = np.empty(self.n_partitions * sizeof(Partition), dtype=np.uint8)
        self.owners = packs, table
        self.partitions = <Partition *><uintptr_t>table.ctypes.data
        for index, packed in enumerate(packs):
            starts = <const int32_t *><uintptr_t>packed.ctypes.data
            by_block = <const Piece *>(starts + self.n_blocks + 1)
            self.partitions[index] = Partition(starts, by_block, by_block + starts[self.n_blocks])


@cython.final
cdef class Tally:
    """The rows that one block has voted for: a bit mask in each of the blocks that it reached."""

    cdef uint32_t[::1] reached_rows
    cdef int32_t[::1] reached_blocks
    cdef int32_t[::1] columns
    cdef Py_ssize_t n_reached

    def __init__(self, PieceIndex pieces):
        self.reached_rows = np.zeros(pieces.n_blocks, dtype=np.uint32)
        self.reached_blocks = np.empty(pieces.n_blocks, dtype=np.int32)
        self.columns = np.empty(pieces.n_rows, dtype=np.int32)

    cdef Py_ssize_t list_columns(self) noexcept nogil:
        """Move the reached rows into ``columns`` in rising order, and return their number."""
        cdef Py_ssize_t i, n_columns = 0
        cdef int32_t block
        cdef uint32_t rows
        qsort(&self.reached_blocks[0], self.n_reached, sizeof(int32_t), compare)
        for i in range(self.n_reached):
            block = self.reached_blocks[i]
            rows, self.reached_rows[block] = self.reached_rows[block], 0
            while rows:
                self.columns[n_columns] = block * LANES + lowest_bit(rows)
                n_columns += 1
                rows &= rows - 1
        self.n_reached = 0
        return n_columns


cdef int compare(const void *a, const void *b) noexcept nogil:
    return (<const int32_t *>a)[0] - (<const int32_t *>b)[0]


cdef Py_ssize_t count_block(
    PieceIndex pieces, Py_ssize_t block, Tally tally, count *votes, const count *spread
) noexcept nogil:
    """Add to ``votes[row, lane]`` the partitions that put each row with each lane of the block.

    Row ``b`` of ``spread`` is the eight bits of ``b``. Returns the length of ``tally.columns``.
    """
    cdef count ones[LANES]
    cdef count *target
    cdef const Piece *other
    cdef Partition partition
    cdef Py_ssize_t index, piece, lane, reached
    cdef uint32_t rows
    for index in range(pieces.n_partitions):
        partition = pieces.partitions[index]
        if index + 2 < pieces.n_partitions:
            prefetch_clusters(pieces.partitions[index + 2], block)
        for piece in range(partition.block_starts[block], partition.block_starts[block + 1]):
            rows = partition.by_block[piece].rows
            for lane in range(0, LANES, 8):
                memcpy(&ones[lane], spread + 8 * (rows >> lane & 255), 8 * sizeof(count))
            other = partition.by_cluster + partition.by_block[piece].link
            while True:
                reached, rows = max(other.link, ~other.link), other.rows
                if not tally.reached_rows[reached]:
                    tally.reached_blocks[tally.n_reached] = reached
                    tally.n_reached += 1
                tally.reached_rows[reached] |= rows
                while rows:
                    target = votes + (reached * LANES + lowest_bit(rows)) * LANES
                    for lane in range(LANES):
                        target[lane] += ones[lane]
                    rows &= rows - 1
                if other.link < 0:
                    break
                other += 1
    return tally.list_columns()


cdef inline void prefetch_clusters(Partition partition, Py_ssize_t block) noexcept nogil:
    cdef Py_ssize_t piece
    for piece in range(partition.block_starts[block], partition.block_starts[block + 1]):
        prefetch(partition.by_cluster + partition.by_block[piece].link)


BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


def count_sparse(
    PieceIndex pieces, Py_ssize_t start, Py_ssize_t stop, count[:, ::1] votes, int fewest_votes
):
    """The lengths, columns and counts of the co-association's rows in a range of blocks.

    ``votes`` is (n_rows, BLOCK) scratch, all zero. Counts below ``fewest_votes`` are left out.
    """
    cdef Tally tally = Tally(pieces)
    cdef const count[:, ::1] spread = BITS.astype(votes.base.dtype)
    cdef Py_ssize_t n_rows = min(stop * LANES, pieces.n_rows) - start * LANES
    cdef int64_t[::1] lengths = np.empty(n_rows, dtype=np.int64)
    cdef int32_t[::1] columns = np.empty(0, dtype=np.int32)
    cdef count[::1] counts = np.empty(0, dtype=votes.base.dtype)
    cdef Py_ssize_t block, n_columns, room, row, k, n_entries = 0
    with nogil:
        for block in range(stop - start):
            n_columns = count_block(pieces, start + block, tally, &votes[0, 0], &spread[0, 0])
            room = n_entries + LANES * n_columns + 1
            if room > columns.shape[0]:
                with gil:
                    columns = enlarged(columns.base[:n_entries], 2 * room)
                    counts = enlarged(counts.base[:n_entries], 2 * room)
            for row in range(block * LANES, min((block + 1) * LANES, n_rows)):
                lengths[row] = copy_lane(
                    &tally.columns[0], n_columns, &votes[0, row % LANES], fewest_votes,
                    &columns[n_entries], &counts[n_entries],
                )
                n_entries += lengths[row]
            for k in range(n_columns):
                memset(&votes[tally.columns[k], 0], 0, LANES * sizeof(count))
    return lengths.base, columns.base[:n_entries].copy(), counts.base[:n_entries].copy()


cdef inline Py_ssize_t copy_lane(
    const int32_t *candidates, Py_ssize_t n, const count *lane, uint32_t fewest,
    int32_t *columns, count *counts,
) noexcept nogil:
    """Copy out a lane's counts from ``fewest`` up. A lower one is written, and then overwritten."""
    cdef Py_ssize_t k, length = 0
    cdef count votes
    for k in range(n):
        votes = lane[<Py_ssize_t>candidates[k] * LANES]
        columns[length], counts[length] = candidates[k], votes
        length += votes >= fewest
    return length


def count_dense(
    PieceIndex pieces, Py_ssize_t start, Py_ssize_t stop, count[:, ::1] votes, count[:, ::1] matrix
):
    """Write the co-association's columns in a range of blocks into a matrix of zeros."""
    cdef Tally tally = Tally(pieces)
    cdef const count[:, ::1] spread = BITS.astype(votes.base.dtype)
    cdef Py_ssize_t block, k, row, width
    with nogil:
        for block in range(start, stop):
            width = min(LANES, pieces.n_rows - block * LANES)
            for k in range(count_block(pieces, block, tally, &votes[0, 0], &spread[0, 0])):
                row = tally.columns[k]
                memcpy(&matrix[row, block * LANES], &votes[row, 0], width * sizeof(count))
                memset(&votes[row, 0], 0, LANES * sizeof(count))
