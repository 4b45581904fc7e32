/* The frequency ratios of a score matrix: how much more often each residue pair is aligned in
 * homologous proteins than at random. Tables are in SB_STANDARD_LETTERS order. */
#pragma once

#include "engine/stats/matrices.h"
#include "kernels/math/real.h"

/* Natural logs of frequency ratios, indexed by the rows of sb_residue_rows. */
typedef struct {
    double values[SB_NO_ROW][SB_NO_ROW];
} sb_log_ratios;

typedef struct {
    double background[SB_STANDARD_RESIDUE_COUNT]; /* marginals of the target frequencies */
    sb_log_ratios logs;
    sb_real_matrix standard_logs; /* standard residues only, padded with 0 */
    sb_real_matrix rounded_logs;  /* standard_logs rounded to multiples of `unit` */
} sb_frequency_ratios;

void sb_frequency_ratios_init(sb_frequency_ratios *ratios, const sb_matrix_data *matrix_data,
                              double unit);

/* Fills the rows and columns of B, Z and J in `logs` from the `ratio` of the standard residues,
 * weighted by `row_frequencies` and `column_frequencies`, which must be positive. */
void sb_fill_ambiguous_ratios(sb_log_ratios *logs, const sb_real_matrix *ratio,
                              const double *row_frequencies, const double *column_frequencies,
                              sb_isa isa);

/* Returns the dot product of `values` and `weights` over the standard residues. */
static inline double sb_compute_weighted_sum(const double *values, const double *weights) {
    return sb_compute_dot_product(values, weights, SB_STANDARD_RESIDUE_COUNT);
}
