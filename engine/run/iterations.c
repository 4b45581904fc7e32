#include "engine/run/iterations.h"

#include "engine/base/spillable.h"
#include "engine/format/format.h"
#include "engine/hits/hit_list_filter.h"
#include "engine/pssm/profile_builder.h"
#include "engine/pssm/pssm_estimate.h"
#include "engine/pssm/pssm_write.h"
#include "engine/seq/seg.h"
#include "engine/stats/evalue.h"
#include "engine/stats/profile.h"

constexpr int TYPICAL_ITERATION_COUNT = 8;
constexpr int REPORT_TEXT =
    SB_PSSM_FORMAT_COUNT; /* the deferred_output kind after the PSSM file formats */

/* The serialized state that a query carries into its next iteration. After this header come the
 * OIDs of the included subjects (ascending, padded to 8 bytes), the scored residues and the mask
 * (see append_context_array), and the profile. */
typedef struct {
    uint64_t size;
    uint32_t query_index; /* in the full batch */
    uint32_t included_count;
    uint32_t included_oids[];
} iteration_state;

/* Report or PSSM text that is held until the last iteration, as a record for sb_comm_merge_lists.
 */
typedef struct {
    sb_hit_key key;
    uint64_t length;
    uint32_t iteration, kind;
    char text[];
} deferred_output;

typedef struct {
    sb_context context;
    const iteration_state *state; /* nullptr if the query has no PSSM yet */
    sb_buffer next_state;         /* serialized; empty if the query is finished */
} active_query;

struct sb_iterations {
    const sb_search_setup *setup;
    const sb_comm *group;
    const sb_batch *full_batch;
    uint64_t total_query_count;
    sb_buffer *deferred_outputs; /* one list per query of full_batch */
    bool has_initial_pssm;

    uint32_t iteration; /* 1-based */
    sb_batch batch;
    active_query *active_queries;
    sb_buffer states; /* active_queries point into this */
};

static uint32_t estimate_iteration_count(const sb_search_options *options) {
    return options->psi.num_iterations ? (uint32_t)options->psi.num_iterations
                                       : TYPICAL_ITERATION_COUNT;
}

constexpr int PROFILE_BYTES = 512;
constexpr int ROW_BYTES = 128;
constexpr int ALIGNMENT_BYTES = 512;
constexpr int ALIGNMENT_LINE_COUNT = 3;

sb_batch_limits sb_iterations_reduce_batch_limits(const sb_search_options *options,
                                                  sb_batch_limits limits, size_t memory_limit) {
    size_t hit_count = (size_t)options->hits.max_reported_subjects *
                       SB_MIN(estimate_iteration_count(options), TYPICAL_ITERATION_COUNT);
    bool shows_residues = sb_format_needs_subject_letters(&options->formatting.format);
    size_t bytes_per_letter =
        PROFILE_BYTES + (shows_residues ? hit_count * ALIGNMENT_LINE_COUNT : 0);
    size_t bytes_per_query = hit_count * (shows_residues ? ALIGNMENT_BYTES : ROW_BYTES);
    return (sb_batch_limits){SB_MIN(limits.max_letters, memory_limit / bytes_per_letter + 1),
                             SB_MIN(limits.max_queries, memory_limit / bytes_per_query + 1)};
}

static size_t round_up_to_8(size_t size) { return (size + 7) / 8 * 8; }

static size_t get_deferred_output_size(const void *record) {
    return sizeof(deferred_output) + round_up_to_8(((const deferred_output *)record)->length);
}

/* Appends `text`, a spillable buffer, to `outputs` and empties it. A query's outputs must be added
 * in order of `iteration`, then `kind`. */
static void defer_output(sb_buffer *outputs, uint32_t iteration, uint32_t kind, sb_buffer *text) {
    const deferred_output header = {
        {iteration + 1.0, -(int32_t)kind, 0}, text->count, iteration, kind};
    static const char zeros[8];
    SB_SPILLABLE_RESERVE(*outputs, outputs->count + get_deferred_output_size(&header));
    sb_spillable_append(outputs, &header, sizeof header);
    sb_spillable_move(outputs, text);
    sb_spillable_append(outputs, zeros, round_up_to_8(header.length) - header.length);
}

static void defer_pssm_files(const sb_iterations *iterations, size_t query_index,
                             uint32_t iteration, const sb_pssm *pssm, sb_pssm_footer footer) {
    const sb_scoring_model *model = &iterations->setup->parameters.model;
    const sb_sequence *sequence = &iterations->full_batch->queries[query_index].sequence;
    if (sequence->record_index + 1 < iterations->total_query_count) return;
    sb_buffer text = {};
    for (sb_pssm_format form = 0; form < SB_PSSM_FORMAT_COUNT; form++) {
        if (!iterations->setup->options->psi.out[form]) continue;
        if (form == SB_PSSM_ASN)
            sb_pssm_put_asn(&text, pssm, sequence, model, &iterations->setup->options->psi);
        else
            sb_pssm_put_ascii(&text, pssm, footer);
        sb_spillable_adopt(&text);
        defer_output(&iterations->deferred_outputs[query_index], iteration, form, &text);
    }
}

typedef SB_ARRAY(uint32_t) subject_set;

static size_t get_context_array_size(uint32_t length) {
    return round_up_to_8(length) + 2 * SB_CONTEXT_PADDING;
}

/* Appends a copy of a context's array, with the zero padding that sb_context requires. */
static void append_context_array(sb_buffer *out, const uint8_t *array, uint32_t length) {
    const size_t size = get_context_array_size(length);
    uint8_t *copy = memset(sb_buffer_extend(out, size), 0, size);
    memcpy(copy + SB_CONTEXT_PADDING, array, length);
}

/* In each iteration BLAST+ runs SEG on the residues that the previous one hard-masked. The X runs
 * can therefore grow, and only the new ranges (and lowercase) exclude seeds. */
static void repeat_seg(const sb_search_options *options, uint8_t *residues, uint8_t *mask,
                       uint32_t length) {
    if (!options->input.seg.enabled || options->input.soft_masking) return;
    sb_seg *seg = sb_seg_create(options->input.seg);
    const sb_ranges *ranges = sb_seg_find_ranges(seg, residues, length);
    if (!options->input.lcase_masking) memset(mask, 0, length);
    sb_ranges_fill(ranges, mask, 1);
    sb_ranges_fill(ranges, residues, SB_RESIDUE_X);
    sb_seg_destroy(seg);
}

/* `previous` is the context of the iteration that produced `pssm`, or nullptr before iteration
 * 1. */
static void serialize_state(const sb_iterations *iterations, size_t query_index,
                            const sb_context *previous, const subject_set *included, sb_pssm *pssm,
                            sb_buffer *out) {
    const sb_scoring_model *model = &iterations->setup->parameters.model;
    const sb_context *context =
        previous ? previous : iterations->full_batch->queries[query_index].contexts;
    const uint32_t length = context->length;
    uint8_t *residues = memcpy(SB_NEW(uint8_t, length), context->residues, length),
            *mask = memcpy(SB_NEW(uint8_t, length), context->masked, length);
    if (previous) repeat_seg(iterations->setup->options, residues, mask, length);

    const iteration_state header = {0, (uint32_t)query_index, (uint32_t)included->count};
    sb_put_bytes(out, &header, sizeof header);
    sb_put_bytes(out, included->data, included->count * sizeof *included->data);
    sb_put_padding(out, 0, round_up_to_8(out->count));
    append_context_array(out, residues, length);
    append_context_array(out, mask, length);
    sb_profile_build(pssm, residues, model, out);
    ((iteration_state *)out->data)->size = out->count;
    free(residues);
    free(mask);
}

static void activate_query(sb_iterations *iterations, size_t query_index,
                           const iteration_state *state) {
    active_query *active = &iterations->active_queries[iterations->batch.count];
    sb_query *entry = &iterations->batch.queries[iterations->batch.count++];
    *entry = iterations->full_batch->queries[query_index];
    *active = (active_query){.context = entry->contexts[0], .state = state};
    entry->contexts = &active->context;
    if (!state) return;
    const sb_scoring_model *model = &iterations->setup->parameters.model;
    const uint8_t *arrays = (const uint8_t *)state->included_oids +
                            round_up_to_8(state->included_count * sizeof(uint32_t));
    const size_t array_size = get_context_array_size(active->context.length);
    active->context.residues = arrays + SB_CONTEXT_PADDING;
    active->context.masked = active->context.residues + array_size;
    sb_context_compute_statistics(&active->context, model);
    sb_profile_attach_to_context((const sb_profile *)(arrays + 2 * array_size), model,
                                 &active->context);
}

static void activate_continuing_queries(sb_iterations *iterations) {
    iterations->batch.count = 0;
    for (size_t offset = 0; offset < iterations->states.count;) {
        const iteration_state *state = (const iteration_state *)(iterations->states.data + offset);
        activate_query(iterations, state->query_index, state);
        offset += state->size;
    }
}

sb_iterations *sb_iterations_create(const sb_search_setup *setup, const sb_comm *group,
                                    const sb_batch *batch, sb_pssm *input_pssm,
                                    uint64_t total_query_count) {
    sb_iterations *iterations = SB_NEW(sb_iterations, 1);
    *iterations = (sb_iterations){setup,
                                  group,
                                  batch,
                                  total_query_count,
                                  SB_NEW(sb_buffer, batch->count),
                                  input_pssm || setup->domains,
                                  .iteration = 1,
                                  .batch.queries = SB_NEW(sb_query, batch->count),
                                  .active_queries = SB_NEW(active_query, batch->count)};
    for (size_t i = 0; i < batch->count; i++) activate_query(iterations, i, nullptr);
    if (!input_pssm) return iterations;
    if (group->rank == 0) sb_iterations_set_initial_pssm(iterations, 0, input_pssm);
    sb_iterations_share_initial_pssms(iterations);
    return iterations;
}

void sb_iterations_set_initial_pssm(sb_iterations *iterations, size_t query_index, sb_pssm *pssm) {
    const sb_pssm_footer footer = {
        nullptr, pssm->ungapped,
        sb_derive_gapped_karlin(&iterations->setup->parameters.model, &pssm->ungapped)};
    defer_pssm_files(iterations, query_index, 0, pssm, footer);
    serialize_state(iterations, query_index, nullptr, &(subject_set){}, pssm,
                    &iterations->active_queries[query_index].next_state);
}

static void gather_next_states(sb_iterations *iterations) {
    iterations->states.count = 0;
    for (size_t i = 0; i < iterations->batch.count; i++) {
        sb_buffer *next_state = &iterations->active_queries[i].next_state;
        sb_put_bytes(&iterations->states, next_state->data, next_state->count);
        free(next_state->data);
    }
    sb_comm_allgatherv(iterations->group, &iterations->states);
}

void sb_iterations_share_initial_pssms(sb_iterations *iterations) {
    gather_next_states(iterations);
    iterations->batch.count = 0;
    for (size_t i = 0, offset = 0; i < iterations->full_batch->count; i++) {
        const iteration_state *state =
            offset < iterations->states.count
                ? (const iteration_state *)(iterations->states.data + offset)
                : nullptr;
        if (state && state->query_index != i) state = nullptr;
        activate_query(iterations, i, state);
        if (state) offset += state->size;
    }
}

const sb_batch *sb_iterations_get_batch(const sb_iterations *iterations) {
    return &iterations->batch;
}

double sb_iterations_get_progress(const sb_iterations *iterations, double fraction_done) {
    return SB_MIN((iterations->iteration - 1 + fraction_done) /
                      estimate_iteration_count(iterations->setup->options),
                  1);
}

/* Returns the sorted OIDs of the hits whose best (first) alignment is below -inclusion_ethresh. */
static subject_set collect_included_subjects(const sb_hit_list *hits,
                                             const sb_search_options *options) {
    subject_set included = {};
    for (size_t i = 0; i < hits->count; i++)
        if (sb_hit_list_get_hit(hits, i)->alignments[0].hsp.evalue < options->psi.inclusion_evalue)
            SB_PUSH(included, hits->data[i]->key.oid);
    if (included.count)
        qsort(included.data, included.count, sizeof *included.data, sb_compare_oids);
    return included;
}

static sb_iteration_info check_convergence(const sb_iterations *iterations,
                                           const iteration_state *state, const sb_hit_list *hits,
                                           const subject_set *included) {
    sb_iteration_info iteration = {.number = iterations->iteration,
                                   .has_converged = iterations->iteration > 1 && hits->count};
    if (state) {
        iteration.included_oids = state->included_oids;
        iteration.included_count = state->included_count;
    }
    for (size_t i = 0; i < included->count; i++)
        iteration.has_converged &= sb_iteration_has_included_oid(&iteration, included->data[i]);
    iteration.is_last =
        iteration.has_converged || !hits->count ||
        iterations->iteration == sb_psi_get_max_iterations(&iterations->setup->options->psi);
    return iteration;
}

static sb_pssm *compute_pssm(const sb_scoring_model *model, const sb_psi_options *psi,
                             const sb_context *context, const sb_hit_list *hits) {
    sb_msa msa = sb_msa_create(context->unmasked, context->length);
    for (size_t i = 0; i < hits->count; i++)
        sb_msa_add_hit(&msa, sb_hit_list_get_hit(hits, i), psi->inclusion_evalue);
    sb_pssm *pssm = sb_pssm_estimate_from_msa(&msa, model, psi);
    free(msa.cells.data);
    return pssm;
}

/* Computes the next PSSM if it is needed, defers its files, and serializes active->next_state
 * unless this is the query's last iteration. */
static sb_iteration_info finish_iteration(sb_iterations *iterations, active_query *active,
                                          size_t query_index, const sb_hit_list *hits) {
    const sb_scoring_model *model = &iterations->setup->parameters.model;
    subject_set included = collect_included_subjects(hits, iterations->setup->options);
    sb_iteration_info iteration = check_convergence(iterations, active->state, hits, &included);
    bool needs_pssm = !iteration.is_last ||
                      (hits->count && iterations->setup->options->psi.save_after_last_iteration);
    sb_pssm *pssm =
        needs_pssm ? compute_pssm(model, &iterations->setup->options->psi, &active->context, hits)
                   : nullptr;
    iteration.is_last |= !pssm;
    /* BLAST+ prints the statistics of the iteration that produced the PSSM. */
    sb_pssm_footer footer = {&iterations->full_batch->queries[query_index].contexts->ungapped,
                             active->context.ungapped,
                             sb_get_reported_gapped_karlin(model, &active->context)};
    if (pssm) defer_pssm_files(iterations, query_index, iterations->iteration, pssm, footer);
    if (!iteration.is_last)
        serialize_state(iterations, query_index, &active->context, &included, pssm,
                        &active->next_state);
    free(pssm);
    free(included.data);
    return iteration;
}

/* As in BLAST+, a psiblast report shows no query masks. */
static sb_status format_iteration(const sb_iterations *iterations, sb_query query,
                                  sb_iteration_info iteration, const sb_hit_list *hits,
                                  sb_buffer *text, sb_error *err) {
    sb_context context = *query.contexts;
    uint8_t *empty_mask = SB_NEW(uint8_t, get_context_array_size(context.length));
    context.masked = empty_mask + SB_CONTEXT_PADDING;
    query.contexts = &context;
    sb_status status =
        sb_report_put_query(iterations->setup->report, &query, iteration, hits, text, err);
    free(empty_mask);
    return status;
}

sb_status sb_iterations_process_hits(sb_iterations *iterations, size_t query_index,
                                     const sb_hit_list *hits, sb_error *err) {
    const sb_query *entry = &iterations->batch.queries[query_index];
    active_query *active = &iterations->active_queries[query_index];
    const size_t full_batch_index = active->state ? active->state->query_index : query_index;
    sb_hit_list filtered_hits = {};
    sb_buffer records = {}, text = {};
    sb_filter_hit_list(&iterations->setup->options->scoring, &iterations->setup->parameters.hits,
                       entry, hits, &filtered_hits, &records);
    sb_iteration_info iteration =
        finish_iteration(iterations, active, full_batch_index, &filtered_hits);
    sb_spillable_free(filtered_hits.data);
    sb_spillable_free(records.data);
    sb_status status = format_iteration(iterations, *entry, iteration, hits, &text, err);
    defer_output(&iterations->deferred_outputs[full_batch_index], iterations->iteration,
                 REPORT_TEXT, &text);
    return status;
}

void sb_iterations_advance(sb_iterations *iterations) {
    gather_next_states(iterations);
    activate_continuing_queries(iterations);
    iterations->iteration++;
}

static void unpack_deferred_outputs(const sb_iterations *iterations, const sb_buffer *outputs,
                                    sb_buffer *text, sb_pssm_files *files) {
    for (size_t offset = 0; offset < outputs->count;
         offset += get_deferred_output_size(outputs->data + offset)) {
        const deferred_output *output = (const deferred_output *)(outputs->data + offset);
        if (output->kind == REPORT_TEXT)
            sb_spillable_append(text, output->text, output->length);
        else
            sb_pssm_files_add(files, iterations->setup->options, (sb_pssm_format)output->kind,
                              output->iteration + iterations->has_initial_pssm, output->text,
                              output->length);
    }
}

void sb_iterations_finish(sb_iterations *iterations, int thread_count, sb_buffer *texts,
                          sb_pssm_files *files) {
    sb_merge_rule rule = {get_deferred_output_size, SIZE_MAX};
    sb_comm_merge_lists(iterations->group, iterations->deferred_outputs,
                        iterations->full_batch->count, rule, thread_count);
    for (size_t i = 0; i < iterations->full_batch->count; i++) {
        unpack_deferred_outputs(iterations, &iterations->deferred_outputs[i], &texts[i], files);
        sb_spillable_free(iterations->deferred_outputs[i].data);
    }
    free(iterations->deferred_outputs);
    free(iterations->batch.queries);
    free(iterations->active_queries);
    free(iterations->states.data);
    free(iterations);
}
