#include "engine/pssm/pssm_estimate.h"

#include "engine/pssm/weights.h"
#include "kernels/math/elementary.h"

constexpr int RESIDUE_COUNT = SB_STANDARD_RESIDUE_COUNT;
constexpr int MAX_OBSERVATIONS = 400;
static const double EPSILON = 1e-4;

typedef struct {
    const sb_scoring_model *model;
    int fixed_pseudocount;                      /* -pseudocount, or 0 */
    double expected_distinct[MAX_OBSERVATIONS]; /* [n]: in n random residues */
    double frequency_ratios[SB_NO_ROW][RESIDUE_COUNT];
} pssm_estimator;

static void init_estimator(pssm_estimator *estimator, const sb_scoring_model *model) {
    estimator->model = model;
    double absence_probability[RESIDUE_COUNT];
    for (size_t i = 0; i < RESIDUE_COUNT; i++) absence_probability[i] = 1;
    for (size_t n = 0; n < MAX_OBSERVATIONS; n++) {
        estimator->expected_distinct[n] = RESIDUE_COUNT;
        for (size_t i = 0; i < RESIDUE_COUNT; i++) {
            estimator->expected_distinct[n] -= absence_probability[i];
            absence_probability[i] *= 1 - model->ratios.background[i];
        }
    }
    for (size_t row = 0; row < SB_NO_ROW; row++)
        for (size_t i = 0; i < RESIDUE_COUNT; i++)
            estimator->frequency_ratios[row][i] = sb_exp(model->ratios.logs.values[row][i]);
}

/* Returns the effective number of independent observations: the number of random residues expected
 * to include `mean_distinct` distinct ones, capped at `row_count`, minus 1. */
static double estimate_observation_count(const pssm_estimator *estimator, double mean_distinct,
                                         int32_t row_count) {
    size_t n = 1;
    while (n < MAX_OBSERVATIONS && estimator->expected_distinct[n] <= mean_distinct) n++;
    double observation_count = (double)n;
    if (n < MAX_OBSERVATIONS)
        observation_count -=
            (estimator->expected_distinct[n] - mean_distinct) /
            (estimator->expected_distinct[n] - estimator->expected_distinct[n - 1]);
    return SB_MAX(SB_MIN(observation_count, row_count) - 1, 0);
}

/* Returns the relative entropy, in nats, of the frequencies `observed` after smoothing with
 * background pseudocounts. */
static double compute_relative_entropy(const pssm_estimator *estimator, const double *observed,
                                       double observation_count) {
    const double background_pseudocount = 5.5, *background = estimator->model->ratios.background;
    double smoothed[RESIDUE_COUNT], total = 0, entropy = 0;
    for (size_t i = 0; i < RESIDUE_COUNT; i++)
        total += smoothed[i] = observation_count * observed[sb_standard_residue_codes[i]] +
                               background_pseudocount * background[i];
    for (size_t i = 0; i < RESIDUE_COUNT; i++) {
        double frequency = smoothed[i] / total;
        if (frequency > EPSILON) entropy += frequency * sb_log(frequency / background[i]);
    }
    return SB_MAX(entropy, EPSILON);
}

/* Returns -pseudocount if it is set, and otherwise a value that falls with the column's relative
 * entropy: INFINITY if the column is indistinguishable from the background. */
static double compute_pseudocount(const pssm_estimator *estimator, const double *observed,
                                  double observation_count) {
    if (estimator->fixed_pseudocount) return estimator->fixed_pseudocount;
    double alpha =
        0.0457 *
        sb_exp(-0.8 * sb_log(compute_relative_entropy(estimator, observed, observation_count)));
    return alpha < 1 - EPSILON ? 500 * alpha / (1 - alpha) : INFINITY;
}

/* Sets the target frequencies and information content of `column`. Returns the pseudocount. */
static double add_pseudocounts(const pssm_estimator *estimator, double observation_count,
                               sb_pssm_column *column) {
    double pseudocount =
               compute_pseudocount(estimator, column->observed_frequencies, observation_count),
           observed_weight = observation_count / (observation_count + pseudocount);
    double pseudocount_ratios[RESIDUE_COUNT] = {};
    for (size_t code = 1; code < SB_RESIDUE_CODE_COUNT; code++)
        for (size_t i = 0; i < RESIDUE_COUNT; i++)
            pseudocount_ratios[i] += column->observed_frequencies[code] *
                                     estimator->frequency_ratios[sb_residue_rows[code]][i];
    for (size_t i = 0; i < RESIDUE_COUNT; i++) {
        uint8_t code = sb_standard_residue_codes[i];
        double target = column->target_frequencies[code] =
            observed_weight * column->observed_frequencies[code] +
            (1 - observed_weight) * pseudocount_ratios[i] * sb_background_frequencies[i];
        if (target > EPSILON * sb_background_frequencies[i])
            column->information_content +=
                target * sb_log(target / sb_background_frequencies[i]) / SB_LN2;
    }
    return pseudocount;
}

static void estimate_column(const pssm_estimator *estimator, sb_column_statistics statistics,
                            sb_pssm_column *column) {
    const double pseudocount = add_pseudocounts(
        estimator,
        estimate_observation_count(estimator, statistics.mean_distinct, column->row_count), column);
    if (column->row_count > 1)
        column->relative_weight = statistics.gapless_weight *
                                  (column->sigma / column->block_length - 1) /
                                  (pseudocount < INFINITY ? pseudocount : 30);
}

sb_pssm *sb_pssm_estimate_from_msa(sb_msa *msa, const sb_scoring_model *model,
                                   const sb_psi_options *psi) {
    sb_pssm *pssm = sb_pssm_create(sb_msa_get_row(msa, 0), msa->length);
    sb_column_statistics *statistics = SB_NEW(sb_column_statistics, msa->length);
    sb_msa_purge(msa);
    sb_compute_weighted_frequencies(msa, pssm, statistics);
    pssm_estimator estimator;
    init_estimator(&estimator, model);
    estimator.fixed_pseudocount = psi->pseudocount;
    for (uint32_t i = 0; i < pssm->length; i++)
        if (statistics[i].is_weighted && pssm->columns[i].query_residue != SB_RESIDUE_X)
            estimate_column(&estimator, statistics[i], &pssm->columns[i]);
    free(statistics);
    if (sb_pssm_compute_scores(pssm, model)) return pssm;
    free(pssm);
    return nullptr;
}

bool sb_pssm_estimate_from_counts(sb_pssm *pssm, const sb_scoring_model *model) {
    pssm_estimator estimator = {};
    init_estimator(&estimator, model);
    for (uint32_t i = 0; i < pssm->length; i++) {
        sb_pssm_column *column = &pssm->columns[i];
        double *counts = column->observed_frequencies, total = 0;
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++) total += counts[code];
        if (total == 0) continue;
        const bool is_estimated = column->query_residue != SB_RESIDUE_X;
        if (is_estimated && counts[column->query_residue] == 0)
            total += counts[column->query_residue] = 1;
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++) counts[code] /= total;
        if (is_estimated)
            add_pseudocounts(&estimator, SB_MAX(SB_MIN(total, MAX_OBSERVATIONS) - 1, 0), column);
    }
    return sb_pssm_compute_scores(pssm, model);
}
