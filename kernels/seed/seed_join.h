/* The protein seed join. Every query position of a word's bucket is paired with every subject
 * position of that bucket; a pair is a seed hit if the best ungapped score through it exceeds the
 * seed's ungapped_cutoff. */
#pragma once

#include "kernels/seed/sequence_block.h"
#include "kernels/simd/isa.h"

#include <stddef.h>

/* For a word that spans at least 4 residues, neither flank crosses the sentinels between two
 * sequences. A word of 3 needs one more sentinel. */
constexpr int SB_FLANK_LEFT = 28;       /* columns before a seed's first residue */
constexpr int SB_FLANK_RIGHT = 36;      /* columns from that residue on */
constexpr int SB_SHORT_FLANK_LEFT = 12; /* the same for a seed with has_short_flanks */
constexpr int SB_SHORT_FLANK_RIGHT = 20;
constexpr int SB_FLANK_STEP = 4;          /* a segment may end only at multiples of this */
constexpr int SB_SUBJECT_TILE_SIZE = 128; /* subject positions in a tile */

/* Subject positions and their flanking residues. The layout of flanks is private to the variant
 * that loaded the tile. */
typedef struct {
    alignas(64) uint8_t flanks[64][SB_SUBJECT_TILE_SIZE];
    uint32_t positions[SB_SUBJECT_TILE_SIZE + 16];
    size_t count;
    /* The positions that the caller will load next. The kernels prefetch their flanks and advance
     * these two fields. */
    const uint32_t *prefetch_positions;
    size_t prefetch_count;
} sb_subject_tile;

typedef struct {
    uint32_t query_position, subject_position;
} sb_seed_hit;

typedef struct {
    /* count must be 1 to SB_SUBJECT_TILE_SIZE. */
    void (*load_tile)(sb_subject_tile *tile, const uint8_t *subjects, const uint32_t *positions,
                      size_t count);

    /* Writes the seed hits to out in unspecified order, and returns their number. out must have
     * capacity for seed_count * tile->count + 1 entries. */
    size_t (*join_seeds)(sb_subject_tile *tile, const sb_sequence_blocks *blocks,
                         const sb_query_seed *seeds, size_t seed_count, sb_seed_hit *out);
} sb_join_kernels;

SB_KERNEL_FAMILY(sb_join_kernels)
