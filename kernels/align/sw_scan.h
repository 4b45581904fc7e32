/* Inter-sequence Smith-Waterman in 8-bit lanes: scores several queries against a block of
 * concatenated subjects.
 *
 * The DP matrix of a query and the subject block is divided into tiles of SB_SW_TILE_ROWS by
 * SB_SW_TILE_COLUMNS cells. A scan reports the tiles whose best cell reaches the query's threshold.
 * Cells saturate at 255, so the last cell of an optimal alignment holds either its score or 255. */
#pragma once

#include "kernels/simd/isa.h"

#include <stddef.h>
#include <stdint.h>

constexpr int SB_SW_ALPHABET_SIZE =
    32; /* residue codes are below this; code 0 is padding and scores below 0 */
constexpr int SB_SW_TILE_COLUMNS = 8;
constexpr int SB_SW_TILE_ROWS = 128;
constexpr int SB_SW_SUBJECT_START =
    0x80;                            /* flags a subject's first residue, which must start a tile */
constexpr int SB_SW_PADDING = 16;    /* zeros after the subject block */
constexpr int SB_SW_ROW_BYTES = 128; /* workspace bytes per query residue */

typedef struct {
    const uint8_t *residues;
    uint32_t length;
    uint8_t threshold; /* at least 1 */
} sb_sw_query;

typedef struct {
    uint32_t query_index, tile_row, tile_column;
    uint8_t score;
} sb_sw_tile;

typedef struct {
    const int8_t (*matrix)[SB_SW_ALPHABET_SIZE]; /* [query residue][subject residue] */
    int8_t gap_open_extend, gap_extend;          /* costs of a gap's first and further residues */
    const sb_sw_query *queries;
    uint32_t query_count;
    const uint8_t *subject_block;
    uint32_t tile_column_count;
    uint32_t max_alignment_span; /* maximum columns of a positive-scoring alignment */
    void *workspace;             /* 64-byte aligned */

    /* Called in unspecified order. A tile may be reported more than once; its highest score
     * applies. */
    void (*report_tile)(void *state, sb_sw_tile tile);
    bool (*should_continue)(void *state); /* polled; false cancels the scan */
    void *state;
} sb_sw_scan;

typedef struct {
    void (*run_scan)(const sb_sw_scan *scan);
} sb_sw_kernels;

SB_KERNEL_FAMILY(sb_sw_kernels)
