/* The query block and subject block (concatenated sequences) that the protein seed filters read.
 *
 * A subject residue is encoded in one byte: its reduced-alphabet letter in the low four bits, and
 * bit 4 to distinguish the two residues that share a reduced letter. A 16-entry shuffle therefore
 * scores the reduced letter, and a 32-entry shuffle the residue. A query position holds the index
 * of a score row.
 *
 * In both blocks, sequences are separated by at least SB_SEQUENCE_SPACING sentinels, which score 0.
 * No filter scores a residue beyond a sentinel, so a result never depends on adjacent sequences. */
#pragma once

#include <stdint.h>

constexpr int SB_REDUCED_ALPHABET_SIZE = 15;
constexpr int SB_REDUCED_OTHER = 15; /* X and stop codons: scored in flanks, never part of a seed */
constexpr int SB_MAX_REDUCED_SCORE = 31; /* in magnitude */
constexpr int SB_SENTINEL = 0x9F;
constexpr int SB_SENTINEL_ROW = 0;
constexpr int SB_SEQUENCE_SPACING = 32;
constexpr int SB_BLOCK_PADDING = 256; /* readable sentinels before and after each block */

/* The scores of one query row against the 16 reduced letters, replicated four times: a broadcast
 * load would occupy the shuffle unit. */
typedef struct {
    alignas(64) int8_t scores[64];
} sb_reduced_score_row;

typedef struct {
    int8_t scores[32]; /* the last entry is the sentinel's score, 0 */
} sb_residue_score_row;

/* A query position during neighborhood word enumeration and in the seed join. */
typedef struct {
    uint32_t position;
    int16_t score_margin;   /* score deficit allowed for the word's remaining letters */
    int8_t ungapped_cutoff; /* a seed hit must score more than this */
    bool has_short_flanks;
} sb_query_seed;

typedef struct {
    const uint8_t *subjects;
    const uint16_t *queries;
    const sb_reduced_score_row *reduced_rows;
    const sb_residue_score_row *residue_rows;
} sb_sequence_blocks;

static inline void sb_set_reduced_score(sb_reduced_score_row *row, int reduced_letter,
                                        int8_t score) {
    if (score > SB_MAX_REDUCED_SCORE) score = SB_MAX_REDUCED_SCORE;
    if (score < -SB_MAX_REDUCED_SCORE) score = -SB_MAX_REDUCED_SCORE;
    for (int i = reduced_letter; i < 64; i += 16) row->scores[i] = score;
}

static inline int sb_get_reduced_score(const sb_sequence_blocks *blocks, uint16_t row,
                                       uint8_t residue) {
    return residue == SB_SENTINEL ? 0 : blocks->reduced_rows[row].scores[residue & 15];
}

static inline int sb_get_residue_score(const sb_sequence_blocks *blocks, uint16_t row,
                                       uint8_t residue) {
    return blocks->residue_rows[row].scores[residue & 31];
}
