#include "engine/stats/composition.h"

#include "engine/base/memory.h"
#include "engine/stats/target_frequencies.h"
#include "kernels/math/elementary.h"

constexpr int STANDARD_COUNT = SB_STANDARD_RESIDUE_COUNT;
constexpr int PSEUDOCOUNTS = 20;
constexpr int STOP_MARGIN = 20;

sb_composition sb_compute_composition(const uint8_t *residues, uint32_t length) {
    uint32_t counts[SB_MATRIX_DIMENSION] = {};
    for (uint32_t i = 0; i < length; i++) counts[residues[i]]++;
    sb_composition composition = {.length = length};
    for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++) {
        if (sb_residue_rows[code] >= STANDARD_COUNT) continue;
        composition.counts[sb_residue_rows[code]] += counts[code];
        composition.total += counts[code];
    }
    return composition;
}

sb_composition sb_compute_composition_around_hsp(const uint8_t *window, uint32_t length,
                                                 uint32_t start, uint32_t end) {
    const uint8_t *left_stop = memrchr(window, SB_RESIDUE_STOP, start);
    const uint8_t *right_stop = memchr(window + end, SB_RESIDUE_STOP, length - end);
    int64_t from = left_stop ? SB_MIN(left_stop + 1 - window + STOP_MARGIN, start) : 0;
    int64_t to = right_stop ? SB_MAX(right_stop - window - STOP_MARGIN, end) : length;
    sb_composition composition = sb_compute_composition(window + from, (uint32_t)(to - from));
    composition.length = length;
    return composition;
}

typedef struct {
    double query[STANDARD_COUNT], subject[STANDARD_COUNT];
} frequency_pair;

static frequency_pair compute_frequencies(const sb_composition *query,
                                          const sb_composition *subject, const double *background,
                                          double pseudocounts) {
    frequency_pair frequencies;
    for (size_t i = 0; i < STANDARD_COUNT; i++) {
        double pseudocount = pseudocounts * background[i];
        frequencies.query[i] = (query->counts[i] + pseudocount) / (query->total + pseudocounts);
        frequencies.subject[i] =
            (subject->counts[i] + pseudocount) / (subject->total + pseudocounts);
    }
    return frequencies;
}

static bool has_two_dominant_residues(const sb_composition *composition) {
    uint32_t max_count = 0, second_count = 0;
    for (size_t i = 0; i < STANDARD_COUNT; i++) {
        second_count = SB_MAX(second_count, SB_MIN(max_count, composition->counts[i]));
        max_count = SB_MAX(max_count, composition->counts[i]);
    }
    return composition->length > 50 && max_count + second_count > 0.4 * composition->total;
}

static double compute_entropy_term(double p) { return p > 0 ? p * sb_log(p) : 0; }

/* Returns the Jensen-Shannon divergence of `a` and `b`, whose square root is a metric. */
static double compute_js_divergence(const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < STANDARD_COUNT; i++)
        sum += (compute_entropy_term(a[i]) + compute_entropy_term(b[i])) / 2 -
               compute_entropy_term((a[i] + b[i]) / 2);
    return SB_MAX(sum, 0);
}

/* The test for conditional adjustment. Adjustment is harmful for pairs of very different length
 * whose compositions deviate from `background` in different directions (Altschul et al., 2005). */
static bool should_adjust_matrix(const sb_composition *query, const sb_composition *subject,
                                 const double *background) {
    const double cosine_of_70_degrees = 0.3420201433256687;
    if (SB_MAX(query->length, subject->length) <= 3.0 * SB_MIN(query->length, subject->length) ||
        has_two_dominant_residues(query) || has_two_dominant_residues(subject))
        return true;
    frequency_pair frequencies = compute_frequencies(query, subject, background, 0);
    double pair_divergence = compute_js_divergence(frequencies.query, frequencies.subject);
    if (pair_divergence <= 0.16 * 0.16) return true;
    double query_divergence = compute_js_divergence(frequencies.query, background),
           subject_divergence = compute_js_divergence(frequencies.subject, background);
    return query_divergence + subject_divergence - pair_divergence >=
           2 * sqrt(query_divergence * subject_divergence) * cosine_of_70_degrees;
}

/* Returns the matrix's lambda under `frequencies` divided by its standard lambda, clamped to [0.5,
 * 1]. Newton's method converges from above, as in sb_compute_karlin_lambda. */
static double compute_lambda_ratio(const sb_scoring_model *model,
                                   const frequency_pair *frequencies) {
    const sb_real_kernels *kernels = sb_real_kernels_select(model->isa);
    const sb_real_matrix *scores = &model->ratios.rounded_logs;
    double ratio = 1, step = 1;
    while (step > 1e-6) {
        sb_real_matrix terms;
        sb_real_row values, slopes;
        kernels->compute_exp(terms.values, scores->values, ratio, countof(terms.values));
        kernels->combine_rows(&values, &terms, frequencies->query);
        kernels->multiply_arrays(terms.values, terms.values, scores->values, countof(terms.values));
        kernels->combine_rows(&slopes, &terms, frequencies->query);
        double value = sb_compute_weighted_sum(values.values, frequencies->subject),
               slope = sb_compute_weighted_sum(slopes.values, frequencies->subject);
        if (value <= 1) break;
        step = sb_log(value) * value / slope;
        ratio -= step;
        if (ratio <= 0.5) return 0.5;
    }
    return ratio;
}

/* Sets the scores of X to the expected score of a random residue of its sequence, capped at
 * `max_score`. */
static void set_x_scores(sb_log_ratios *logs, const frequency_pair *frequencies, double max_score) {
    double row_means[SB_SCORED_RESIDUES], column_means[SB_SCORED_RESIDUES] = {};
    for (size_t i = 0; i < STANDARD_COUNT; i++)
        for (size_t j = 0; j < SB_SCORED_RESIDUES; j++)
            column_means[j] += frequencies->query[i] * logs->values[i][j];
    for (size_t i = 0; i < SB_SCORED_RESIDUES; i++) {
        row_means[i] = sb_compute_weighted_sum(logs->values[i], frequencies->subject);
        logs->values[i][SB_ROW_X] = SB_MIN(row_means[i], max_score);
        logs->values[SB_ROW_X][i] = SB_MIN(column_means[i], max_score);
    }
    double mean = sb_compute_weighted_sum(row_means, frequencies->query);
    logs->values[SB_ROW_X][SB_ROW_X] = SB_MIN(mean, max_score);
}

static void round_scores(sb_scaled_matrix *matrix, const sb_log_ratios *logs, double scale) {
    int16_t rows[SB_NO_ROW + 1][SB_MATRIX_DIMENSION];
    for (size_t b = 0; b < SB_MATRIX_DIMENSION; b++) rows[SB_NO_ROW][b] = SB_SCALED_SCORE_MIN;
    for (size_t i = 0; i < SB_NO_ROW; i++) {
        memcpy(rows[i], rows[SB_NO_ROW], sizeof rows[i]);
#pragma GCC unroll 32
        for (size_t b = 1; b < SB_RESIDUE_CODE_COUNT; b++)
            rows[i][b] = (int16_t)sb_cast_double_to_bits(
                logs->values[i][sb_residue_rows[b]] * scale + SB_ROUNDING_CONSTANT);
    }
    for (size_t a = 0; a < SB_MATRIX_DIMENSION; a++)
        memcpy(matrix->score[a], rows[sb_residue_rows[a]], sizeof matrix->score[a]);
}

bool sb_scaled_matrix_init(sb_scaled_matrix *matrix, const sb_scoring_model *model,
                           const sb_composition *query, const sb_composition *subject) {
    if (query->total == 0 || subject->total == 0) return false;
    const double *background = model->ratios.background;
    sb_composition_mode mode = model->options.composition;
    bool should_adjust =
        mode == SB_COMPOSITION_ADJUST ||
        (mode == SB_COMPOSITION_CONDITIONAL && should_adjust_matrix(query, subject, background));
    sb_log_ratios logs = model->ratios.logs;
    double scale = SB_COMPOSITION_SCALE_FACTOR / model->standard_karlin.lambda;
    frequency_pair frequencies = compute_frequencies(query, subject, background, PSEUDOCOUNTS);
    matrix->adjusted =
        should_adjust && sb_compute_target_ratios(&logs, &model->ratios, frequencies.query,
                                                  frequencies.subject, model->isa);
    if (!matrix->adjusted) {
        frequencies = compute_frequencies(query, subject, background, 0);
        double ratio = compute_lambda_ratio(model, &frequencies);
        scale *= ratio;
        for (size_t i = 0; i < SB_NO_ROW; i++) /* stop codon scores are not rescaled */
            logs.values[i][SB_ROW_STOP] = logs.values[SB_ROW_STOP][i] /= ratio;
    }
    set_x_scores(&logs, &frequencies, -1 / scale);
    round_scores(matrix, &logs, scale);
    return true;
}
