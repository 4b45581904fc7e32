#include "engine/domain/domain_aligner.h"

#include "engine/align/sequence_pair.h"
#include "engine/protein/pair_state.h"
#include "engine/stats/evalue.h"
#include "kernels/math/elementary.h"

/* Residues of the query that a preliminary extension may use beyond the ungapped alignment of the
 * whole PSSM, in addition to the PSSM's length. */
constexpr int EXTENSION_MARGIN = 256;
/* Times SB_COMPOSITION_SCALE_FACTOR, it fits in 31 bits. */
constexpr int32_t MAX_PRELIMINARY_SCORE = 1 << 25;
static const double K_FACTOR = 1.2; /* RPS-BLAST makes its E-values more conservative by this */

/* BLAST+ searches each volume separately, and lists equal hits of an earlier volume first. This
 * relative step in the sort key does the same; the reported E-values are unchanged. */
static const double VOLUME_TIE_BREAK = 0x1p-50;

static const sb_program protein_program = {.query = SB_SEQUENCE_PROTEIN,
                                           .subject = SB_SEQUENCE_PROTEIN};
static const sb_program translated_program = {.query = SB_SEQUENCE_PROTEIN,
                                              .subject = SB_SEQUENCE_TRANSLATED};

/* One pair in progress. Each has another PSSM, and so its own sb_aligner_context. */
typedef struct {
    sb_pair_state state;
    sb_aligner_context shared; /* its query is profile_query */
    sb_query profile_query;
    sb_context profile_context;
    sb_subject_ref profile; /* its volume is nullptr between pairs */
    const sb_query *query;
    sb_subject consensus;
    SB_ARRAY(sb_score_row) rows;
    sb_buffer profile_storage;
} domain_pair;

struct sb_domain_aligner {
    sb_scoring_model exchanged_model;
    const sb_search_parameters *parameters;
    sb_profile_cache *cache;
    sb_masker *masker;
    sb_extender extender;
    domain_pair pairs[SB_EXTENSION_SOURCE_COUNT];
};

sb_domain_aligner *sb_domain_aligner_create(const sb_search_parameters *parameters,
                                            sb_profile_cache *cache) {
    sb_domain_aligner *aligner = sb_pages_alloc(sizeof *aligner);
    aligner->parameters = parameters;
    aligner->cache = cache;
    aligner->masker = sb_masker_create();
    sb_scoring_model *model = &aligner->exchanged_model;
    *model = parameters->model;
    model->options.program = model->options.program->query == SB_SEQUENCE_TRANSLATED
                                 ? &translated_program
                                 : &protein_program;
    /* BLAST+ compares the two although their units differ. */
    model->xdrop_scaled = SB_MAX(model->xdrop_scaled,
                                 sb_scale_cutoff(model->xdrop_final, parameters->profiles.scale));
    sb_extender_init(&aligner->extender, model->isa);
    for (domain_pair *pair = aligner->pairs; pair < aligner->pairs + countof(aligner->pairs);
         pair++) {
        pair->profile_query = (sb_query){.context_count = 1, .contexts = &pair->profile_context};
        pair->shared = (sb_aligner_context){.parameters = parameters,
                                            .model = model,
                                            .query = &pair->profile_query,
                                            .masker = aligner->masker};
        pair->state.shared = &pair->shared;
    }
    return aligner;
}

void sb_domain_aligner_destroy(sb_domain_aligner *aligner) {
    if (!aligner) return;
    for (domain_pair *pair = aligner->pairs; pair < aligner->pairs + countof(aligner->pairs);
         pair++) {
        sb_pair_state_release(&pair->state);
        sb_subject_release(&pair->consensus);
        free(pair->rows.data);
        free(pair->profile_storage.data);
    }
    sb_extender_release(&aligner->extender);
    sb_masker_destroy(aligner->masker);
    sb_pages_free(aligner, sizeof *aligner);
}

static void open_pair(domain_pair *pair, const sb_query *query, sb_subject_ref profile) {
    static const int8_t unused_rows[1][SB_MATRIX_DIMENSION]; /* marks the context as a PSSM's */
    sb_pair_state *state = &pair->state;
    pair->query = query;
    pair->profile = profile;
    pair->profile_context.length = sb_volume_get_sequence_length(profile.volume, profile.index);
    pair->profile_context.profile = unused_rows;
    sb_subject_open_query(&state->subject, query);
    sb_pair_reset(state);
}

/* The pairs of one call of the preliminary stage. */
typedef struct {
    sb_domain_aligner *aligner;
    const sb_block_scanner *scanner;
    const sb_batch *batch;
    sb_preliminary_hit_list *hit_lists;
    const sb_domain_seed *next, *end;
    size_t pair_count;
} seed_queue;

static void start_preliminary_pair(seed_queue *queue, domain_pair *pair) {
    const sb_domain_seed *first = queue->next;
    open_pair(pair, &queue->batch->queries[first->frame->query_index],
              queue->scanner->profiles.data[first->profile_index].subject);
    pair->shared.preliminary = sb_block_scanner_get_scoring(queue->scanner, first->profile_index);
    for (; queue->next < queue->end && queue->next->profile_index == first->profile_index &&
           queue->next->frame->query_index == first->frame->query_index;
         queue->next++)
        SB_PUSH(pair->state.pending, queue->next->hsp);
    queue->pair_count++;
}

/* Each frame is a group of its own. Returns false after the last. */
static bool advance_frame(domain_pair *pair, int32_t scale) {
    sb_pair_state *state = &pair->state;
    sb_hsps *results = &state->results;
    const size_t first = state->group_first_result;
    if (state->next_pending && results->count > first + 1)
        results->count =
            first + sb_hsps_purge_common_endpoints(results->data + first, results->count - first);
    const sb_hsp *next = state->pending.data + state->next_pending;
    const size_t remaining_count = state->pending.count - state->next_pending;
    if (!remaining_count) return false;
    size_t count = 1;
    while (count < remaining_count && next[count].subject_frame == next->subject_frame) count++;
    pair->profile_context.gapped_cutoff = sb_scale_cutoff(
        sb_query_find_context(pair->query, next->subject_frame)->gapped_cutoff, scale);
    sb_pair_begin_group(state, count);
    return true;
}

static bool resume_preliminary_pair(domain_pair *pair, int32_t scale, sb_extension *extension) {
    sb_pair_state *state = &pair->state;
    sb_pair_save_if_above_cutoff(state);
    while (!sb_pair_take_uncontained_hsp(state))
        if (!advance_frame(pair, scale)) return false;
    const sb_hsp *hsp = state->current_hsp;
    const sb_region region = sb_pair_compute_anchor_region(
        state, &(sb_anchor){hsp->query_seed, .subject_position = hsp->subject_seed},
        (int64_t)pair->profile_context.length + EXTENSION_MARGIN);
    sb_pair_read_subject(state, hsp->subject_frame, region.start, region.end);
    *extension = sb_pair_make_preliminary_extension(state);
    return true;
}

/* As in BLAST+, preliminary E-values use the matrix's K and the length of the last frame, and
 * discard nothing with -searchsp. */
static void finish_preliminary_pair(const seed_queue *queue, domain_pair *pair) {
    const sb_search_parameters *parameters = queue->aligner->parameters;
    sb_hsps *results = &pair->state.results;
    for (sb_hsp *hsp = results->data; hsp < results->data + results->count; hsp++) {
        sb_context context = *sb_query_find_context(pair->query, hsp->subject_frame);
        context.length = pair->query->contexts[pair->query->context_count - 1].length;
        hsp->evalue = sb_compute_evalue(&parameters->model, &context,
                                        (double)hsp->score / parameters->profiles.scale,
                                        pair->profile_context.length);
    }
    if (parameters->model.finite_size.enabled)
        results->count = sb_hsps_purge_by_evalue(results->data, results->count,
                                                 parameters->model.preliminary_evalue);
    if (!results->count) return;
    const sb_volume *volume = pair->profile.volume;
    sb_preliminary_hit_list_add(
        &queue->hit_lists[pair->query - queue->batch->queries],
        (sb_preliminary_entry){sb_compute_hit_key(results->data, results->count,
                                                  volume->first_oid + pair->profile.index),
                               volume,
                               {results->data},
                               results->count});
}

static bool get_preliminary_extension(void *source_state, size_t source, sb_extension *extension) {
    seed_queue *queue = source_state;
    domain_pair *pair = &queue->aligner->pairs[source];
    for (;; pair->profile.volume = nullptr) {
        if (!pair->profile.volume && queue->next == queue->end) return false;
        if (!pair->profile.volume) start_preliminary_pair(queue, pair);
        if (resume_preliminary_pair(pair, queue->aligner->parameters->profiles.scale, extension))
            return true;
        if (pair->state.results.count) finish_preliminary_pair(queue, pair);
    }
}

size_t sb_domain_aligner_score_seeds(sb_domain_aligner *aligner, const sb_block_scanner *scanner,
                                     const sb_batch *batch, sb_preliminary_hit_list *hit_lists) {
    if (!scanner->seeds.count) return 0;
    seed_queue queue = {aligner,
                        scanner,
                        batch,
                        hit_lists,
                        scanner->seeds.data,
                        .end = scanner->seeds.data + scanner->seeds.count};
    sb_extender_extend_all(&aligner->extender, get_preliminary_extension, &queue);
    return queue.pair_count;
}

/* The pairs of one call of the traceback stage. */
typedef struct {
    sb_domain_aligner *aligner;
    const sb_aligner_stage *stage;
    const sb_query *query;
    const sb_preliminary_entry *next, *end;
    sb_buffer *hits;
} entry_queue;

static void load_scaled_profile(sb_domain_aligner *aligner, domain_pair *pair) {
    sb_context *context = &pair->profile_context;
    sb_subject_open(&pair->consensus, pair->profile.volume, pair->profile.index);
    uint8_t *residues =
        (uint8_t *)sb_subject_read_range(&pair->consensus, nullptr, 0, 0, context->length).residues;
    for (uint32_t i = 0; i < context->length; i++) /* 0 occurs only in a corrupt file */
        residues[i] = residues[i] ? residues[i] : SB_RESIDUE_X;
    context->residues = residues;
    context->scaled_profile =
        sb_profile_cache_get(aligner->cache, pair->profile, residues, &pair->profile_storage);
}

/* Returns false if the pair has no statistics. Only a protein query rescales the stored scores. */
static bool load_stored_scores(const sb_search_parameters *parameters, domain_pair *pair) {
    const sb_scoring_model *model = &parameters->model;
    const int32_t scale = parameters->profiles.scale;
    sb_score_row *rows = SB_RESERVE(pair->rows, pair->profile_context.length);
    sb_read_profile_scores(pair->profile, scale, rows);
    pair->shared.final = sb_make_profile_scoring(model, scale, model->xdrop_final, rows);
    return model->options.program->query == SB_SEQUENCE_TRANSLATED ||
           sb_rescale_profile_scores(model, scale, sb_context_get_view(pair->query->contexts), rows,
                                     pair->profile_context.length);
}

static bool start_traceback_pair(entry_queue *queue, domain_pair *pair) {
    const sb_preliminary_entry *entry = queue->next++;
    open_pair(pair, queue->query,
              (sb_subject_ref){entry->volume, sb_get_entry_subject_index(entry)});
    if (queue->stage == &sb_redo_alignment_stage)
        load_scaled_profile(queue->aligner, pair);
    else if (!load_stored_scores(queue->aligner->parameters, pair))
        return false;
    for (size_t i = 0; i < entry->hsp_count; i++) {
        sb_hsp hsp = entry->hsps[i];
        hsp.score = SB_MIN(hsp.score, MAX_PRELIMINARY_SCORE);
        SB_PUSH(pair->state.pending, hsp);
    }
    queue->stage->begin(&pair->state);
    return true;
}

/* Converts `hsp` and its edit script to the user's sides. */
static void exchange_sides(const sb_query *query, sb_hsp *hsp, sb_edit_scripts *edit_scripts) {
    const sb_hsp exchanged = *hsp;
    hsp->query_start = exchanged.subject_start;
    hsp->query_end = exchanged.subject_end;
    hsp->subject_start = exchanged.query_start;
    hsp->subject_end = exchanged.query_end;
    hsp->query_seed = exchanged.subject_seed;
    hsp->subject_seed = exchanged.query_seed;
    hsp->context =
        (uint8_t)(sb_query_find_context(query, exchanged.subject_frame) - query->contexts);
    hsp->subject_frame = 0;
    sb_edit_op *script = edit_scripts->data + hsp->script_offset;
    for (sb_edit_op *op = script + 1; op <= script + script[0]; op++)
        if (sb_edit_get_type(*op) != SB_EDIT_MATCH) *op ^= SB_EDIT_INSERTION ^ SB_EDIT_DELETION;
}

/* Copies the query's contexts, with the parameters of the pair's final E-values. As in BLAST+,
 * rpstblastn has one length for all frames. Without composition-based statistics, it is that of the
 * frame of the lowest-scoring preliminary HSP that was extended, and K is the matrix's. */
static void set_final_statistics(const sb_scoring_model *model, const domain_pair *pair,
                                 sb_context *contexts) {
    const sb_query *query = pair->query;
    const bool is_translated = model->options.program->query == SB_SEQUENCE_TRANSLATED;
    memcpy(contexts, query->contexts, query->context_count * sizeof *contexts);
    if (is_translated && !model->options.composition) {
        const sb_hsps *preliminary = &pair->state.traced;
        sb_hsps_sort_by_score(preliminary->data, preliminary->count);
        const sb_context *last =
            sb_query_find_context(query, preliminary->data[preliminary->count - 1].subject_frame);
        for (size_t i = 0; i < query->context_count; i++) contexts[i].length = last->length;
        return;
    }
    sb_karlin karlin = model->gapped_karlin;
    karlin.k = K_FACTOR * sb_volume_get_profile_k(pair->profile.volume, pair->profile.index);
    karlin.log_k = sb_log(karlin.k);
    for (size_t i = 0; i < query->context_count; i++) {
        contexts[i].gapped = karlin;
        if (is_translated) contexts[i].length = (query->sequence.length - 1) / 3;
    }
}

/* Without composition-based statistics, BLAST+'s rpstblastn has the PSSM's length only for frame 1,
 * and otherwise uses the frame's own in its place. */
static void apply_final_cutoff(const sb_search_parameters *parameters, const sb_query *query,
                               domain_pair *pair) {
    const sb_scoring_model *model = &parameters->model;
    const uint32_t profile_length = pair->profile_context.length;
    sb_hsps *hsps = &pair->state.results;
    const int32_t scale =
        model->options.composition ? SB_COMPOSITION_SCALE_FACTOR : parameters->profiles.scale;
    size_t kept_count = 0;
    for (size_t i = 0; i < hsps->count; i++) {
        const sb_context *context = &pair->query->contexts[hsps->data[i].context];
        const bool has_profile_length =
            model->options.composition || context->frame == 0 || context->frame == 1;
        sb_hsps single = {&hsps->data[i], 1, 1};
        sb_apply_evalue_cutoff(model, query, has_profile_length ? profile_length : context->length,
                               scale, model->options.evalue, &single);
        if (single.count) hsps->data[kept_count++] = hsps->data[i];
    }
    hsps->count = kept_count;
}

static void write_hit(const entry_queue *queue, domain_pair *pair) {
    const sb_search_parameters *parameters = queue->aligner->parameters;
    const sb_scoring_model *model = &parameters->model;
    sb_pair_state *state = &pair->state;
    for (size_t i = 0; i < state->results.count; i++)
        exchange_sides(pair->query, &state->results.data[i], &state->edit_scripts);
    sb_context contexts[SB_MAX_CONTEXTS];
    sb_query query = *pair->query;
    set_final_statistics(model, pair, contexts);
    query.contexts = contexts;
    apply_final_cutoff(parameters, &query, pair);
    const sb_sequence_pair sequences =
        sb_make_sequence_pair(&query, pair->profile.volume, pair->profile.index);
    const size_t hit_offset = queue->hits->count;
    sb_sequence_pair_write_hit(&sequences, parameters, &pair->consensus, &state->results,
                               &state->edit_scripts, queue->hits);
    if (queue->hits->count > hit_offset)
        ((sb_hit *)(queue->hits->data + hit_offset))->key.evalue *=
            1 + VOLUME_TIE_BREAK * pair->profile.volume->number;
}

static bool get_final_extension(void *source_state, size_t source, sb_extension *extension) {
    entry_queue *queue = source_state;
    domain_pair *pair = &queue->aligner->pairs[source];
    for (;; pair->profile.volume = nullptr) {
        if (!pair->profile.volume && queue->next == queue->end) return false;
        if ((pair->profile.volume || start_traceback_pair(queue, pair)) &&
            queue->stage->resume(&pair->state, extension))
            return true;
        if (pair->state.results.count) write_hit(queue, pair);
    }
}

void sb_domain_aligner_trace_back(sb_domain_aligner *aligner, const sb_query *query,
                                  const sb_preliminary_entry *entries, size_t entry_count,
                                  sb_buffer *hits) {
    entry_queue queue = {aligner,
                         aligner->parameters->model.options.composition ? &sb_redo_alignment_stage
                                                                        : &sb_traceback_stage,
                         query,
                         entries,
                         entries + entry_count,
                         hits};
    sb_extender_extend_all(&aligner->extender, get_final_extension, &queue);
}
