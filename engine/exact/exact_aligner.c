#include "engine/exact/exact_aligner.h"

#include "engine/align/composition_window.h"
#include "engine/align/sequence_pair.h"
#include "engine/exact/local_aligner.h"
#include "engine/hits/purge.h"
#include "engine/stats/evalue.h"

/* Residues before a candidate region that are searched first, if its score is not saturated. */
constexpr int DEFAULT_LOOKBACK = 256;

struct sb_exact_aligner {
    const sb_exact_scoring *scoring;
    const sb_scoring_model *model;
    sb_sequence_pair pair;
    sb_subject subject;
    sb_local_aligner local_aligner;
    sb_masker *masker;
    sb_hsps pending, results;
    sb_edit_scripts edit_scripts;
    sb_profile_scores profile_scores;
};

sb_exact_aligner *sb_exact_aligner_create(const sb_exact_scoring *scoring) {
    sb_exact_aligner *aligner = SB_NEW(sb_exact_aligner, 1);
    const sb_scoring_model *model = aligner->model = scoring->model;
    aligner->scoring = scoring;
    aligner->subject.is_untranslated = sb_is_nucleotide_search(model);
    sb_local_aligner_init(&aligner->local_aligner, model->isa);
    if (model->options.composition) aligner->masker = sb_masker_create();
    return aligner;
}

void sb_exact_aligner_destroy(sb_exact_aligner *aligner) {
    if (!aligner) return;
    sb_subject_release(&aligner->subject);
    sb_local_aligner_release(&aligner->local_aligner);
    sb_masker_destroy(aligner->masker);
    free(aligner->pending.data);
    free(aligner->results.data);
    free(aligner->edit_scripts.data);
    free(aligner->profile_scores.data);
    free(aligner);
}

static void open_pair(sb_exact_aligner *aligner, const sb_query *query, sb_subject_ref subject) {
    aligner->pair = sb_make_sequence_pair(query, subject.volume, subject.index);
    sb_subject_open(&aligner->subject, subject.volume, subject.index);
    aligner->results.count = aligner->edit_scripts.count = 0;
}

static sb_dp_sequence_pair get_unadjusted_sequences(sb_exact_aligner *aligner, const sb_hsp *hsp,
                                                    int64_t start, int64_t end) {
    return (sb_dp_sequence_pair){&aligner->scoring->xdrop_scoring,
                                 sb_context_get_view(&aligner->pair.query->contexts[hsp->context]),
                                 sb_subject_read_range(&aligner->subject,
                                                       &aligner->model->subject_code.scoring,
                                                       hsp->subject_frame, start, end)};
}

static sb_dp_rectangle get_full_rectangle(sb_dp_sequence_pair sequences) {
    return (sb_dp_rectangle){sequences.query.start, sequences.query.end, sequences.subject.start,
                             sequences.subject.end};
}

/* Drops redundant HSPs and those above `max_evalue`, and converts scores to the model's units.
 * `is_scaled` means that they are multiplied by SB_COMPOSITION_SCALE_FACTOR. */
static void evaluate_hsps(sb_exact_aligner *aligner, bool is_scaled, double max_evalue) {
    sb_hsps *results = &aligner->results;
    results->count = sb_hsps_purge_common_endpoints(results->data, results->count);
    results->count = sb_hsps_purge_contained(results->data, results->count);
    if (!results->count) return;
    for (size_t i = 0; i < results->count; i++) results->data[i].score /= aligner->scoring->scale;
    sb_apply_evalue_cutoff(aligner->model, aligner->pair.query,
                           sb_get_final_subject_length(aligner->model, aligner->subject.length),
                           is_scaled ? SB_COMPOSITION_SCALE_FACTOR : 1, max_evalue, results);
}

/* Returns a lower bound on the score of an HSP of this pair with an E-value of at most
 * `max_evalue`. */
static int32_t compute_min_score(const sb_exact_aligner *aligner, uint8_t context_index,
                                 double max_evalue) {
    const sb_context *context = &aligner->pair.query->contexts[context_index];
    const uint32_t subject_length =
        sb_get_final_subject_length(aligner->model, aligner->subject.length);
    int32_t score = sb_exact_get_min_score(aligner->model, context);
    while (!aligner->model->links_hsps &&
           sb_compute_evalue(aligner->model, context, score + 1, subject_length) > max_evalue)
        score++;
    return score;
}

/* Returns the score that about max_random_hsps random alignments in `rectangle` reach, which bounds
 * the number of suboptimal HSPs for any E-value cutoff. */
static int32_t compute_min_suboptimal_score(const sb_exact_aligner *aligner, uint8_t context_index,
                                            sb_dp_rectangle rectangle) {
    const double max_random_hsps = 50;
    const sb_karlin *karlin =
        sb_get_karlin_parameters(aligner->model, &aligner->pair.query->contexts[context_index]);
    const double cell_count =
        (double)sb_dp_count_rows(rectangle) * sb_dp_count_columns(rectangle) + 1;
    return (int32_t)((karlin->log_k + sb_log(cell_count / max_random_hsps)) / karlin->lambda);
}

/* Returns the maximum length of an alignment on the sequence to which `region` refers. */
static int32_t get_max_span(const sb_exact_aligner *aligner, const sb_candidate_region *region) {
    return sb_exact_get_max_span(aligner->scoring,
                                 region->in_query
                                     ? sb_get_max_frame_length(aligner->model, region->subject)
                                     : region->query->contexts[region->context].length);
}

/* Searches `region` and the `lookback` residues before it. Returns whether an HSP reached
 * region->score. */
static bool search_region(sb_exact_aligner *aligner, const sb_candidate_region *region,
                          int32_t lookback) {
    const sb_program *program = aligner->model->options.program;
    const int64_t margin = region->in_query ? INT32_MAX : get_max_span(aligner, region);
    const size_t first_result = aligner->results.count;
    sb_local_alignment_request request = {
        .min_score =
            compute_min_score(aligner, region->context, aligner->model->preliminary_evalue) *
            aligner->scoring->scale,
        .hsp_template = {.context = region->context, .subject_frame = region->frame}};
    request.sequences = get_unadjusted_sequences(aligner, &request.hsp_template,
                                                 region->start - margin, region->end + margin);
    request.rectangle = get_full_rectangle(request.sequences);
    int32_t *start = region->in_query ? &request.rectangle.top : &request.rectangle.left;
    int32_t *end = region->in_query ? &request.rectangle.bottom : &request.rectangle.right;
    *start = SB_MAX(*start, region->start - lookback);
    *end = SB_MIN(*end, region->end);
    /* Composition-based statistics realign a protein pair over its full length, so the optimal HSP
     * suffices here. */
    request.min_suboptimal_score =
        aligner->model->options.composition && program->query == program->subject
            ? INT32_MAX
            : compute_min_suboptimal_score(aligner, region->context, request.rectangle) *
                  aligner->scoring->scale;
    sb_local_aligner_find_hsps(&aligner->local_aligner, &request, &aligner->results, nullptr);
    return aligner->results.count > first_result &&
           aligner->results.data[first_result].score >= region->score;
}

const sb_hsps *sb_exact_run_preliminary_stage(sb_exact_aligner *aligner,
                                              sb_candidate_region *regions, size_t count) {
    open_pair(aligner, regions->query, regions->subject);
    count = sb_keep_significant_regions(aligner->scoring, regions, count);
    /* Extend each region backward. A saturated score needs the maximum span; otherwise start with
     * DEFAULT_LOOKBACK and retry below if region->score is not reproduced. */
    for (sb_candidate_region *region = regions; region < regions + count; region++) {
        const int32_t lookback = region->score < aligner->scoring->saturation_score
                                     ? DEFAULT_LOOKBACK
                                     : get_max_span(aligner, region);
        region->start = SB_MAX(region->start - lookback, 0);
    }
    count = sb_merge_candidate_regions(regions, count, 0);
    for (const sb_candidate_region *region = regions; region < regions + count; region++) {
        const size_t first_result = aligner->results.count;
        if (search_region(aligner, region, 0) || !region->start) continue;
        aligner->results.count = first_result;
        search_region(aligner, region, get_max_span(aligner, region));
    }
    evaluate_hsps(aligner, false, aligner->model->preliminary_evalue);
    return &aligner->results;
}

static void trace_pending_hsps(sb_exact_aligner *aligner) {
    for (sb_hsp *hsp = aligner->pending.data; hsp < aligner->pending.data + aligner->pending.count;
         hsp++) {
        sb_dp_sequence_pair sequences =
            get_unadjusted_sequences(aligner, hsp, hsp->subject_start, hsp->subject_end);
        sequences.query = (sb_sequence_view){sequences.query.residues + hsp->query_start,
                                             hsp->query_start, hsp->query_end, nullptr};
        hsp->score *= aligner->scoring->scale;
        sb_local_aligner_trace_hsp(&aligner->local_aligner, sequences, hsp, &aligner->edit_scripts);
        SB_PUSH(aligner->results, *hsp);
    }
}

/* Reads the subject of `window` and sets its scoring. With composition-based statistics, the mask
 * and the scores are derived from `hsp`. Returns false if the scores cannot be adjusted. */
static bool prepare_window(sb_exact_aligner *aligner, sb_composition_window *window,
                           const sb_hsp *hsp) {
    if (aligner->model->options.composition) {
        sb_window_read_subject(window, aligner->masker, hsp,
                               sb_window_may_be_identical(window, hsp));
        sb_window_adjust_scores(window, hsp, &aligner->profile_scores);
        return window->method != SB_MATRIX_UNADJUSTED;
    }
    window->subject =
        get_unadjusted_sequences(aligner, hsp, window->subject.start, window->subject.end).subject;
    window->scoring = aligner->scoring->xdrop_scoring;
    if (window->contexts->profile)
        sb_use_profile_scoring(&window->scoring, window->contexts, &aligner->profile_scores);
    return true;
}

/* Traces `hsp` again from its start, which resolves ties as BLAST+'s -use_sw_tback does. */
static void retrace_from_start(sb_exact_aligner *aligner, const sb_dp_sequence_pair *sequences,
                               sb_hsp *hsp) {
    sb_hsp retraced = *hsp;
    retraced.query_seed = hsp->query_start;
    retraced.subject_seed = hsp->subject_start;
    sb_extender_extend_hsp(&aligner->local_aligner.extender, sequences->scoring, sequences->query,
                           sequences->subject, &retraced, &aligner->edit_scripts);
    if (retraced.score >= hsp->score) *hsp = retraced;
}

/* Searches the entire `window`, which contains the `count` preliminary `hsps`. */
static void search_window(sb_exact_aligner *aligner, sb_composition_window *window, sb_hsp *hsps,
                          size_t count) {
    sb_hsps_sort_by_score(hsps, count);
    if (!prepare_window(aligner, window, hsps)) return;
    const sb_scoring_options *options = &aligner->model->options;
    const int32_t scale = options->composition ? SB_COMPOSITION_SCALE_FACTOR : 1;
    sb_local_alignment_request request = {
        .sequences = {&window->scoring, window->query, window->subject},
        .min_score = compute_min_score(aligner, hsps->context, options->evalue) * scale,
        .hsp_template = *hsps};
    request.rectangle = get_full_rectangle(request.sequences);
    if (window->contexts->profile) request.sequences.query.residues = nullptr;
    /* BLAST+'s -use_sw_tback looks for further alignments only if there were several. */
    request.min_suboptimal_score =
        options->use_sw_traceback && count == 1
            ? INT32_MAX
            : compute_min_suboptimal_score(aligner, hsps->context, request.rectangle) * scale;
    request.hsp_template.method = (uint8_t)window->method;
    const size_t first_result = aligner->results.count;
    sb_local_aligner_find_hsps(&aligner->local_aligner, &request, &aligner->results,
                               &aligner->edit_scripts);
    for (size_t i = first_result; options->use_sw_traceback && i < aligner->results.count; i++)
        retrace_from_start(aligner, &request.sequences, &aligner->results.data[i]);
}

static void redo_pending_alignments(sb_exact_aligner *aligner) {
    sb_composition_window window;
    sb_window_init(&window, aligner->model, aligner->pair.query, &aligner->subject);
    sb_hsps_sort_by_window(aligner->pending.data, aligner->pending.count);
    for (size_t i = 0, window_hsp_count; i < aligner->pending.count; i += window_hsp_count) {
        window_hsp_count =
            sb_window_open(&window, aligner->pending.data + i, aligner->pending.count - i);
        search_window(aligner, &window, aligner->pending.data + i, window_hsp_count);
    }
}

void sb_exact_run_traceback_stage(sb_exact_aligner *aligner, const sb_query *query,
                                  sb_subject_ref subject, const sb_hsp *hsps, size_t count,
                                  sb_buffer *out) {
    const sb_scoring_options *options = &aligner->model->options;
    open_pair(aligner, query, subject);
    memcpy(SB_RESERVE(aligner->pending, count), hsps, count * sizeof *hsps);
    aligner->pending.count = count;
    (options->composition || options->use_sw_traceback ? redo_pending_alignments
                                                       : trace_pending_hsps)(aligner);
    evaluate_hsps(aligner, options->composition != SB_COMPOSITION_OFF, options->evalue);
    sb_sequence_pair_write_hit(&aligner->pair, aligner->scoring->parameters, &aligner->subject,
                               &aligner->results, &aligner->edit_scripts, out);
}
