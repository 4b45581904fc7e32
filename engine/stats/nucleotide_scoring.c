#include "engine/stats/nucleotide_scoring.h"

#include "engine/base/buffer.h"
#include "engine/stats/karlin.h"

#include <math.h>
#include <string.h>

/* The values of both tables are from NCBI's BLAST+ 2.12, which is in the public domain. */
static const struct {
    int reward, penalty;
    int ungapped_open, ungapped_extend; /* from these gap costs on, ungapped statistics apply */
    bool even_only;
    int ungapped_beta;
} scoring_systems[] = {
    {1, -5, 3, 3, false, 0},  {1, -4, 2, 2, false, 0}, {2, -7, 4, 4, true, 0},
    {1, -3, 2, 2, false, 0},  {2, -5, 4, 4, true, 0},  {1, -2, 2, 2, false, 0},
    {2, -3, 6, 4, true, -2},  {3, -4, 6, 3, true, 0},  {4, -5, 12, 8, false, 0},
    {1, -1, 4, 2, false, -2}, {3, -2, 5, 5, false, 0}, {5, -4, 25, 10, false, 0},
};

/* Gap costs of 0 and 0 denote megablast's linear gap costs. */
static const struct {
    int reward, penalty;
    sb_gap_statistics gaps;
} gapped_parameters[] = {
    {1, -5, {0, 0, 1.39, 0.747, 1.38, 1, 0, 0, 0}},
    {1, -5, {3, 3, 1.39, 0.747, 1.38, 1, 0, 0, 0}},
    {1, -4, {0, 0, 1.383, 0.738, 1.36, 1.02, 0, 0, 0}},
    {1, -4, {1, 2, 1.36, 0.67, 1.2, 1.1, 0, 0, 0}},
    {1, -4, {0, 2, 1.26, 0.43, 0.9, 1.4, -1, 0, 0}},
    {1, -4, {2, 1, 1.35, 0.61, 1.1, 1.2, -1, 0, 0}},
    {1, -4, {1, 1, 1.22, 0.35, 0.72, 1.7, -3, 0, 0}},
    {2, -7, {0, 0, 0.69, 0.73, 1.34, 0.515, 0, 0, 0}},
    {2, -7, {2, 4, 0.68, 0.67, 1.2, 0.55, 0, 0, 0}},
    {2, -7, {0, 4, 0.63, 0.43, 0.9, 0.7, -1, 0, 0}},
    {2, -7, {4, 2, 0.675, 0.62, 1.1, 0.6, -1, 0, 0}},
    {2, -7, {2, 2, 0.61, 0.35, 0.72, 1.7, -3, 0, 0}},
    {1, -3, {0, 0, 1.374, 0.711, 1.31, 1.05, 0, 0, 0}},
    {1, -3, {2, 2, 1.37, 0.7, 1.2, 1.1, 0, 0, 0}},
    {1, -3, {1, 2, 1.35, 0.64, 1.1, 1.2, -1, 0, 0}},
    {1, -3, {0, 2, 1.25, 0.42, 0.83, 1.5, -2, 0, 0}},
    {1, -3, {2, 1, 1.34, 0.6, 1.1, 1.2, -1, 0, 0}},
    {1, -3, {1, 1, 1.21, 0.34, 0.71, 1.7, -2, 0, 0}},
    {2, -5, {0, 0, 0.675, 0.65, 1.1, 0.6, -1, 0, 0}},
    {2, -5, {2, 4, 0.67, 0.59, 1.1, 0.6, -1, 0, 0}},
    {2, -5, {0, 4, 0.62, 0.39, 0.78, 0.8, -2, 0, 0}},
    {2, -5, {4, 2, 0.67, 0.61, 1, 0.65, -2, 0, 0}},
    {2, -5, {2, 2, 0.56, 0.32, 0.59, 0.95, -4, 0, 0}},
    {1, -2, {0, 0, 1.28, 0.46, 0.85, 1.5, -2, 0, 0}},
    {1, -2, {2, 2, 1.33, 0.62, 1.1, 1.2, 0, 0, 0}},
    {1, -2, {1, 2, 1.3, 0.52, 0.93, 1.4, -2, 0, 0}},
    {1, -2, {0, 2, 1.19, 0.34, 0.66, 1.8, -3, 0, 0}},
    {1, -2, {3, 1, 1.32, 0.57, 1, 1.3, -1, 0, 0}},
    {1, -2, {2, 1, 1.29, 0.49, 0.92, 1.4, -1, 0, 0}},
    {1, -2, {1, 1, 1.14, 0.26, 0.52, 2.2, -5, 0, 0}},
    {2, -3, {0, 0, 0.55, 0.21, 0.46, 1.2, -5, 0, 0}},
    {2, -3, {4, 4, 0.63, 0.42, 0.84, 0.75, -2, 0, 0}},
    {2, -3, {2, 4, 0.615, 0.37, 0.72, 0.85, -3, 0, 0}},
    {2, -3, {0, 4, 0.55, 0.21, 0.46, 1.2, -5, 0, 0}},
    {2, -3, {3, 3, 0.615, 0.37, 0.68, 0.9, -3, 0, 0}},
    {2, -3, {6, 2, 0.63, 0.42, 0.84, 0.75, -2, 0, 0}},
    {2, -3, {5, 2, 0.625, 0.41, 0.78, 0.8, -2, 0, 0}},
    {2, -3, {4, 2, 0.61, 0.35, 0.68, 0.9, -3, 0, 0}},
    {2, -3, {2, 2, 0.515, 0.14, 0.33, 1.55, -9, 0, 0}},
    {3, -4, {6, 3, 0.389, 0.25, 0.56, 0.7, -5, 0, 0}},
    {3, -4, {5, 3, 0.375, 0.21, 0.47, 0.8, -6, 0, 0}},
    {3, -4, {4, 3, 0.351, 0.14, 0.35, 1, -9, 0, 0}},
    {3, -4, {6, 2, 0.362, 0.16, 0.45, 0.8, -4, 0, 0}},
    {3, -4, {5, 2, 0.33, 0.092, 0.28, 1.2, -13, 0, 0}},
    {3, -4, {4, 2, 0.281, 0.046, 0.16, 1.8, -23, 0, 0}},
    {4, -5, {0, 0, 0.22, 0.061, 0.22, 1, -15, 0, 0}},
    {4, -5, {6, 5, 0.28, 0.21, 0.47, 0.6, -7, 0, 0}},
    {4, -5, {5, 5, 0.27, 0.17, 0.39, 0.7, -9, 0, 0}},
    {4, -5, {4, 5, 0.25, 0.1, 0.31, 0.8, -10, 0, 0}},
    {4, -5, {3, 5, 0.23, 0.065, 0.25, 0.9, -11, 0, 0}},
    {1, -1, {3, 2, 1.09, 0.31, 0.55, 2, -2, 0, 0}},
    {1, -1, {2, 2, 1.07, 0.27, 0.49, 2.2, -3, 0, 0}},
    {1, -1, {1, 2, 1.02, 0.21, 0.36, 2.8, -6, 0, 0}},
    {1, -1, {0, 2, 0.8, 0.064, 0.17, 4.8, -16, 0, 0}},
    {1, -1, {4, 1, 1.08, 0.28, 0.54, 2, -2, 0, 0}},
    {1, -1, {3, 1, 1.06, 0.25, 0.46, 2.3, -4, 0, 0}},
    {1, -1, {2, 1, 0.99, 0.17, 0.3, 3.3, -10, 0, 0}},
    {3, -2, {5, 5, 0.208, 0.03, 0.072, 2.9, -47, 0, 0}},
    {5, -4, {10, 6, 0.163, 0.068, 0.16, 1, -19, 0, 0}},
    {5, -4, {8, 6, 0.146, 0.039, 0.11, 1.3, -29, 0, 0}},
};

void sb_fill_nucleotide_matrix(int reward, int penalty,
                               int8_t matrix[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION]) {
    memset(matrix, INT8_MIN, SB_MATRIX_DIMENSION * sizeof matrix[0]);
    for (unsigned a = 1; a < SB_BASE_CODE_COUNT; a++)
        for (unsigned b = 1; b < SB_BASE_CODE_COUNT; b++) {
            int degeneracy = SB_MAX(__builtin_popcount(a), __builtin_popcount(b));
            double mean = (double)(reward + (degeneracy - 1) * penalty) / degeneracy;
            matrix[a][b] = (int8_t)(a & b ? round(mean) : penalty);
        }
}

sb_status sb_find_nucleotide_statistics(const sb_scoring_options *options,
                                        sb_nucleotide_statistics *out, sb_error *err) {
    int divisor = sb_compute_gcd(options->reward, -options->penalty);
    int reward = options->reward / divisor, penalty = options->penalty / divisor;
    int gap_open = options->gap_open, gap_extend = options->gap_extend;
    *out = (sb_nucleotide_statistics){};
    size_t system_index = 0;
    while (system_index < countof(scoring_systems) &&
           (scoring_systems[system_index].reward != reward ||
            scoring_systems[system_index].penalty != penalty))
        system_index++;
    bool is_known = system_index < countof(scoring_systems);
    if (is_known && divisor == 1) out->ungapped_beta = scoring_systems[system_index].ungapped_beta;
    if (options->ungapped) return SB_OK;
    if (!is_known)
        return sb_fail(err, SB_EINPUT,
                       "-reward %d with -penalty %d has no statistics for gapped alignments; "
                       "the supported ratios are 1:1 to 1:5, 2:3, 2:5, 2:7, 3:2, 3:4, 4:5 and 5:4",
                       options->reward, options->penalty);
    out->even_only = scoring_systems[system_index].even_only;

    sb_buffer supported_costs = {};
    for (size_t i = 0; i < countof(gapped_parameters) && !out->is_tabulated; i++) {
        if (gapped_parameters[i].reward != reward || gapped_parameters[i].penalty != penalty)
            continue;
        out->gaps = gapped_parameters[i].gaps;
        out->gaps.lambda /= divisor;
        out->gaps.a /= divisor;
        out->is_tabulated = gapped_parameters[i].gaps.open * divisor == gap_open &&
                            gapped_parameters[i].gaps.extend * divisor == gap_extend;
        sb_put_format(&supported_costs, " %d/%d,", gapped_parameters[i].gaps.open * divisor,
                      gapped_parameters[i].gaps.extend * divisor);
    }
    int ungapped_open = scoring_systems[system_index].ungapped_open * divisor,
        ungapped_extend = scoring_systems[system_index].ungapped_extend * divisor;
    sb_status status = SB_OK;
    if (!out->is_tabulated && (gap_open < ungapped_open || gap_extend < ungapped_extend))
        status = sb_fail(err, SB_EINPUT,
                         "-gapopen %d with -gapextend %d has no statistics for -reward %d and "
                         "-penalty %d; use one of%s or at least %d/%d",
                         gap_open, gap_extend, options->reward, options->penalty,
                         sb_buffer_get_string(&supported_costs), ungapped_open, ungapped_extend);
    free(supported_costs.data);
    return status;
}
