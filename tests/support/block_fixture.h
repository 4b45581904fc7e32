/* A test fixture for the protein seed kernels: random query and subject blocks. */
#pragma once

#include "kernels/seed/sequence_block.h"
#include "tests/support/random.h"

constexpr int SB_FIXTURE_ROW_COUNT = 32;

typedef struct {
    sb_sequence_blocks blocks;
    uint32_t query_length, subject_block_length;
    sb_reduced_score_row reduced_rows[SB_FIXTURE_ROW_COUNT];
    sb_residue_score_row residue_rows[SB_FIXTURE_ROW_COUNT];
    uint16_t *query_memory;
    uint8_t *subject_memory;
} sb_block_fixture;

/* Creates one query, and subjects of up to max_subject_length residues. Scores are uniform in
 * [min_score, max_score]. */
sb_block_fixture *sb_block_fixture_create(sb_random *random, uint32_t query_length,
                                          uint32_t subject_block_length,
                                          uint32_t max_subject_length, int min_score,
                                          int max_score);
void sb_block_fixture_destroy(sb_block_fixture *fixture);

/* Returns a random non-sentinel position of the subject block, which is at least
 * SB_SEQUENCE_SPACING. */
uint32_t sb_block_fixture_draw_position(sb_random *random, const sb_block_fixture *fixture);
