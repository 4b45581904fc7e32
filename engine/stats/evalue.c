#include "engine/stats/evalue.h"

#include "engine/base/memory.h"
#include "engine/stats/special_functions.h"
#include "kernels/math/elementary.h"

double sb_compute_bit_score(const sb_scoring_model *model, const sb_context *context,
                            int32_t score) {
    return sb_normalize_score(model, context, score) / SB_LN2;
}

sb_karlin sb_derive_gapped_karlin(const sb_scoring_model *model, const sb_karlin *ungapped) {
    sb_karlin gapped = model->gapped_karlin;
    gapped.k *= ungapped->k / model->standard_karlin.k;
    gapped.log_k = sb_log(gapped.k);
    return gapped;
}

static double evaluate_line(sb_score_line line, double score) {
    return SB_MAX(line.slope * score + line.intercept, line.min_value);
}

/* Returns the expected number of position pairs at which an alignment with `score` can start and
 * fit in both sequences. Its length is modeled as normally distributed, and each sequence
 * contributes the mean of max(sequence length - alignment length, 0). */
static double compute_effective_area(const sb_finite_size_correction *correction, double score,
                                     double query_length, double subject_length) {
    double length = evaluate_line(correction->length, score),
           deviation = sqrt(evaluate_line(correction->variance, score));
    sb_normal query = sb_evaluate_standard_normal((query_length - length) / deviation),
              subject = sb_evaluate_standard_normal((subject_length - length) / deviation);
    double query_starts = (query_length - length) * query.cdf + deviation * query.density;
    double subject_starts = (subject_length - length) * subject.cdf + deviation * subject.density;
    return query_starts * subject_starts +
           evaluate_line(correction->covariance, score) * query.cdf * subject.cdf;
}

double sb_compute_evalue(const sb_scoring_model *model, const sb_context *context, double score,
                         uint32_t subject_length) {
    if (model->even_scores) score = 2 * floor(score / 2);
    double evalue_per_cell = sb_exp(-sb_normalize_score(model, context, score));
    if (!model->finite_size.enabled) return evalue_per_cell * (double)context->search_space;
    subject_length = SB_MAX(subject_length, 1);
    return evalue_per_cell *
           compute_effective_area(&model->finite_size, score, context->length, subject_length) *
           (model->effective_letter_count / subject_length);
}

uint32_t sb_get_final_subject_length(const sb_scoring_model *model, uint32_t letter_count) {
    const sb_scoring_options *options = &model->options;
    if (options->program->subject != SB_SEQUENCE_TRANSLATED) return letter_count;
    if (options->ungapped) return letter_count / 3;
    /* BLAST divides by 3 once for linking, and once if composition-based statistics are off. */
    if (options->composition == SB_COMPOSITION_OFF) letter_count /= 3;
    return model->links_hsps ? letter_count / 3 : letter_count;
}
