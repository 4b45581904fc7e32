/* BLAST's two-hit rule and ungapped extension along one diagonal. */
#pragma once

#include "engine/db/subject_masks.h"
#include "engine/hits/hsp.h"
#include "engine/protein/word_rules.h"

constexpr int SB_DIAGONAL_WORD_BATCH = 16; /* number of words tested per vectorized call */

/* One diagonal of a sequence pair. Position 0 is its first cell. */
typedef struct {
    const sb_scoring_model *model;
    const sb_word_rules *rules;
    const sb_context *context;
    const uint8_t *query, *subject;
    /* If not nullptr, the PSSM's rows from position 0 on, which replace the context's scores. */
    const int16_t (*wide_rows)[SB_MATRIX_DIMENSION];
    const int16_t *word_thresholds;      /* from sb_compute_word_thresholds; padded by
                                            SB_DIAGONAL_WORD_BATCH entries */
    const sb_frame_masks *subject_masks; /* nullptr if there are none */
    int32_t length;
    int32_t min_end, max_end; /* bounds on the ends of HSPs that reach the gap trigger */
    sb_hsp hsp_template;      /* start coordinates, context and frame of position 0 */
    int32_t *workspace;       /* capacity: 3 * (length + SB_DIAGONAL_WORD_BATCH) */
} sb_diagonal;

/* Appends to `out` the ungapped HSPs that reach the context's gap trigger. The seed of each is the
 * point from which BLAST would start a gapped extension. */
void sb_diagonal_find_hsps(const sb_diagonal *diagonal, sb_hsps *out);
