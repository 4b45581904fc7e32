#include "engine/pssm/pssm.h"

#include "engine/base/memory.h"
#include "kernels/math/elementary.h"

constexpr int BISECTION_STEPS = 10;
constexpr int MAX_DOUBLINGS = 4;
static const double INITIAL_STEP = 0.05;

sb_pssm *sb_pssm_create(const uint8_t *query, uint32_t length) {
    sb_pssm *pssm = sb_alloc(1, sb_pssm_get_size(length));
    pssm->length = length;
    for (uint32_t i = 0; i < length; i++) pssm->columns[i].query_residue = query[i];
    return pssm;
}

static bool has_target_frequencies(const sb_pssm_column *column) {
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        if (column->target_frequencies[sb_standard_residue_codes[i]] > 0) return true;
    return false;
}

sb_real_row sb_pssm_compute_log_odds(const sb_pssm_column *column, const sb_scoring_model *model) {
    sb_real_row odds;
    for (size_t i = 0; i < SB_REAL_ROW_SIZE; i++) odds.values[i] = 1;
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        const double target = column->target_frequencies[sb_standard_residue_codes[i]];
        if (target > 0) odds.values[i] = target / sb_background_frequencies[i];
    }
    sb_real_kernels_select(model->isa)->compute_log(odds.values, odds.values, SB_REAL_ROW_SIZE);
    return odds;
}

sb_pssm_precise_scores sb_pssm_compute_precise_scores(const sb_pssm_column *column,
                                                      const sb_scoring_model *model) {
    const double units_per_nat = SB_PSSM_PRECISION / model->standard_karlin.lambda;
    /* The matrix's nominal unit is 1/2 or 1/3 bit, which its lambda only approximates. */
    const double matrix_units_per_nat =
        SB_PSSM_PRECISION * round(SB_LN2 / model->standard_karlin.lambda) / SB_LN2;
    const double *matrix_log_ratios =
        model->ratios.logs.values[sb_residue_rows[column->query_residue]];
    const bool is_estimated = has_target_frequencies(column);
    sb_pssm_precise_scores precise_scores = {{SB_PRECISE_SCORE_MIN}};
    for (size_t code = 1; code < SB_RESIDUE_CODE_COUNT; code++) {
        const size_t row = code == SB_RESIDUE_U ? SB_ROW_X : sb_residue_rows[code];
        precise_scores.values[code] =
            is_estimated ? SB_PRECISE_SCORE_MIN
                         : sb_round_score(matrix_units_per_nat * matrix_log_ratios[row]);
    }
    if (!is_estimated) return precise_scores;
    const sb_real_row log_odds = sb_pssm_compute_log_odds(column, model);
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        if (column->target_frequencies[sb_standard_residue_codes[i]] > 0)
            precise_scores.values[sb_standard_residue_codes[i]] =
                sb_round_score(units_per_nat * log_odds.values[i]);
    const int8_t *matrix_scores = model->matrix[column->query_residue];
    precise_scores.values[SB_RESIDUE_X] = SB_PSSM_PRECISION * matrix_scores[SB_RESIDUE_X];
    precise_scores.values[SB_RESIDUE_STOP] = SB_PSSM_PRECISION * matrix_scores[SB_RESIDUE_STOP];
    return precise_scores;
}

static int16_t scale_score(int32_t precise_score, double factor) {
    if (precise_score == SB_PRECISE_SCORE_MIN) return SB_PSSM_SCORE_MIN;
    double score = factor * precise_score / SB_PSSM_PRECISION;
    return (int16_t)SB_MIN(SB_MAX(sb_round_score(score), INT16_MIN), INT16_MAX);
}

/* Histogram of the PSSM's scores, weighted by the background residue frequencies. */
typedef struct {
    double weights[256]; /* indexed by score - INT8_MIN */
} score_histogram;

static void count_score(score_histogram *histogram, int score, size_t residue) {
    if (score == SB_PSSM_SCORE_MIN) return;
    histogram->weights[SB_MIN(SB_MAX(score, INT8_MIN), INT8_MAX) - INT8_MIN] +=
        sb_background_frequencies[residue];
}

static bool compute_score_distribution(const sb_pssm *pssm,
                                       const sb_pssm_precise_scores *precise_scores, double factor,
                                       sb_score_distribution *distribution) {
    score_histogram histogram = {{0}};
    for (uint32_t i = 0; i < pssm->length; i++)
        for (size_t r = 0;
             r < SB_STANDARD_RESIDUE_COUNT && pssm->columns[i].query_residue != SB_RESIDUE_X; r++)
            count_score(&histogram,
                        scale_score(precise_scores[i].values[sb_standard_residue_codes[r]], factor),
                        r);
    return sb_score_distribution_init_from_weights(distribution, histogram.weights);
}

typedef struct {
    const sb_pssm *pssm;
    const sb_pssm_precise_scores *precise_scores;
    const sb_scoring_model *model;
    int32_t scale;
} scaling_problem;

/* Returns the mean of exp(lambda * score) for the matrix's lambda. BLAST truncates scaled scores
 * here, although it rounds the final ones. */
static double compute_scaled_odds(const scaling_problem *problem, double factor) {
    const double lambda = problem->model->standard_karlin.lambda / problem->scale,
                 divisor = (double)SB_PSSM_PRECISION / problem->scale;
    double sum = 0;
    for (uint32_t i = 0; i < problem->pssm->length; i++)
        for (size_t r = 0; r < SB_STANDARD_RESIDUE_COUNT; r++) {
            const int32_t score = problem->precise_scores[i].values[sb_standard_residue_codes[r]];
            if (score != SB_PRECISE_SCORE_MIN)
                sum +=
                    sb_background_frequencies[r] * sb_exp(lambda * trunc(factor * score / divisor));
        }
    return sum / problem->pssm->length;
}

/* Returns whether the scores multiplied by `factor` have a lambda above the matrix's. */
static bool is_factor_too_small(const scaling_problem *problem, double factor) {
    if (problem->scale > 1) return compute_scaled_odds(problem, factor) < 1;
    sb_score_distribution distribution;
    return compute_score_distribution(problem->pssm, problem->precise_scores, factor,
                                      &distribution) &&
           sb_compute_karlin_lambda(&distribution) > problem->model->standard_karlin.lambda;
}

/* Returns the factor that scales the scores to the matrix's lambda: brackets it between 1 and 1 +
 * step, doubling the step, then bisects. Rounding makes lambda discontinuous in the factor, so only
 * BLAST's exact sequence of trial values reproduces BLAST's scores. */
static double find_scaling_factor(const scaling_problem *problem) {
    const bool must_increase = is_factor_too_small(problem, 1);
    double step = must_increase ? INITIAL_STEP : -INITIAL_STEP, factor = 1;
    for (int i = 0; i < MAX_DOUBLINGS && is_factor_too_small(problem, 1 + step) == must_increase;
         i++)
        step *= 2;
    double low = SB_MIN(1, 1 + step), high = SB_MAX(1, 1 + step);
    for (int i = 0; i < BISECTION_STEPS; i++) {
        factor = (low + high) / 2;
        *(is_factor_too_small(problem, factor) ? &low : &high) = factor;
    }
    return factor;
}

static sb_pssm_precise_scores *compute_all_precise_scores(const sb_pssm *pssm,
                                                          const sb_scoring_model *model) {
    sb_pssm_precise_scores *precise_scores = SB_NEW(sb_pssm_precise_scores, pssm->length);
    for (uint32_t i = 0; i < pssm->length; i++)
        precise_scores[i] = sb_pssm_compute_precise_scores(&pssm->columns[i], model);
    return precise_scores;
}

static void set_scores(sb_pssm *pssm, const sb_pssm_precise_scores *precise_scores, double factor) {
    for (uint32_t i = 0; i < pssm->length; i++)
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
            pssm->columns[i].scores[code] = scale_score(precise_scores[i].values[code], factor);
}

bool sb_pssm_compute_scaled_scores(sb_pssm *pssm, const sb_scoring_model *model, int32_t scale) {
    SB_AUTO_FREE sb_pssm_precise_scores *precise_scores = compute_all_precise_scores(pssm, model);
    const double factor =
        find_scaling_factor(&(scaling_problem){pssm, precise_scores, model, scale});
    set_scores(pssm, precise_scores, factor);
    const bool has_statistics = sb_pssm_compute_statistics(pssm, model);
    if (scale > 1) set_scores(pssm, precise_scores, factor * scale);
    return has_statistics;
}

bool sb_pssm_compute_scores(sb_pssm *pssm, const sb_scoring_model *model) {
    return sb_pssm_compute_scaled_scores(pssm, model, 1);
}

bool sb_pssm_compute_statistics(sb_pssm *pssm, const sb_scoring_model *model) {
    score_histogram histogram = {{0}};
    for (uint32_t i = 0; i < pssm->length; i++)
        for (size_t r = 0;
             r < SB_STANDARD_RESIDUE_COUNT && pssm->columns[i].query_residue != SB_RESIDUE_X; r++)
            count_score(&histogram, pssm->columns[i].scores[sb_standard_residue_codes[r]], r);
    sb_score_distribution distribution;
    if (!sb_score_distribution_init_from_weights(&distribution, histogram.weights)) return false;
    pssm->ungapped = sb_compute_karlin_parameters(
        &distribution, sb_compute_karlin_lambda(&distribution), model->isa);
    return true;
}

bool sb_pssm_compute_unscaled_statistics(const sb_pssm *pssm, const sb_scoring_model *model,
                                         sb_karlin *karlin) {
    sb_pssm_precise_scores *precise_scores = compute_all_precise_scores(pssm, model);
    sb_score_distribution distribution;
    bool has_statistics = compute_score_distribution(pssm, precise_scores, 1, &distribution);
    if (has_statistics)
        *karlin = sb_compute_karlin_parameters(&distribution,
                                               sb_compute_karlin_lambda(&distribution), model->isa);
    free(precise_scores);
    return has_statistics;
}
