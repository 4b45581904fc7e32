/* Predicts what a pair must have in each earlier stage to reach a given final score, so that the
 * search can skip the pairs that cannot enter a hit list.
 *
 * Each prediction is a low quantile, linear in a few features, that bench/fit_cutoffs.py fitted to
 * real hits. It is not a strict bound. Results are still deterministic, because a prediction
 * depends only on the query and its global cutoff. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/hits/batch.h"
#include "engine/hits/hit.h"

/* Features, or their coefficients. */
typedef struct {
    double terms[4];
} sb_cutoff_fit;

typedef struct {
    sb_cutoff_fit word_rarity, ungapped_score, coarse_score, narrow_score, wide_score;
    sb_cutoff_fit estimate;
    sb_cutoff_fit final_score; /* a high quantile, given the chain score; see sb_predict_best_key */
} sb_cutoff_fits;

const sb_cutoff_fits *sb_get_cutoff_fits(const sb_context *context);
double sb_evaluate_cutoff_fit(sb_cutoff_fit coefficients, sb_cutoff_fit features);

/* The fits of the seed filters hold from this score on, in units of the default gap trigger, and
 * from this context length on. */
constexpr double SB_MIN_FITTED_SCORE = 1.8;
constexpr uint32_t SB_MIN_FITTED_LENGTH = 20;

/* Returns `score` reduced for options under which a hit is harder to find than with the defaults.
 */
double sb_discount_score(const sb_scoring_model *model, double score);

/* Whether the significant hits of `context` are so short that the seed join needs only short
 * flanks. Such contexts have their own fits. */
static inline bool sb_is_short_context(const sb_context *context) { return context->length <= 72; }

/* The features of the seed filters for a hit with `score`: the score in units of the default gap
 * trigger, and the density that the context's length forces. The fits predict
 * the negated word level, and the logarithm of each filter's score in the same units. */
sb_cutoff_fit sb_compute_filter_features(const sb_context *context, double score);

/* The features that predict the probe's estimate of a hit with `score`. */
sb_cutoff_fit sb_compute_estimate_features(const sb_scoring_model *model, const sb_query *query,
                                           double score);

/* Returns the lowest estimate of a hit with `score`, which is 0 if the probe may miss it.
 * `omitted_count` words of `query` are not in the probe's table. */
uint32_t sb_predict_min_estimate(const sb_scoring_model *model, const sb_query *query,
                                 uint32_t omitted_count, double score);

/* Returns the total score of the best of `hsps` and of those that traceback or linking could join
 * to it. */
int64_t sb_compute_chain_score(const sb_hsp *hsps, size_t hsp_count);

/* Returns the best key that traceback is likely to give a protein subject, from its preliminary
 * `key` and `hsps`. */
sb_hit_key sb_predict_best_key(const sb_scoring_model *model, const sb_query *query, sb_hit_key key,
                               const sb_hsp *hsps, size_t hsp_count, uint32_t subject_length);
