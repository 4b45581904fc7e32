/* The gapped filters of protein seeding. Each computes the best local alignment score in a band of
 * diagonals around one query tile. Scores saturate at 255.
 *
 * A band is identified by its offset: the subject position that is aligned to the tile's first
 * query position on the band's center diagonal. On that diagonal the tile must overlap a subject,
 * and only that subject's residues are scored. */
#pragma once

#include "kernels/seed/sequence_block.h"
#include "kernels/simd/isa.h"

#include <stddef.h>

constexpr int SB_QUERY_TILE_SIZE = SB_SEQUENCE_SPACING; /* so a tile never overlaps two subjects */
constexpr int SB_COARSE_DIAGONALS = 16;
constexpr int SB_COARSE_FLANK = 64; /* rows on each side of the tile */
constexpr int SB_COARSE_ROW_STEP = 4;
constexpr int SB_COARSE_GROUP_SIZE = 4;
constexpr int SB_DIAGONAL_FLANK = 47;
constexpr int SB_NARROW_DIAGONALS = 32;
constexpr int SB_NARROW_FLANK = 96;
constexpr int SB_TILE_GROUP_SIZE = 8 * SB_QUERY_TILE_SIZE;
constexpr int SB_WIDE_DIAGONALS = 64;
constexpr int SB_WIDE_FLANK = 160; /* rows on each side of the tile group */

typedef struct {
    const sb_sequence_blocks *blocks;
    uint32_t tile_start;         /* the tile's first query position */
    int rows_before, rows_after; /* rows of this query before tile_start, and from it on */
    int8_t gap_open, gap_extend;
} sb_band_query;

typedef void sb_band_filter(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                            uint8_t *scores);

typedef struct {
    /* An approximate score in the reduced alphabet, at a tenth of the cost of score_narrow. An
     * alignment may end or change diagonal only after every SB_COARSE_ROW_STEP rows. Diagonals form
     * groups of SB_COARSE_GROUP_SIZE; a gap costs gap_open plus gap_extend per group boundary
     * crossed. */
    sb_band_filter *score_coarse;

    /* Banded Smith-Waterman with the full residue scores. */
    sb_band_filter *score_narrow;

    /* Banded Smith-Waterman around the tile group that starts at tile_start. Sentinels do not end
     * the subject here, so the caller must isolate each band's subject from adjacent sequences. */
    sb_band_filter *score_wide;

    /* The best ungapped score on the center diagonal, with the full residue scores. */
    sb_band_filter *score_diagonal;
} sb_band_kernels;

SB_KERNEL_FAMILY(sb_band_kernels)
