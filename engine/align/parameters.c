#include "engine/align/parameters.h"

/* Below these database sizes, there is little time to save. */
constexpr uint64_t ANCHORS_ONLY_MIN_LETTERS = 10'000'000;
constexpr uint64_t PROBE_MIN_LETTERS = 100'000;
/* The probe seldom fills a longer hit list with close homologs. */
constexpr uint32_t PROBE_MAX_SUBJECTS = 100;
/* Many subjects of a short list have nearly equal estimates, so a preset scores this many more. */
constexpr uint32_t PROBE_EXTRA_SUBJECTS = 8;

/* Whether each subject is a protein that is aligned as a whole and ranked by its own score. */
static bool has_independent_subjects(const sb_search_parameters *parameters,
                                     const sb_hit_options *hits) {
    const sb_scoring_options *scoring = &parameters->model.options;
    return scoring->program->subject == SB_SEQUENCE_PROTEIN && !scoring->program->is_iterative &&
           !scoring->program->has_profile_subjects && !scoring->ungapped &&
           !parameters->seeding.exact && !sb_has_hit_list_filter(hits);
}

/* Final scores are predicted for X-drop alignments with BLOSUM62. They exceed the predictions with
 * cheaper gaps, and with a matrix that composition adjustment changes more. */
static bool has_predictable_scores(const sb_scoring_model *model) {
    return !model->options.use_sw_traceback && model->matrix_data == &sb_blosum62 &&
           sb_compute_gap_stringency(model) == 1;
}

static sb_probe_parameters select_probe(const sb_search_parameters *parameters) {
    const bool is_low = parameters->seeding.sensitivity == SB_SENSITIVITY_LOW;
    if (!parameters->aligns_lazily || !parameters->model.options.composition ||
        parameters->model.totals.letter_count < PROBE_MIN_LETTERS ||
        (parameters->hits.final_limit > PROBE_MAX_SUBJECTS && !is_low))
        return (sb_probe_parameters){};
    const uint32_t leading_count = sb_get_leading_count(&parameters->hits);
    sb_probe_parameters probe = {
        .is_enabled = true,
        .completes_full_lists = is_low || parameters->seeding.sensitivity == SB_SENSITIVITY_MEDIUM,
        .completes_all_lists = is_low,
        .limits = {leading_count, parameters->hits.preliminary_limit}};
    if (probe.completes_full_lists)
        probe.limits.max_count =
            SB_MIN(probe.limits.max_count, 2 * leading_count + PROBE_EXTRA_SUBJECTS);
    return probe;
}

void sb_search_parameters_init(sb_search_parameters *parameters, const sb_seeding_options *seeding,
                               const sb_hit_options *hits) {
    const sb_scoring_options *scoring = &parameters->model.options;
    parameters->seeding = *seeding;
    parameters->uses_anchors_only =
        seeding->sensitivity != SB_SENSITIVITY_FULL && !scoring->ungapped &&
        scoring->program->subject == SB_SEQUENCE_PROTEIN && !scoring->program->is_iterative &&
        parameters->model.totals.letter_count >= ANCHORS_ONLY_MIN_LETTERS;
    parameters->hits = sb_compute_hit_parameters(hits, scoring, parameters->uses_anchors_only);
    parameters->aligns_lazily =
        has_independent_subjects(parameters, hits) && has_predictable_scores(&parameters->model);
    parameters->probe = select_probe(parameters);
}
