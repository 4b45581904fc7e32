#include "engine/stats/context.h"

#include "engine/base/memory.h"
#include "engine/stats/strand_karlin.h"
#include "engine/stats/sum_statistics.h"
#include "kernels/math/elementary.h"

static bool set_ungapped_karlin(sb_context *context, const sb_scoring_model *model) {
    uint32_t counts[4][SB_MATRIX_DIMENSION] =
        {}; /* four histograms avoid store stalls on repeats */
    const uint8_t *residues = context->residues, *end = residues + context->length;
    for (; end - residues >= 4; residues += 4)
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) counts[i][residues[i]]++;
    while (residues < end) counts[0][*residues++]++;
    double weights[SB_MATRIX_DIMENSION];
    for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++)
        weights[code] = counts[0][code] + counts[1][code] + counts[2][code] + counts[3][code];
    weights[sb_get_mask_residue(model)] = 0;
    if (sb_is_nucleotide_search(model))
        return sb_compute_strand_karlin(model, weights, &context->ungapped);
    sb_score_distribution distribution;
    if (!sb_score_distribution_init(&distribution, model->matrix, weights, model->background))
        return false;
    double lambda = sb_compute_karlin_lambda(&distribution);
    /* Caps a frame's lambda at the standard one; otherwise a frame with many stop codons would make
     * every match significant. */
    bool use_standard = model->options.program->query == SB_SEQUENCE_TRANSLATED &&
                        lambda >= model->standard_karlin.lambda;
    context->ungapped = use_standard
                            ? model->standard_karlin
                            : sb_compute_karlin_parameters(&distribution, lambda, model->isa);
    return true;
}

/* Returns the expected length of a random alignment, which cannot start that close to the end of a
 * sequence: the largest length that the remaining search space supports (Altschul and Gish,
 * 1996). */
static int32_t compute_length_adjustment(const sb_context *context, const sb_scoring_model *model) {
    const sb_karlin *karlin = sb_get_karlin_parameters(model, context);
    double query_length = context->length, letter_count = model->effective_letter_count,
           sequence_count = (double)model->totals.sequence_count;
    double length_per_nat = model->a > 0 ? model->a / karlin->lambda : 1 / karlin->h;
    int32_t low = 0, high = (int32_t)SB_MIN(query_length, 1 << 20);
    while (high - low > 1) {
        int32_t adjustment = (low + high) / 2;
        double scaled_space =
            karlin->k * (query_length - adjustment) * (letter_count - sequence_count * adjustment);
        if (scaled_space >= SB_MAX(query_length, letter_count) &&
            adjustment <= length_per_nat * sb_log(scaled_space) + model->beta)
            low = adjustment;
        else
            high = adjustment;
    }
    return low;
}

static void set_search_space(sb_context *context, const sb_scoring_model *model) {
    int32_t adjustment = context->length_adjustment = compute_length_adjustment(context, model);
    double letter_count = SB_MAX(
        model->effective_letter_count - (double)model->totals.sequence_count * adjustment, 1);
    double search_space = SB_MIN(letter_count * ((double)context->length - adjustment), 0x1p62);
    context->search_space =
        model->options.searchsp ? model->options.searchsp : (int64_t)search_space;
}

/* Returns the minimum score whose Karlin-Altschul E-value in `search_space` is at most `evalue`. */
static int32_t compute_karlin_cutoff(const sb_karlin *karlin, double search_space, double evalue) {
    double nats = karlin->log_k + sb_log(SB_MAX(search_space, 1)) - sb_log(SB_MAX(evalue, 1e-297));
    return (int32_t)SB_MAX(ceil(nats / karlin->lambda), 1);
}

/* Returns the maximum score whose E-value for `subject_length` exceeds the preliminary cutoff. */
static int32_t compute_finite_size_cutoff(const sb_context *context, const sb_scoring_model *model,
                                          uint32_t subject_length) {
    double max_evalue = sb_get_preliminary_evalue(model, context);
    int32_t low = 0, high = 64;
    for (; sb_compute_evalue(model, context, high, subject_length) > max_evalue; high *= 2)
        low = high;
    while (high - low > 1) {
        int32_t score = (low + high) / 2;
        if (sb_compute_evalue(model, context, score, subject_length) > max_evalue)
            low = score;
        else
            high = score;
    }
    return low;
}

/* Returns the single subject length for which BLAST computes its cutoffs. With the finite-size
 * correction it is the minimum length (10 for a database), and otherwise the mean. */
static uint32_t get_nominal_subject_length(const sb_scoring_model *model) {
    const sb_db_totals *totals = &model->totals;
    uint64_t length = totals->letter_count / SB_MAX(totals->sequence_count, 1);
    if (model->finite_size.enabled) length = SB_MAX(totals->min_length, 10);
    if (model->options.program->subject == SB_SEQUENCE_TRANSLATED) length /= 3;
    return (uint32_t)SB_MAX(length, 1);
}

/* Returns the score expected `evalue` times at random between the query and one subject. */
static int32_t compute_pair_cutoff(const sb_scoring_model *model, const sb_karlin *karlin,
                                   double query_length, double subject_length, double evalue) {
    return compute_karlin_cutoff(karlin, SB_MIN(query_length, subject_length) * subject_length,
                                 evalue * (1 - sb_get_gap_decay_rate(model)));
}

static int32_t convert_bits_to_score(const sb_karlin *karlin, double bits) {
    return (int32_t)SB_MIN((bits * SB_LN2 + karlin->log_k) / karlin->lambda, 1 << 28);
}

static int32_t compute_gap_trigger(const sb_context *context, const sb_scoring_model *model,
                                   uint32_t subject_length) {
    const sb_program *program = model->options.program;
    const sb_karlin *karlin = &context->ungapped;
    const int32_t score = model->options.gap_trigger > 0
                              ? SB_MAX(convert_bits_to_score(karlin, model->options.gap_trigger), 1)
                              : context->default_gap_trigger;
    if (!model->options.ungapped) return score;
    if (sb_is_nucleotide_search(model))
        return compute_pair_cutoff(model, karlin, 2.0 * context->length, subject_length, 0.05);
    if (program->query == program->subject) return score;
    /* Here BLAST measures a translated subject in bases. */
    double subject_letters =
        program->subject == SB_SEQUENCE_TRANSLATED ? 3.0 * subject_length : subject_length;
    return SB_MIN(score, compute_pair_cutoff(model, karlin, context->length, subject_letters, 1));
}

static void set_xdrop(sb_context *context, const sb_scoring_model *model) {
    context->xdrop_ungapped = (int32_t)SB_MIN(
        ceil(model->options.xdrop_ungap * SB_LN2 / context->ungapped.lambda), 1 << 28);
    if (context->xdrop_ungapped == 0) context->xdrop_ungapped = context->gap_trigger;
}

static void set_cutoffs(sb_context *context, const sb_scoring_model *model) {
    const sb_karlin *karlin = sb_get_karlin_parameters(model, context);
    uint32_t subject_length = get_nominal_subject_length(model);
    const sb_program *program = model->options.program;
    /* As in BLAST, the cutoff of rpstblastn is that of one of its six frames. */
    const int64_t search_space =
        context->search_space /
        (program->has_profile_subjects && program->query == SB_SEQUENCE_TRANSLATED ? 6 : 1);
    context->gapped_cutoff = context->evalue_cutoff_score =
        model->finite_size.enabled
            ? compute_finite_size_cutoff(context, model, subject_length)
            : compute_karlin_cutoff(karlin, (double)search_space, model->options.evalue);
    if (model->links_hsps && !model->options.ungapped)
        context->gapped_cutoff =
            SB_MIN(context->evalue_cutoff_score,
                   compute_pair_cutoff(model, karlin, context->length, subject_length, 1));
    if (model->options.min_raw_gapped_score > 0)
        context->gapped_cutoff = context->evalue_cutoff_score = model->options.min_raw_gapped_score;
    context->default_gap_trigger =
        convert_bits_to_score(&context->ungapped, sb_is_nucleotide_search(model) ? 27 : 22);
    context->gap_trigger =
        SB_MIN(compute_gap_trigger(context, model, subject_length), context->evalue_cutoff_score);
}

void sb_context_compute_statistics(sb_context *context, const sb_scoring_model *model) {
    context->searchable = set_ungapped_karlin(context, model);
    if (!context->searchable) return;
    set_search_space(context, model);
    set_cutoffs(context, model);
    set_xdrop(context, model);
}

void sb_profile_attach_to_context(const sb_profile *profile, const sb_scoring_model *model,
                                  sb_context *context) {
    if (!context->searchable) return;
    context->profile =
        (const int8_t (*)[SB_MATRIX_DIMENSION])(profile->scaled_rows + profile->length);
    context->scaled_profile = profile;
    context->gapped = profile->gapped;
    set_cutoffs(context, model); /* as in BLAST, the gap trigger uses the query's parameters */
    context->ungapped = profile->ungapped;
    set_xdrop(context, model);
}
