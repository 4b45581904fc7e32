/* Compares the residues around pairs of query and subject positions, for the probe. Subjects are
 * encoded as in sequence_block.h. Queries use the same encoding, except that every position without
 * a standard residue holds SB_UNMATCHED_RESIDUE. */
#pragma once

#include "kernels/seed/seed_join.h"

constexpr int SB_MATCH_WINDOW_LENGTH = 64;
constexpr int SB_UNMATCHED_RESIDUE = 0x40;
/* This many such columns count as one match, so that a short query needs fewer matches. */
constexpr int SB_UNMATCHED_COLUMNS_PER_MATCH = 4;

typedef struct {
    /* The positions of each of `windows` are those of its first column. Sets bit c of
     * identity_masks[i] if column c of window i has identical residues. The mask is 0 unless at
     * least `min_matches` columns have the same reduced letter; see also
     * SB_UNMATCHED_COLUMNS_PER_MATCH. */
    void (*match_windows)(const uint8_t *queries, const uint8_t *subjects,
                          const sb_seed_hit *windows, size_t count, int min_matches,
                          uint64_t *identity_masks);
} sb_window_match_kernels;

SB_KERNEL_FAMILY(sb_window_match_kernels)
