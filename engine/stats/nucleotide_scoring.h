/* The nucleotide score matrix, and the tabulated statistics of gapped nucleotide alignments. */
#pragma once

#include "engine/base/status.h"
#include "engine/stats/matrices.h"
#include "engine/stats/scoring_options.h"

/* Fills `matrix`, indexed by base code. An ambiguity code that can match scores the rounded mean
 * over the bases that it represents. */
void sb_fill_nucleotide_matrix(int reward, int penalty,
                               int8_t matrix[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION]);

/* Returns twice the cost of a gap of `length` bases, because a linear cost may be a
 * half-integer. */
static inline int32_t sb_get_doubled_gap_cost(const sb_scoring_options *options, int32_t length) {
    const int32_t affine = 2 * (options->gap_open + length * options->gap_extend);
    return affine ? affine : length * (options->reward - 2 * options->penalty);
}

typedef struct {
    bool is_tabulated; /* whether `gaps` is valid; if not, ungapped statistics apply */
    sb_gap_statistics gaps;
    bool even_only; /* fitted to even scores only; odd scores are rounded down */
    double ungapped_beta;
} sb_nucleotide_statistics;

/* SB_EINPUT: no statistics exist for the reward, penalty and gap costs. */
sb_status sb_find_nucleotide_statistics(const sb_scoring_options *options,
                                        sb_nucleotide_statistics *out, sb_error *err);
