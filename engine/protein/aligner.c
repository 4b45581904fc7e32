#include "engine/align/sequence_pair.h"
#include "engine/protein/pair_state.h"
#include "engine/protein/seed/thresholds.h"
#include "engine/stats/evalue.h"

/* in pairs; in residues per subject */
constexpr int PREFETCH_DISTANCE = 4;
constexpr int MAX_PREFETCH_LENGTH = 2048;

struct sb_aligner {
    sb_pair_state pair_states[SB_EXTENSION_SOURCE_COUNT];
    sb_profile_scores profile16;
    sb_aligner_context shared;
    sb_extender extender;
    bool word_finder_has_query;
};

sb_aligner *sb_aligner_create(const sb_search_parameters *parameters) {
    const sb_scoring_model *model = &parameters->model;
    sb_aligner *aligner = sb_pages_alloc(sizeof *aligner);
    sb_aligner_context *shared = &aligner->shared;
    shared->parameters = parameters;
    shared->model = model;
    shared->word_finder = sb_word_finder_create(parameters);
    if (model->options.composition) shared->masker = sb_masker_create();
    if (!model->options.composition && !model->options.ungapped &&
        model->options.program->subject == SB_SEQUENCE_TRANSLATED)
        shared->fence = sb_fence_create(model);
    for (size_t i = 0; i < SB_EXTENSION_SOURCE_COUNT; i++) aligner->pair_states[i].shared = shared;
    sb_extender_init(&aligner->extender, model->isa);
    return aligner;
}

void sb_aligner_destroy(sb_aligner *aligner) {
    if (!aligner) return;
    for (size_t i = 0; i < SB_EXTENSION_SOURCE_COUNT; i++)
        sb_pair_state_release(&aligner->pair_states[i]);
    sb_extender_release(&aligner->extender);
    sb_word_finder_destroy(aligner->shared.word_finder);
    sb_masker_destroy(aligner->shared.masker);
    sb_fence_destroy(aligner->shared.fence);
    free(aligner->profile16.data);
    sb_pages_free(aligner, sizeof *aligner);
}

void sb_aligner_set_query(sb_aligner *aligner, const sb_query *query) {
    aligner->shared.query = query;
    aligner->word_finder_has_query = false;
    aligner->shared.has_complete_anchors =
        aligner->shared.model->options.ungapped &&
        sb_select_seeding_kind(aligner->shared.parameters, query) == SB_SEEDING_BLAST_WORDS;
    const sb_scoring_model *model = aligner->shared.model;
    sb_aligner_context *shared = &aligner->shared;
    shared->final = sb_make_xdrop_scoring(model, model->xdrop_final);
    if (query->contexts->profile)
        sb_use_profile_scoring(&shared->final, query->contexts, &aligner->profile16);
    shared->preliminary = shared->final;
    shared->preliminary.xdrop = sb_make_xdrop_scoring(model, model->xdrop_preliminary).xdrop;
}

/* The pairs of one call, as they pass through a stage. */
typedef struct {
    sb_aligner *aligner;
    const sb_aligner_stage *stage;
    const sb_aligner_pair *next, *end;
    const sb_aligner_pair *prefetch_next; /* first pair whose residues have not been prefetched */
    size_t duplicate_counts[SB_EXTENSION_SOURCE_COUNT]; /* number of identical subjects for each
                                                           pair state */
    sb_buffer *hits; /* traceback output; nullptr in the preliminary stage */
    sb_preliminary_callback *report_scores;
    void *callback_state;
} pair_queue;

static void report_preliminary_scores(const pair_queue *queue, sb_pair_state *state,
                                      size_t duplicate_count) {
    for (const sb_aligner_pair *pair = state->pair; pair < state->pair + duplicate_count; pair++)
        queue->report_scores(
            queue->callback_state, pair,
            sb_compute_hit_key(state->results.data, state->results.count,
                               pair->subject.volume->first_oid + pair->subject.index),
            state->results);
}

/* Returns the subject length for final E-values, in database letters (bases for DNA). */
static uint32_t compute_evalue_subject_length(sb_pair_state *state) {
    const sb_aligner_context *shared = state->shared;
    if (!shared->fence) return state->subject.length;
    return 3 * sb_fence_compute_length(shared->fence, shared->query->contexts, &state->subject,
                                       &state->traced);
}

static void write_records(const pair_queue *queue, sb_pair_state *state, size_t duplicate_count) {
    const sb_scoring_model *model = state->shared->model;
    const int32_t scale = model->options.composition ? SB_COMPOSITION_SCALE_FACTOR : 1;
    sb_hsps *results = &state->results;
    sb_apply_evalue_cutoff(model, state->shared->query,
                           sb_get_final_subject_length(model, compute_evalue_subject_length(state)),
                           scale, model->options.evalue, results);
    for (const sb_aligner_pair *input = state->pair; input < state->pair + duplicate_count;
         input++) {
        const sb_sequence_pair pair = sb_make_sequence_pair(
            state->shared->query, input->subject.volume, input->subject.index);
        sb_sequence_pair_write_hit(&pair, state->shared->parameters, &state->subject, results,
                                   &state->edit_scripts, queue->hits);
    }
}

/* Returns whether `other` has the same protein sequence as the current subject. Databases often
 * store identical proteins consecutively, and the result depends only on the subject's residues, so
 * it is computed once for all of them. */
static bool is_duplicate_subject(const sb_pair_state *state, const sb_aligner_pair *other) {
    const sb_aligner_pair *pair = state->pair;
    const uint32_t length = state->subject.length;
    return pair->subject.volume->protein && pair->count == other->count &&
           !sb_subject_has_masks(&state->subject) &&
           !sb_volume_get_masks(other->subject.volume, other->subject.index).count &&
           length == sb_volume_get_sequence_length(other->subject.volume, other->subject.index) &&
           !memcmp(sb_volume_get_sequence_data(pair->subject.volume, pair->subject.index),
                   sb_volume_get_sequence_data(other->subject.volume, other->subject.index),
                   length);
}

/* Subjects are scattered in memory, so both their offsets and their residues miss the cache.
 * Offsets are prefetched PREFETCH_DISTANCE pairs before the residues. */
static void prefetch_subjects(pair_queue *queue) {
    for (; queue->prefetch_next < queue->end &&
           queue->prefetch_next - queue->next < PREFETCH_DISTANCE;
         queue->prefetch_next++) {
        const sb_aligner_pair *upcoming = queue->prefetch_next,
                              *lookahead =
                                  upcoming + SB_MIN(PREFETCH_DISTANCE, queue->end - upcoming - 1);
        __builtin_prefetch(lookahead->subject.volume->sequence_offsets +
                           4 * (size_t)lookahead->subject.index);
        if (!upcoming->subject.volume->protein) continue;
        const uint8_t *residues =
            sb_volume_get_sequence_data(upcoming->subject.volume, upcoming->subject.index);
        const size_t length =
            SB_MIN(sb_volume_get_sequence_length(upcoming->subject.volume, upcoming->subject.index),
                   MAX_PREFETCH_LENGTH);
        for (size_t offset = 0; offset < length; offset += 64)
            __builtin_prefetch(residues + offset);
        __builtin_prefetch(residues + length);
    }
}

/* Dequeues a pair, with its duplicates, into the pair state of `source` and begins the stage.
 * Returns false if the anchors already determine its results. */
static bool start_next_pair(pair_queue *queue, size_t source) {
    sb_pair_state *state = &queue->aligner->pair_states[source];
    const sb_aligner_pair *pair = state->pair = queue->next++;
    prefetch_subjects(queue);
    sb_subject_open(&state->subject, pair->subject.volume, pair->subject.index);
    while (queue->next < queue->end && is_duplicate_subject(state, queue->next)) queue->next++;
    queue->duplicate_counts[source] = (size_t)(queue->next - pair);

    sb_pair_reset(state);
    for (size_t i = 0; queue->hits && i < pair->count; i++) SB_PUSH(state->pending, pair->hsps[i]);
    if (!queue->hits && !sb_pair_load_anchors(state)) return false;
    queue->stage->begin(state);
    return true;
}

static bool get_next_extension(void *source_state, size_t source, sb_extension *extension) {
    pair_queue *queue = source_state;
    sb_pair_state *state = &queue->aligner->pair_states[source];
    for (;; state->pair = nullptr) {
        if (!state->pair && queue->next == queue->end) return false;
        if ((state->pair || start_next_pair(queue, source)) &&
            queue->stage->resume(state, extension))
            return true;
        if (state->results.count)
            (queue->hits ? write_records : report_preliminary_scores)(
                queue, state, queue->duplicate_counts[source]);
    }
}

void sb_aligner_run_preliminary_stage(sb_aligner *aligner, const sb_aligner_pair *pairs,
                                      size_t pair_count, sb_preliminary_callback *callback,
                                      void *callback_state) {
    const bool is_long = aligner->shared.query->contexts->is_long;
    if (!aligner->word_finder_has_query)
        sb_word_finder_set_query(aligner->shared.word_finder, aligner->shared.query);
    aligner->word_finder_has_query = true;
    pair_queue queue = {aligner,
                        is_long ? &sb_long_query_stage : &sb_preliminary_stage,
                        pairs,
                        pairs + pair_count,
                        .prefetch_next = pairs,
                        .report_scores = callback,
                        .callback_state = callback_state};
    sb_extender_extend_all(&aligner->extender, get_next_extension, &queue);
}

void sb_aligner_run_traceback_stage(sb_aligner *aligner, const sb_aligner_pair *pairs,
                                    size_t pair_count, sb_buffer *out) {
    const bool adjusts_composition = aligner->shared.model->options.composition;
    pair_queue queue = {aligner,
                        adjusts_composition ? &sb_redo_alignment_stage : &sb_traceback_stage,
                        pairs,
                        pairs + pair_count,
                        .prefetch_next = pairs,
                        .hits = out};
    sb_extender_extend_all(&aligner->extender, get_next_extension, &queue);
}
