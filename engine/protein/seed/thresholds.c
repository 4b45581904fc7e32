#include "engine/protein/seed/thresholds.h"

#include "engine/protein/cutoff_model.h"
#include "engine/protein/seed/fitted_constants.h"
#include "engine/stats/evalue.h"
#include "kernels/math/elementary.h"

#include <float.h>
#include <math.h>

constexpr uint32_t MAX_PROFILE_LENGTH = 65000; /* its row indexes fit in 16 bits */

static double evaluate_fit(sb_regression_terms coefficients, sb_regression_terms features) {
    return coefficients.intercept + coefficients.seed_headroom * features.seed_headroom +
           coefficients.gapped_headroom * features.gapped_headroom +
           coefficients.length_headroom * features.length_headroom +
           coefficients.entropy_deficit * features.entropy_deficit +
           coefficients.entropy_excess * features.entropy_excess;
}

static double clamp(double value, double low, double high) {
    return SB_MIN(SB_MAX(value, low), high);
}

static uint8_t clamp_to_uint8(double score) { return (uint8_t)clamp(score, 0, UINT8_MAX); }

/* Returns the minimum score, up to UINT8_MAX, with which a query of `length` residues reaches
 * `evalue` against a subject of typical length. */
static double compute_min_score(const sb_scoring_model *model, const sb_context *context,
                                uint32_t length, double evalue) {
    sb_context query = *context;
    query.length = length;
    uint64_t mean_length = model->totals.letter_count / SB_MAX(model->totals.sequence_count, 1);
    if (model->options.program->subject == SB_SEQUENCE_TRANSLATED) mean_length /= 3;
    uint32_t subject_length = (uint32_t)SB_MIN(mean_length + 1, TYPICAL_LENGTH);
    int low = 0, high = UINT8_MAX;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sb_compute_evalue(model, &query, middle, subject_length) <= evalue)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* An -evalue below REFERENCE_EVALUE does not raise the seed headroom, because stronger hits need a
 * higher recall. */
static double get_seed_evalue(const sb_scoring_model *model) {
    return SB_MAX(model->options.evalue, REFERENCE_EVALUE);
}

/* Returns the E-value of the gapped filters, whose cutoffs only a very low -evalue raises. */
static double get_gapped_evalue(const sb_scoring_model *model) {
    const double evalue = model->options.evalue;
    return SB_MAX(evalue, SB_MIN(GAPPED_EVALUE_FACTOR * evalue, REFERENCE_EVALUE));
}

/* Returns the ungapped score that the filters assume in every hit: the gap trigger, below which
 * BLAST does not extend. With -ungapped the trigger may be far lower, but a reported chain has an
 * HSP near the E-value cutoff. */
static double compute_base_cutoff(const sb_scoring_model *model, const sb_context *context) {
    const double gap_trigger = SB_MAX(context->gap_trigger, 1);
    if (!model->options.ungapped) return gap_trigger;
    const double hsp_score = compute_min_score(model, context, context->length,
                                               UNGAPPED_EVALUE_FACTOR * get_seed_evalue(model));
    return SB_MAX(SB_MIN(hsp_score, context->default_gap_trigger), gap_trigger);
}

static double compute_headroom(const sb_scoring_model *model, const sb_context *context,
                               uint32_t length, double evalue) {
    return compute_min_score(model, context, length, evalue) / compute_base_cutoff(model, context) -
           1;
}

/* The length is capped at TYPICAL_LENGTH: the marginal hits of a long query score higher, but have
 * lower identity and no more seeds. */
static double compute_seed_headroom(const sb_scoring_model *model, const sb_context *context) {
    uint32_t length =
        (uint32_t)SB_MIN(SEED_LENGTH_FACTOR * (uint64_t)context->length, TYPICAL_LENGTH);
    return compute_headroom(model, context, length, get_seed_evalue(model));
}

double sb_compute_entropy_deficit(const sb_scoring_model *model) {
    return clamp(1 - model->standard_karlin.h / REFERENCE_ENTROPY, 0, 1);
}

/* 0 for BLOSUM62; positive for a matrix of higher relative entropy, whose short segments lose the
 * most score to the reduced alphabet and to the coarse filter's row steps. */
static double compute_entropy_excess(const sb_scoring_model *model) {
    return sqrt(SB_MAX(model->standard_karlin.h / REFERENCE_ENTROPY - 1, 0));
}

static sb_regression_terms compute_features(const sb_scoring_model *model,
                                            const sb_context *context) {
    const double evalue = get_gapped_evalue(model);
    const double gapped_headroom =
        clamp(compute_headroom(model, context, context->length, evalue), 0, 1);
    return (sb_regression_terms){
        .seed_headroom = SB_MIN(compute_seed_headroom(model, context), MAX_SEED_HEADROOM),
        .gapped_headroom = gapped_headroom,
        .length_headroom =
            SB_MAX(gapped_headroom - compute_headroom(model, context, TYPICAL_LENGTH, evalue), 0),
        .entropy_deficit = sb_compute_entropy_deficit(model),
        .entropy_excess = compute_entropy_excess(model)};
}

/* Random hits are the hardest of BLAST's hits to find, so options that change how many of them
 * BLAST reports also adjust the thresholds. */
static sb_threshold_adjustment get_threshold_adjustment(const sb_seed_plan *plan,
                                                        const sb_context *context) {
    if (plan->parameters->seeding.sensitivity != SB_SENSITIVITY_FULL)
        return plan->parameters->uses_anchors_only ? ANCHORS_ONLY_ADJUSTMENT : FAST_ADJUSTMENT;
    const sb_scoring_model *model = plan->model;
    const sb_scoring_options *options = &model->options;
    const sb_seeding_options *seeding = &plan->parameters->seeding;
    /* Random hits in a large database are long and of low identity, so their higher score adds no
     * seeds. This does not apply to a PSSM, whose marginal hits are mostly homologs. */
    sb_threshold_adjustment adjustment = {
        plan->shape.weight == SB_MAX_SEED_WEIGHT && !context->profile ? LARGE_DATABASE_LEVELS : 0,
        0};
    if (options->program->subject == SB_SEQUENCE_TRANSLATED) adjustment = TRANSLATED_ADJUSTMENT;
    adjustment.levels +=
        LEVELS_PER_WORD_NAT *
        clamp(REFERENCE_WORD_NATS - seeding->threshold * model->standard_karlin.lambda, 0,
              MAX_WORD_NATS_DEFICIT);
    if (seeding->word_size < 3 || seeding->window_size == 0)
        adjustment.levels += SHORT_WORD_OR_ONE_HIT_LEVELS;
    return adjustment;
}

static sb_sensitivity_margin get_sensitivity_margin(const sb_context *context) {
    return context->profile ? PROFILE_MARGIN : (sb_sensitivity_margin){};
}

static uint32_t get_class_min_length(int length_class) {
    return length_class ? (length_class % 2 ? 2U : 3U) << (length_class + 7) / 2 : 16;
}

/* Returns the score with which one HSP reaches BLAST's preliminary E-value cutoff, by damped Newton
 * iteration from the estimate `score`. */
static double compute_preliminary_cutoff(const sb_scoring_model *model, const sb_context *context,
                                         uint32_t subject_length, double score) {
    const double damping = 0.8;
    double step = INFINITY;
    while (fabs(step) > 1 && score < UINT8_MAX) {
        double evalue = SB_MAX(sb_compute_evalue(model, context, score, subject_length), DBL_MIN);
        step = damping * sb_log(evalue / sb_get_preliminary_evalue(model, context)) /
               model->gapped_karlin.lambda;
        score += step;
    }
    return score;
}

/* Returns the wide-band score required of a pair whose preliminary cutoff is `cutoff`. Above `knee`
 * it grows more slowly, because more alignments reach `cutoff` only outside the band, especially
 * compositionally biased ones that composition-based statistics do not discard. With linking it
 * does not grow, because several HSPs reach `cutoff` together. */
static double compute_required_score(const sb_search_parameters *parameters, double cutoff,
                                     double base_cutoff) {
    const sb_scoring_model *model = &parameters->model;
    const double knee = (KNEE - KNEE_PER_ENTROPY_DEFICIT * sb_compute_entropy_deficit(model)) *
                        base_cutoff,
                 margin = REQUIRED_SCORE_MARGIN * base_cutoff,
                 max_score = MAX_REQUIRED_SCORE * base_cutoff;
    double slope = model->options.composition ? ADJUSTED_SLOPE : UNADJUSTED_SLOPE;
    if (parameters->uses_anchors_only) slope = ANCHORS_ONLY_SLOPE;
    if (model->links_hsps) slope = 0;
    return SB_MIN(SB_MIN(cutoff, knee + slope * (cutoff - knee)) - margin, max_score);
}

/* Sets the `cutoffs` of each subject length class. `typical_cutoff` is the narrow-band cutoff for a
 * subject of typical length. The wide band requires more only if sb_is_full_length_search. */
static void set_band_cutoffs(const sb_seed_plan *plan, const sb_context *context,
                             double base_cutoff, double typical_cutoff,
                             sb_band_cutoffs cutoffs[SB_LENGTH_CLASS_COUNT]) {
    const sb_scoring_model *model = plan->model;
    double cutoff = context->evalue_cutoff_score;
    for (int length_class = 0; length_class < SB_LENGTH_CLASS_COUNT; length_class++) {
        const uint32_t length = get_class_min_length(length_class);
        const int doublings = 23 - __builtin_clz(length); /* 0 for lengths 256 to 511 */
        double reject_cutoff = typical_cutoff + doublings * plan->score_per_doubling,
               required_score = 0;
        if (length_class && sb_is_full_length_search(model, context)) {
            cutoff = compute_preliminary_cutoff(model, context, length, cutoff);
            required_score = compute_required_score(plan->parameters, cutoff, base_cutoff) -
                             get_sensitivity_margin(context).wide_band * base_cutoff;
        }
        reject_cutoff = SB_MAX(reject_cutoff, required_score - WIDE_BAND_GAIN * base_cutoff);
        const double bypass_cutoff = SB_MAX(typical_cutoff + BYPASS_OVER_TYPICAL * base_cutoff,
                                            required_score + BYPASS_OVER_REQUIRED * base_cutoff);
        cutoffs[length_class] = (sb_band_cutoffs){
            .bypass_cutoff = clamp_to_uint8(bypass_cutoff),
            .accept_cutoff = clamp_to_uint8(SB_MAX(reject_cutoff, required_score)),
            .reject_cutoff = clamp_to_uint8(reject_cutoff)};
    }
}

/* Whether the hits of `context` at REFERENCE_EVALUE are long enough to contain a seed word. If not,
 * most pairs have such a hit, so the filters would also save little time. */
static bool has_seedable_marginal_hits(const sb_scoring_model *model, const sb_context *context) {
    const double min_score = MIN_SEEDABLE_SCORE * context->default_gap_trigger;
    return compute_min_score(model, context, context->length, get_seed_evalue(model)) >=
               min_score &&
           (model->options.ungapped ||
            compute_seed_headroom(model, context) >= MIN_SEEDABLE_HEADROOM);
}

static int16_t get_word_threshold(const sb_seed_plan *plan, double level) {
    return plan
        ->word_thresholds[lround(clamp(level - SB_MIN_SEED_LEVEL, 0, SB_SEED_LEVEL_COUNT - 1))];
}

/* Returns the thresholds that find nearly all random hits at REFERENCE_EVALUE. */
static sb_seed_thresholds compute_marginal_thresholds(const sb_seed_plan *plan,
                                                      const sb_context *context) {
    const sb_regression_terms features = compute_features(plan->model, context);
    const sb_threshold_adjustment adjustment = get_threshold_adjustment(plan, context),
                                  preset =
                                      SENSITIVITY_PRESETS[plan->parameters->seeding.sensitivity]
                                          .adjustment;
    const sb_sensitivity_margin margin = get_sensitivity_margin(context);
    const double level = evaluate_fit(LEVEL_FIT, features) + adjustment.levels + margin.levels +
                         LEVELS_PER_WORD_LETTER * (SB_MAX_SEED_WEIGHT - plan->shape.weight);
    const double base_cutoff = compute_base_cutoff(plan->model, context),
                 ungapped = evaluate_fit(UNGAPPED_FIT, features);
    const double coarse = ungapped + evaluate_fit(COARSE_OVER_UNGAPPED_FIT, features),
                 narrow_band = SB_MIN(evaluate_fit(NARROW_BAND_FIT, features),
                                      coarse + evaluate_fit(MAX_NARROW_OVER_COARSE_FIT, features));
    sb_seed_thresholds thresholds = {
        .word = get_word_threshold(plan, SB_MAX(level, 0) + preset.levels),
        .ungapped = (int8_t)clamp(
            (ungapped + adjustment.ungapped + preset.ungapped - margin.ungapped) * base_cutoff, 1,
            INT8_MAX),
        .coarse = clamp_to_uint8((coarse - margin.coarse) * base_cutoff)};
    if (plan->kind == SB_SEEDING_BLAST_WORDS) {
        thresholds.word = (int16_t)SB_MIN(plan->parameters->seeding.threshold, INT16_MAX);
        thresholds.ungapped = (int8_t)clamp(
            (plan->model->options.ungapped ? CHAINED_UNGAPPED_CUTOFF : BLAST_WORD_UNGAPPED_CUTOFF) *
                base_cutoff,
            1, INT8_MAX);
    }
    if (plan->scores_diagonals) thresholds.coarse = clamp_to_uint8(base_cutoff);
    /* In an ungapped search, the band cutoffs stay 0, so every band bypasses the gapped filters. */
    if (!plan->model->options.ungapped)
        set_band_cutoffs(plan, context, base_cutoff,
                         (narrow_band - margin.narrow_band) * base_cutoff, thresholds.band_cutoffs);
    return thresholds;
}

/* Returns the score that the best HSP of a needed hit reaches, or 0 if the fits of cutoff_model.h
 * do not apply to it. Without composition-based statistics, biased sequences reach high scores with
 * few seeds. */
static double compute_needed_score(const sb_scoring_model *model, const sb_context *context,
                                   int32_t min_score) {
    if (!model->options.composition || context->profile || context->length < SB_MIN_FITTED_LENGTH)
        return 0;
    const double evalue = model->options.evalue;
    double score = LIST_CUTOFF_FRACTION * min_score,
           evalue_score = evalue <= MAX_SIGNIFICANT_EVALUE
                              ? compute_min_score(model, context, context->length, evalue)
                              : 0;
    if (model->links_hsps) { /* a longer query can link more HSPs, each with a lower score */
        const double fraction = SB_MIN(sqrt((double)MAX_UNLINKED_LENGTH / context->length), 1);
        score *= SB_MAX(fraction, MIN_LINKED_FRACTION);
        evalue_score *= SB_MAX(fraction, MIN_LINKED_FRACTION_AT_EVALUE);
    }
    score = sb_discount_score(model, SB_MAX(score, evalue_score));
    return score >= SB_MIN_FITTED_SCORE * context->default_gap_trigger ? score : 0;
}

static uint8_t predict_filter_score(const sb_seed_plan *plan, const sb_context *context,
                                    sb_cutoff_fit fit, sb_cutoff_fit features) {
    const double score = sb_exp(sb_evaluate_cutoff_fit(fit, features)) *
                         (1 - FILTER_LOSS_PER_ENTROPY_EXCESS * compute_entropy_excess(plan->model));
    return clamp_to_uint8(SB_MIN(score, MAX_FILTER_SCORE) * context->default_gap_trigger);
}

/* Returns the thresholds that find nearly all hits with `score`. */
static sb_seed_thresholds compute_significant_thresholds(const sb_seed_plan *plan,
                                                         const sb_context *context, double score) {
    const sb_cutoff_fits *fits = sb_get_cutoff_fits(context);
    const sb_cutoff_fit features = sb_compute_filter_features(
        context, score * SENSITIVITY_PRESETS[plan->parameters->seeding.sensitivity].score_factor);
    const double level =
        SIGNIFICANT_LEVELS_PER_WORD_LETTER * (SB_MAX_SEED_WEIGHT - plan->shape.weight) -
        sb_evaluate_cutoff_fit(fits->word_rarity, features);
    const uint8_t narrow = predict_filter_score(plan, context, fits->narrow_score, features),
                  wide = predict_filter_score(plan, context, fits->wide_score, features),
                  accept = SB_MAX(narrow, wide);
    sb_seed_thresholds thresholds = {
        .word = get_word_threshold(plan, level),
        .ungapped =
            (int8_t)clamp(predict_filter_score(plan, context, fits->ungapped_score, features), 1,
                          MAX_UNGAPPED_CUTOFF),
        .has_short_flanks = sb_is_short_context(context),
        .subtracts_local_bias =
            SENSITIVITY_PRESETS[plan->parameters->seeding.sensitivity].subtracts_local_bias,
        .open_frame_length =
            (uint16_t)SB_MIN(SB_MIN(OPEN_FRAME_PER_TRIGGER * score / context->default_gap_trigger,
                                    MAX_OPEN_FRAME_LENGTH),
                             context->length),
        .coarse = predict_filter_score(plan, context, fits->coarse_score, features)};
    for (int length_class = 0; length_class < SB_LENGTH_CLASS_COUNT; length_class++)
        thresholds.band_cutoffs[length_class] = (sb_band_cutoffs){accept, accept, narrow};
    return thresholds;
}

sb_seed_thresholds sb_compute_seed_thresholds(const sb_seed_plan *plan, const sb_context *context,
                                              int32_t min_score) {
    const double score = compute_needed_score(plan->model, context, min_score);
    if (score == 0 || plan->kind == SB_SEEDING_BLAST_WORDS)
        return compute_marginal_thresholds(plan, context);
    sb_seed_thresholds thresholds = compute_significant_thresholds(plan, context, score);
    if (!has_seedable_marginal_hits(plan->model, context)) return thresholds;
    const sb_seed_thresholds marginal = compute_marginal_thresholds(plan, context);
    thresholds.word = SB_MAX(thresholds.word, marginal.word);
    if (!thresholds.has_short_flanks)
        thresholds.ungapped = SB_MAX(thresholds.ungapped, marginal.ungapped);
    thresholds.coarse = SB_MAX(thresholds.coarse, marginal.coarse);
    for (int length_class = 0; length_class < SB_LENGTH_CLASS_COUNT; length_class++) {
        sb_band_cutoffs *cutoffs = &thresholds.band_cutoffs[length_class];
        const sb_band_cutoffs lowest = marginal.band_cutoffs[length_class];
        *cutoffs = (sb_band_cutoffs){SB_MAX(cutoffs->bypass_cutoff, lowest.bypass_cutoff),
                                     SB_MAX(cutoffs->accept_cutoff, lowest.accept_cutoff),
                                     SB_MAX(cutoffs->reject_cutoff, lowest.reject_cutoff)};
    }
    return thresholds;
}

/* Whether BLAST's words are those of the shape 111, and so rare that joining them is faster than
 * the exhaustive scan. */
static bool can_join_blast_words(const sb_search_parameters *parameters,
                                 const sb_context *context) {
    const sb_scoring_model *model = &parameters->model;
    return model->options.program->subject == SB_SEQUENCE_TRANSLATED && !context->profile &&
           parameters->seeding.word_size == 3 &&
           parameters->seeding.threshold * model->standard_karlin.lambda >= MIN_JOINED_WORD_NATS &&
           model->totals.letter_count >= MIN_LETTERS_FOR_BLAST_WORDS &&
           context->gap_trigger >= MIN_JOINED_TRIGGER * context->default_gap_trigger;
}

static sb_seeding_kind select_context_kind(const sb_search_parameters *parameters,
                                           const sb_context *context) {
    const sb_scoring_model *model = &parameters->model;
    if (context->length < MIN_SEEDABLE_LENGTH) return SB_SEEDING_EXHAUSTIVE;
    const bool can_join = can_join_blast_words(parameters, context);
    if (can_join && sb_chains_random_hsps(model, model->totals.max_length))
        return SB_SEEDING_BLAST_WORDS;
    if (compute_needed_score(model, context, 0) > 0 || has_seedable_marginal_hits(model, context))
        return SB_SEEDING_SPACED;
    return can_join ? SB_SEEDING_BLAST_WORDS : SB_SEEDING_EXHAUSTIVE;
}

sb_seeding_kind sb_select_seeding_kind(const sb_search_parameters *parameters,
                                       const sb_query *query) {
    /* A nearly masked frame has an atypical gap trigger, which says nothing about the others. */
    const sb_context *typical = nullptr;
    for (uint32_t i = 0; i < query->context_count; i++) {
        const sb_context *context = &query->contexts[i];
        if (context->profile && context->length > MAX_PROFILE_LENGTH) return SB_SEEDING_EXHAUSTIVE;
        if (context->searchable &&
            (!typical || context->default_gap_trigger < typical->default_gap_trigger))
            typical = context;
    }
    return typical ? select_context_kind(parameters, typical) : SB_SEEDING_SPACED;
}
