#include "engine/protein/cutoff_model.h"

#include "engine/protein/fitted_cutoffs.h"
#include "engine/protein/seed/thresholds.h"
#include "engine/stats/evalue.h"
#include "kernels/math/elementary.h"

#include <float.h>

/* The length of the alignments of lowest identity, per gap trigger and per identity-equivalent of
 * their score. */
constexpr double MAX_COLUMNS_PER_TRIGGER = 120;
constexpr double MAX_COLUMNS_PER_IDENTITY = 12;
constexpr double MIN_FITTED_EVALUE = 1e-3;

const sb_cutoff_fits *sb_get_cutoff_fits(const sb_context *context) {
    return sb_is_short_context(context) ? &SHORT_CONTEXT_FITS : &LONG_CONTEXT_FITS;
}

double sb_evaluate_cutoff_fit(sb_cutoff_fit coefficients, sb_cutoff_fit features) {
    double sum = 0;
    for (size_t i = 0; i < countof(features.terms); i++)
        sum += coefficients.terms[i] * features.terms[i];
    return sum;
}

double sb_discount_score(const sb_scoring_model *model, double score) {
    const double stringency = sb_compute_gap_stringency(model);
    return score * stringency * stringency * (1 - sb_compute_entropy_deficit(model));
}

sb_cutoff_fit sb_compute_filter_features(const sb_context *context, double score) {
    const double triggers = score / SB_MAX(context->default_gap_trigger, 1),
                 density = SB_MAX(sb_log(MAX_COLUMNS_PER_TRIGGER * triggers / context->length), 0);
    return (sb_cutoff_fit){{1, sb_log(triggers / 2), density, density * density}};
}

static double compute_mean_identity_score(const sb_scoring_model *model, const sb_query *query) {
    int64_t sum = 1, count = 1;
    for (const sb_context *context = query->contexts;
         context < query->contexts + query->context_count; context++)
        for (uint32_t i = 0; i < context->length; i++) {
            const int8_t score = model->matrix[context->residues[i]][context->residues[i]];
            sum += score > 1 ? score : 0;
            count += score > 1;
        }
    return (double)sum / (double)count;
}

sb_cutoff_fit sb_compute_estimate_features(const sb_scoring_model *model, const sb_query *query,
                                           double score) {
    const double identity_count = score / compute_mean_identity_score(model, query),
                 max_length =
                     SB_MIN(MAX_COLUMNS_PER_IDENTITY * identity_count, query->contexts->length);
    return (sb_cutoff_fit){{1, identity_count, max_length, sqrt(max_length)}};
}

uint32_t sb_predict_min_estimate(const sb_scoring_model *model, const sb_query *query,
                                 uint32_t omitted_count, double score) {
    const double estimate =
        sb_evaluate_cutoff_fit(sb_get_cutoff_fits(query->contexts)->estimate,
                               sb_compute_estimate_features(model, query, score));
    return (uint32_t)SB_MAX(estimate - omitted_count, 0);
}

int64_t sb_compute_chain_score(const sb_hsp *hsps, size_t hsp_count) {
    const sb_hsp *best = hsps, *end = hsps + hsp_count;
    for (const sb_hsp *hsp = hsps; hsp < end; hsp++)
        if (hsp->score > best->score) best = hsp;
    int64_t score = best->score;
    for (const sb_hsp *hsp = hsps; hsp < end; hsp++) {
        /* Only the part of an HSP that extends `best` in both sequences counts. */
        const int32_t before = SB_MIN(best->query_start - hsp->query_start,
                                      best->subject_start - hsp->subject_start),
                      after = SB_MIN(hsp->query_end - best->query_end,
                                     hsp->subject_end - best->subject_end),
                      length = SB_MAX(hsp->query_end - hsp->query_start, 1);
        score +=
            (int64_t)hsp->score * SB_MIN(SB_MAX(before, 0) + SB_MAX(after, 0), length) / length;
    }
    return score;
}

/* A strict -evalue drops preliminary HSPs that the traceback can still join to the best one.
 * Returns how much higher they can score than those that the fit allows for. */
static double compute_dropped_score(const sb_scoring_model *model) {
    return sb_log(MIN_FITTED_EVALUE /
                  SB_MIN(SB_MAX(model->options.evalue, DBL_MIN), MIN_FITTED_EVALUE)) /
           model->gapped_karlin.lambda;
}

sb_hit_key sb_predict_best_key(const sb_scoring_model *model, const sb_query *query, sb_hit_key key,
                               const sb_hsp *hsps, size_t hsp_count, uint32_t subject_length) {
    const sb_context *context = &query->contexts[hsps->context];
    const double chain_score =
                     (double)sb_compute_chain_score(hsps, hsp_count) + compute_dropped_score(model),
                 trigger = SB_MAX(context->default_gap_trigger, 1);
    const double score = sb_evaluate_cutoff_fit(
        sb_get_cutoff_fits(context)->final_score,
        (sb_cutoff_fit){{trigger, chain_score, sqrt(trigger * chain_score)}});
    return (sb_hit_key){
        SB_MIN(sb_compute_evalue(model, context, score, subject_length), key.evalue),
        (int32_t)SB_MIN(score, INT32_MAX), key.oid};
}
