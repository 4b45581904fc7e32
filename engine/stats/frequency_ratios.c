#include "engine/stats/frequency_ratios.h"

#include "kernels/math/elementary.h"

static double compute_weighted_mean(const sb_ambiguous_residue *ambiguous, double first,
                                    double second, const double *frequency) {
    double a = frequency[ambiguous->first], b = frequency[ambiguous->second];
    return (a * first + b * second) / (a + b);
}

void sb_fill_ambiguous_ratios(sb_log_ratios *logs, const sb_real_matrix *ratio,
                              const double *row_frequencies, const double *column_frequencies,
                              sb_isa isa) {
    constexpr int STANDARD_COUNT = SB_STANDARD_RESIDUE_COUNT;
    for (size_t p = 0; p < SB_AMBIGUOUS_RESIDUE_COUNT; p++) {
        const sb_ambiguous_residue *ambiguous = &sb_ambiguous_residues[p];
        double row_and_column[2 * SB_REAL_ROW_SIZE], *row = row_and_column,
                                                     *column = row_and_column + SB_REAL_ROW_SIZE;
        for (size_t i = 0; i < STANDARD_COUNT; i++) {
            row[i] = compute_weighted_mean(
                ambiguous, ratio->values[ambiguous->first * SB_REAL_ROW_SIZE + i],
                ratio->values[ambiguous->second * SB_REAL_ROW_SIZE + i], row_frequencies);
            column[i] = compute_weighted_mean(
                ambiguous, ratio->values[i * SB_REAL_ROW_SIZE + ambiguous->first],
                ratio->values[i * SB_REAL_ROW_SIZE + ambiguous->second], column_frequencies);
        }
        for (size_t i = STANDARD_COUNT; i < SB_REAL_ROW_SIZE; i++) row[i] = column[i] = 1;
        for (size_t q = 0; q < SB_AMBIGUOUS_RESIDUE_COUNT; q++)
            row[STANDARD_COUNT + q] = compute_weighted_mean(
                &sb_ambiguous_residues[q], row[sb_ambiguous_residues[q].first],
                row[sb_ambiguous_residues[q].second], column_frequencies);
        sb_real_kernels_select(isa)->compute_log(row_and_column, row_and_column,
                                                 2 * SB_REAL_ROW_SIZE);
        for (size_t i = 0; i < SB_SCORED_RESIDUES; i++)
            logs->values[STANDARD_COUNT + p][i] = row[i];
        for (size_t i = 0; i < STANDARD_COUNT; i++) logs->values[i][STANDARD_COUNT + p] = column[i];
    }
}

void sb_frequency_ratios_init(sb_frequency_ratios *ratios, const sb_matrix_data *matrix_data,
                              double unit) {
    *ratios = (sb_frequency_ratios){};
    double *frequency = ratios->background;
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        for (size_t j = 0; j < SB_STANDARD_RESIDUE_COUNT; j++)
            frequency[i] += matrix_data->joint_probabilities[sb_get_triangular_index(i, j)];

    sb_real_matrix ratio;
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        for (size_t j = 0; j < SB_STANDARD_RESIDUE_COUNT; j++) {
            size_t index = i * SB_REAL_ROW_SIZE + j;
            ratio.values[index] = matrix_data->joint_probabilities[sb_get_triangular_index(i, j)] /
                                  (frequency[i] * frequency[j]);
            ratios->logs.values[i][j] = ratios->standard_logs.values[index] =
                sb_log(ratio.values[index]);
            ratios->rounded_logs.values[index] =
                unit * round(ratios->standard_logs.values[index] / unit);
        }
    sb_fill_ambiguous_ratios(&ratios->logs, &ratio, frequency, frequency, SB_ISA_REFERENCE);

    /* BLAST uses fixed ratios for X and stop codons. */
    const double x_log_ratio = sb_log(0.75), stop_log_ratio = sb_log(matrix_data->stop_ratio);
    for (size_t i = 0; i <= SB_ROW_X; i++) {
        ratios->logs.values[i][SB_ROW_X] = ratios->logs.values[SB_ROW_X][i] = x_log_ratio;
        ratios->logs.values[i][SB_ROW_STOP] = ratios->logs.values[SB_ROW_STOP][i] = stop_log_ratio;
    }
    ratios->logs.values[SB_ROW_STOP][SB_ROW_STOP] = sb_log(1.333);
}
