/* Converts the PSSMs of a profile database to the score rows of the kernels. */
#pragma once

#include "engine/align/extender.h"
#include "engine/db/subject_ranges.h"

typedef struct {
    int16_t values[SB_MATRIX_DIMENSION];
} sb_score_row;

/* Returns the score units per unit of the diagonal scan's 8-bit scores, for a database of `scale`.
 * The gap trigger, about 41 units of the matrix, must stay well below SB_DIAGONAL_MAX_SCORE. */
static inline int32_t sb_get_scan_unit(int32_t scale) { return (scale + 3) / 4; }

/* Stored scores are clamped to these two, about 32 units of the matrix or more. */
static inline int32_t sb_get_min_profile_score(int32_t scale) {
    return INT8_MIN * sb_get_scan_unit(scale);
}

static inline int32_t sb_get_max_profile_score(int32_t scale) {
    return INT8_MAX * sb_get_scan_unit(scale);
}

/* Returns `score`, in units of the matrix, in those of a database of `scale`. */
static inline int32_t sb_scale_cutoff(int32_t score, int32_t scale) {
    return (int32_t)SB_MIN((int64_t)score * scale, 1 << 28);
}

/* Returns the scoring by `rows`, with the model's gap costs and `xdrop` multiplied by `scale`. */
sb_xdrop_scoring sb_make_profile_scoring(const sb_scoring_model *model, int32_t scale,
                                         int32_t xdrop, const sb_score_row *rows);

/* Writes a row for each column of `profile`. Code 0 and the padding get the minimum score. */
void sb_read_profile_scores(sb_subject_ref profile, int32_t scale, sb_score_row *rows);

/* Writes `rows` in scan units, rounded up so that the scan misses no segment. */
void sb_convert_to_scan_scores(const sb_score_row *rows, size_t row_count, int32_t scale,
                               int8_t (*scan_rows)[SB_MATRIX_DIMENSION]);

/* The simplified composition-based statistics of Schaffer et al. (1999): multiplies `rows` so that
 * their lambda for the composition of `query` equals the matrix's. Returns false if they have no
 * lambda. */
bool sb_rescale_profile_scores(const sb_scoring_model *model, int32_t scale, sb_sequence_view query,
                               sb_score_row *rows, size_t row_count);
