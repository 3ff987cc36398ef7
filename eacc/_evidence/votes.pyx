"""Counting votes, for a block of 32 rows at a time.

The part of a cluster that lies in one block is a *piece*, held as a bit mask. Where nearby rows
share clusters there are far fewer pieces than rows, and a piece casts its votes for a member of its
cluster with a single vector addition.
"""

import numpy as np

from eacc._core.arrays import enlarged

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uintptr_t
from libc.string cimport memchr, memcpy, memset

from eacc._core.simd.isa cimport prefetch

cdef enum:
    LANES = 32

BLOCK = LANES

ctypedef fused count:
    uint8_t
    uint16_t
    uint32_t

cdef struct Piece:
    int32_t start  # of its cluster among the members
    uint32_t rows

cdef struct Partition:
    const int32_t *block_starts
    const Piece *pieces
    const int32_t *members  # the rows of each cluster, with the bits of its last one inverted


def split_into_pieces(
    const int32_t[::1] labels, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] blocks
):
    """Index those clusters of one partition of ``rows`` that reach into the rising ``blocks``.

    The result is the three arrays of a `Partition` in one.
    """
    cdef Py_ssize_t n_rows = rows.shape[0], n_blocks = (n_rows + LANES - 1) // LANES
    cdef Py_ssize_t n_clusters = max(np.max(labels) + 1, 0)
    cdef int32_t[::1] latest = np.full(n_clusters, -1, dtype=np.int32)  # piece of each cluster
    cdef int32_t[::1] sizes = np.zeros(n_clusters, dtype=np.int32)
    cdef int32_t[::1] wanted = np.empty(n_rows, dtype=np.int32)  # the rows of those with one
    cdef int32_t[::1] ends = np.empty(n_clusters, dtype=np.int32)
    cdef int32_t[::1] starts = np.zeros(n_blocks + 1, dtype=np.int32)
    cdef int32_t[::1] clusters = np.empty(LANES * blocks.shape[0], dtype=np.int32)
    cdef uint32_t[::1] masks = np.zeros(LANES * blocks.shape[0], dtype=np.uint32)
    cdef Py_ssize_t block, i, k
    cdef int32_t cluster, piece, first, is_new, n_pieces = 0, n_members = 0

    with nogil:
        for k in range(blocks.shape[0]):
            block, first = blocks[k], n_pieces
            for i in range(block * LANES, min((block + 1) * LANES, n_rows)):
                cluster = labels[rows[i]]
                if cluster < 0:
                    continue
                is_new = latest[cluster] < first  # unpredictable, so no branch on it
                piece = latest[cluster] + is_new * (n_pieces - latest[cluster])
                latest[cluster], clusters[piece] = piece, cluster
                masks[piece] |= 1U << (i % LANES)
                n_pieces += is_new
            starts[block], starts[block + 1] = first, n_pieces
        for i in range(n_rows):
            cluster = labels[rows[i]]
            if cluster >= 0 and latest[cluster] >= 0:
                wanted[n_members] = i
                n_members += 1
                sizes[cluster] += 1
        for cluster in range(n_clusters):
            ends[cluster] = sizes[cluster] + (ends[cluster - 1] if cluster else 0)

    cdef Py_ssize_t offset = n_blocks + 1 + 2 * <Py_ssize_t>n_pieces
    cdef int32_t[::1] packed = np.empty(offset + n_members, dtype=np.int32)
    cdef Piece *pieces = <Piece *>(&packed[0] + n_blocks + 1)
    cdef int32_t *members = &packed[0] + offset
    with nogil:
        packed[: n_blocks + 1] = starts
        packed[n_blocks] = n_pieces
        for piece in range(n_pieces):
            cluster = clusters[piece]
            pieces[piece] = Piece(ends[cluster] - sizes[cluster], masks[piece])
        for k in range(n_members):  # each size counts down, and at 1 marks the last member
            i = wanted[k]
            cluster = labels[rows[i]]
            members[ends[cluster] - sizes[cluster]] = i ^ -(sizes[cluster] == 1)
            sizes[cluster] -= 1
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
        cdef const int32_t *members
        cdef const Piece *pieces
        self.n_rows, self.n_blocks = n_rows, (n_rows + LANES - 1) // LANES
        self.n_partitions = len(packs)
        table = np.empty(self.n_partitions * sizeof(Partition), dtype=np.uint8)
        self.owners = packs, table
        self.partitions = <Partition *><uintptr_t>table.ctypes.data
        for index, packed in enumerate(packs):
            starts = <const int32_t *><uintptr_t>packed.ctypes.data
            pieces = <const Piece *>(starts + self.n_blocks + 1)
            members = <const int32_t *>(pieces + starts[self.n_blocks])
            self.partitions[index] = Partition(starts, pieces, members)


@cython.final
cdef class Tally:
    """The rows that one block has voted for. Flags on their blocks make them quick to find."""

    cdef uint8_t[::1] reached_rows, reached_blocks
    cdef int32_t[::1] columns

    def __init__(self, PieceIndex pieces):
        self.reached_rows = np.zeros(pieces.n_blocks * LANES, dtype=np.uint8)
        self.reached_blocks = np.zeros(pieces.n_blocks, dtype=np.uint8)
        self.columns = np.empty(pieces.n_rows + 1, dtype=np.int32)

    cdef Py_ssize_t list_columns(self) noexcept nogil:
        """Move the reached rows into ``columns`` in rising order, and return their number."""
        cdef uint8_t *first = &self.reached_blocks[0]
        cdef uint8_t *end = first + self.reached_blocks.shape[0]
        cdef uint8_t *flag = <uint8_t *>memchr(first, 1, end - first)
        cdef uint8_t *rows = &self.reached_rows[0]
        cdef int32_t *columns = &self.columns[0]
        cdef Py_ssize_t row, start, n_columns = 0
        while flag:
            start = (flag - first) * LANES
            for row in range(start, start + LANES):
                columns[n_columns] = row
                n_columns += rows[row]
            memset(rows + start, 0, LANES)
            flag[0] = 0
            flag = <uint8_t *>memchr(flag, 1, end - flag)
        return n_columns


cdef Py_ssize_t count_block(
    PieceIndex pieces, Py_ssize_t block, Tally tally, count *votes, const count *spread
) noexcept nogil:
    """Add to ``votes[row, lane]`` the partitions that put each row with each lane of the block.

    Row ``b`` of ``spread`` is the eight bits of ``b``. Returns the length of ``tally.columns``.
    """
    cdef count ones[LANES]
    cdef count *target
    cdef const int32_t *member
    cdef uint8_t *reached_rows = &tally.reached_rows[0]
    cdef uint8_t *reached_blocks = &tally.reached_blocks[0]
    cdef Partition partition
    cdef Py_ssize_t index, piece, lane, k
    cdef size_t row
    cdef uint32_t rows
    for index in range(pieces.n_partitions):
        partition = pieces.partitions[index]
        if index + 2 < pieces.n_partitions:
            prefetch_clusters(pieces.partitions[index + 2], block)
        for piece in range(partition.block_starts[block], partition.block_starts[block + 1]):
            rows = partition.pieces[piece].rows
            for lane in range(0, LANES, 8):
                memcpy(&ones[lane], spread + 8 * (rows >> lane & 255), 8 * sizeof(count))
            member = partition.members + partition.pieces[piece].start
            while True:
                k = member[0]
                row = max(k, ~k)
                reached_rows[row] = reached_blocks[row // LANES] = 1
                target = votes + row * LANES
                for lane in range(LANES):
                    target[lane] += ones[lane]
                if k < 0:
                    break
                member += 1
    return tally.list_columns()


cdef inline void prefetch_clusters(Partition partition, Py_ssize_t block) noexcept nogil:
    cdef Py_ssize_t piece
    for piece in range(partition.block_starts[block], partition.block_starts[block + 1]):
        prefetch(partition.members + partition.pieces[piece].start)


cdef Py_ssize_t drop_faint(
    int32_t *columns, Py_ssize_t n, count *votes, uint32_t fewest
) noexcept nogil:
    """Keep the columns in which some lane has the ``fewest`` votes, and clear the others."""
    cdef Py_ssize_t k, lane, n_kept = 0
    cdef count most, kept
    cdef count *lanes
    for k in range(n):
        lanes, most = votes + <Py_ssize_t>columns[k] * LANES, 0
        for lane in range(LANES):
            most = max(most, lanes[lane])
        kept = most >= fewest
        for lane in range(LANES):
            lanes[lane] &= -kept
        columns[n_kept] = columns[k]
        n_kept += kept
    return n_kept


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
            if fewest_votes > 1:
                n_columns = drop_faint(&tally.columns[0], n_columns, &votes[0, 0], fewest_votes)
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
