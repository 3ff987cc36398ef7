/* Estimates of d² from the dot products of codes, for ROWS queries and COLUMNS points at a time.
 *
 * A *block* holds COLUMNS points: a Head, and then for each segment a line of starting sums and a
 * line for every four axes. A line has four signed bytes of each point. The queries' bytes stay
 * unsigned, and the starting sums take their ZERO_CODE off again. The products are exact integers,
 * so all instruction sets agree.
 */
#include "insertion.h"
#include "rounding.h"

#ifndef EACC_PRODUCTS_H
#define EACC_PRODUCTS_H
enum { ROWS = 8, COLUMNS = 16, LINE = 4 * COLUMNS };

/* A point's `reach` is the distance up to which it wants to hear of others, and its `margin` is
 * how much its estimates may overstate one. */
typedef struct {
    float scale[COLUMNS], square[COLUMNS], margin[COLUMNS], reach[COLUMNS];
} Head;

typedef struct {
    const uint8_t *codes[ROWS];
    Head head; /* of which the first ROWS count */
    float estimates[ROWS * COLUMNS];
    uint64_t hits[ROWS * COLUMNS / 64]; /* a bit for each estimate within reach of either point */
} Tile;

static inline ptrdiff_t block_bytes(ptrdiff_t width) {
    return sizeof(Head) + LINE * (width / 4 + (width + SEGMENT - 1) / SEGMENT);
}

#if ISA_VECTORS
#define AS_FLOATS(integers) __builtin_convertvector(integers, vf32)
#else
#define AS_FLOATS(integers) ((float)(integers))
#endif
#endif

/* Each instruction set has a type of `sums`, with 32 bits for a point. add_products adds the dot
 * products of a query's four bytes with each point's four, and widen gives the totals. */
#if VECTOR_DOT || !ISA_VECTORS
typedef vi32 ISA(sums);
KERNEL vi32 ISA(widen)(vi32 sums) { return sums; }
#else
typedef uint16_t ISA(sums) VECTOR_SIZE; /* one for each half. They wrap, and end up right. */
typedef int16_t ISA(shorts) VECTOR_SIZE;
KERNEL vi32 ISA(widen)(ISA(sums) sums) {
#if VECTOR_BYTES == 64
    return (vi32)_mm512_madd_epi16((__m512i)sums, _mm512_set1_epi16(1));
#elif VECTOR_BYTES == 32
    return (vi32)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
#else
    return ((vi32)sums >> 16) + ((((vi32)sums & 0xFFFF) ^ 0x8000) - 0x8000);
#endif
}
#endif

KERNEL ALWAYS_INLINE ISA(sums) ISA(add_products)(ISA(sums) sums, const uint8_t *query,
                                                 const int8_t *points) {
#if !ISA_VECTORS
    for (int i = 0; i < 4; i++) sums += query[i] * points[i];
    return sums;
#else
    int32_t four;
    memcpy(&four, query, 4);
    vi32 a = splat_i32(four), b = load_i32((const int32_t *)points);
#if VECTOR_DOT && ISA_X86
    return dot_bytes(sums, a, b);
#elif VECTOR_DOT /* Arm multiplies signed bytes only */
    return dot_bytes(sums, (vi32)((uint8x16_t)a - ZERO_CODE), b);
#elif VECTOR_BYTES == 64
    return sums + (ISA(sums))_mm512_maddubs_epi16((__m512i)a, (__m512i)b);
#elif VECTOR_BYTES == 32
    return sums + (ISA(sums))_mm256_maddubs_epi16((__m256i)a, (__m256i)b);
#else
    ISA(sums) low = (ISA(sums))((ISA(shorts))((ISA(sums))b << 8) >> 8);
    ISA(sums) high = (ISA(sums))((ISA(shorts))b >> 8);
    return sums + ((ISA(sums))a & 0xFF) * low + ((ISA(sums))a >> 8) * high;
#endif
#endif
}

/* Lay out the codes of COLUMNS points as the lines of a block. */
KERNEL void ISA(pack_block)(const uint8_t *const *codes, ptrdiff_t width, Head *block) {
    const uint8_t zeros[4] = {ZERO_CODE, ZERO_CODE, ZERO_CODE, ZERO_CODE};
    int8_t *line = (int8_t *)(block + 1);
    for (ptrdiff_t start = 0; start < width; start += SEGMENT) {
        int8_t *first = line;
        for (ptrdiff_t axis = start; axis < start + SEGMENT && axis < width; axis += 4) {
            line += LINE;
            for (int i = 0; i < COLUMNS; i++) memcpy(line + 4 * i, codes[i] + axis, 4);
        }
        line += LINE;
        for (int8_t *byte = first + LINE; byte < line; byte++) *byte = (int8_t)(*byte - ZERO_CODE);
        for (int lane = 0; lane < LINE; lane += 4 * LANES32) {
            ISA(sums) sums = {0};
            for (int8_t *points = first + LINE + lane; points < line; points += LINE)
                sums = ISA(add_products)(sums, zeros, points);
            sums = -sums;
            memcpy(first + lane, &sums, sizeof sums);
        }
    }
}

/* The dot products of the tile's queries with the points in one vector of a block's lines. */
KERNEL ALWAYS_INLINE void ISA(multiply)(const Tile *tile, const int8_t *line, ptrdiff_t width,
                                        vi32 *totals) {
#define EACH_ROW(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) /* GCC would spill an array */
#define START(row) ISA(sums) sums##row = first;
#define STEP(row) sums##row = ISA(add_products)(sums##row, tile->codes[row] + axis, line);
#define FINISH(row) totals[row] += ISA(widen)(sums##row);
    for (int row = 0; row < ROWS; row++) totals[row] = splat_i32(0);
    for (ptrdiff_t axis = 0; axis < width;) {
        ptrdiff_t stop = axis + SEGMENT < width ? axis + SEGMENT : width;
        ISA(sums) first;
        memcpy(&first, line, sizeof first);
        EACH_ROW(START)
        for (line += LINE; axis < stop;)
            for (int i = 0; i < 4; i++, axis += 4, line += LINE) { EACH_ROW(STEP) }
        EACH_ROW(FINISH)
    }
}

/* Fill in the tile's estimates and hits for one block. A NaN square never hits. */
KERNEL void ISA(compare_block)(Tile *tile, const Head *block, ptrdiff_t width) {
    const Head *own = &tile->head;
    uint64_t hits[ROWS * COLUMNS / 64] = {0};
    for (int lane = 0; lane < COLUMNS; lane += LANES32) {
        vi32 totals[ROWS];
        ISA(multiply)(tile, (const int8_t *)(block + 1) + 4 * lane, width, totals);
        for (int row = 0; row < ROWS; row++) {
            int at = row * COLUMNS + lane;
            vf32 product = load_f32(block->scale + lane) * own->scale[row] * AS_FLOATS(totals[row]);
            vf32 estimate = load_f32(block->square + lane) + own->square[row] - (product + product);
            vf32 reach = max_f32(load_f32(block->reach + lane), splat_f32(own->reach[row])) +
                         load_f32(block->margin + lane) + own->margin[row];
            store_f32(tile->estimates + at, estimate);
            hits[at / 64] |= (uint64_t)at_most_f32(estimate, reach * reach) << at % 64;
        }
    }
    memcpy(tile->hits, hits, sizeof hits);
}
