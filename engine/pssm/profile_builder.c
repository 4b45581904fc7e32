#include "engine/pssm/profile_builder.h"

#include "engine/stats/evalue.h"
#include "engine/stats/profile.h"

/* sb_profile.series, transposed so that each term is a vector over the residues. */
typedef struct {
    sb_real_row terms[SB_PROFILE_SERIES_TERMS];
} series_sums;

static int32_t convert_to_scaled_score(int32_t precise_score) {
    return sb_round_score(precise_score *
                          ((double)SB_COMPOSITION_SCALE_FACTOR / SB_PSSM_PRECISION));
}

/* Adds a position's terms, which still lack the factor 1 / k! and the position's weight. */
static void add_to_series(series_sums *sums, const sb_pssm_precise_scores *precise_scores,
                          double nats_per_unit, sb_isa isa) {
    sb_real_row nats = {}, weights = {}, terms;
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        const int32_t score = precise_scores->values[sb_standard_residue_codes[i]];
        if (score == SB_PRECISE_SCORE_MIN) continue;
        nats.values[i] = nats_per_unit * convert_to_scaled_score(score);
        weights.values[i] = 1;
    }
    sb_real_kernels_select(isa)->compute_exp(terms.values, nats.values, SB_PROFILE_SERIES_CENTER,
                                             SB_REAL_ROW_SIZE);
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) terms.values[i] *= weights.values[i];
    for (size_t k = 0; k < SB_PROFILE_SERIES_TERMS; k++)
#pragma GCC unroll 20
        for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
            sums->terms[k].values[i] += terms.values[i];
            terms.values[i] *= nats.values[i];
        }
}

static void set_series(sb_profile *profile, const series_sums *sums) {
    double factor = 1.0 / profile->length;
    for (size_t k = 0; k < SB_PROFILE_SERIES_TERMS; factor /= (double)++k)
        for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
            profile->series[i][k] = factor * sums->terms[k].values[i];
}

/* A residue without a target frequency has the substitution matrix's score against the query
 * residue. */
static void set_scaled_row(const sb_pssm_column *column, const sb_scoring_model *model,
                           double nats_per_unit, sb_profile_row *row_scores) {
    const double min_target_frequency = 1e-4,
                 *matrix_log_odds =
                     model->ratios.logs.values[sb_residue_rows[column->query_residue]];
    const sb_real_row log_odds = sb_pssm_compute_log_odds(column, model);
    for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++) {
        const size_t row = sb_residue_rows[code];
        const bool has_target =
            row < SB_STANDARD_RESIDUE_COUNT && model->background[column->query_residue] > 0 &&
            column->target_frequencies[sb_standard_residue_codes[row]] > min_target_frequency;
        row_scores->values[code] =
            row == SB_NO_ROW ? SB_SCALED_SCORE_MIN
                             : (float)((has_target ? log_odds.values[row] : matrix_log_odds[row]) /
                                       nats_per_unit);
    }
}

/* With composition-based statistics or -use_sw_tback, BLAST recomputes the scores from the target
 * frequencies and uses their lambda and K. Falls back to pssm->ungapped if that lambda is out of
 * range, as when the frequencies in a file are inconsistent with its scores. */
static sb_karlin compute_final_statistics(const sb_pssm *pssm, const sb_scoring_model *model) {
    sb_karlin recomputed;
    bool is_usable = (model->options.composition || model->options.use_sw_traceback) &&
                     sb_pssm_compute_unscaled_statistics(pssm, model, &recomputed) &&
                     sb_is_on_matrix_scale(&recomputed, model);
    return is_usable ? recomputed : pssm->ungapped;
}

void sb_profile_build(sb_pssm *pssm, const uint8_t *query_letters, const sb_scoring_model *model,
                      sb_buffer *out) {
    for (uint32_t i = 0; i < pssm->length; i++) pssm->columns[i].query_residue = query_letters[i];
    sb_profile *profile =
        sb_buffer_extend(out, sizeof *profile + (size_t)pssm->length *
                                                    (sizeof(sb_profile_row) + SB_MATRIX_DIMENSION));
    *profile = (sb_profile){.length = pssm->length, .ungapped = pssm->ungapped};
    const sb_karlin final_karlin = compute_final_statistics(pssm, model);
    profile->gapped = sb_derive_gapped_karlin(model, &final_karlin);

    const double nats_per_unit = final_karlin.lambda / SB_COMPOSITION_SCALE_FACTOR;
    series_sums sums = {};
    int8_t *unscaled_scores = (int8_t *)(profile->scaled_rows + pssm->length);
    for (uint32_t i = 0; i < pssm->length; i++) {
        const sb_pssm_column *column = &pssm->columns[i];
        const sb_pssm_precise_scores precise_scores = sb_pssm_compute_precise_scores(column, model);
        add_to_series(&sums, &precise_scores, nats_per_unit, model->isa);
        set_scaled_row(column, model, nats_per_unit, &profile->scaled_rows[i]);
        profile->scaled_rows[i].values[SB_RESIDUE_STOP] =
            (float)convert_to_scaled_score(precise_scores.values[SB_RESIDUE_STOP]);
        for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++) {
            int score = code && code < SB_RESIDUE_CODE_COUNT ? column->scores[code] : INT8_MIN;
            *unscaled_scores++ = (int8_t)SB_MIN(SB_MAX(score, INT8_MIN), INT8_MAX);
        }
    }
    set_series(profile, &sums);
}

void sb_profile_attach_to_query(sb_pssm *pssm, const sb_scoring_model *model, sb_query *query,
                                sb_buffer *storage) {
    sb_context *context = (sb_context *)query->contexts;
    sb_profile_build(pssm, context->residues, model, storage);
    sb_profile_attach_to_context((const sb_profile *)storage->data, model, context);
}
