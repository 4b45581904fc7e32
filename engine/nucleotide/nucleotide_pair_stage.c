#include "engine/nucleotide/nucleotide_pair_stage.h"

#include "engine/nucleotide/diagonal_bands.h"

typedef struct {
    sb_nucleotide_extender *extender;
    sb_nucleotide_aligner *aligner;
    sb_hsps hsps;
    sb_buffer band_records;
    char padding[64]; /* prevents false sharing between threads */
} thread_state;

struct sb_nucleotide_pair_stage {
    sb_search_context *context;
    thread_state *thread_states;
};

/* The HSPs of one query-subject pair, or of one diagonal band of a large pair. */
typedef struct {
    const sb_ungapped_hsp *hsps;
    uint32_t hsp_count;
    bool is_band;
} pair_task;

typedef struct {
    sb_sequence_pair pair;
    size_t first_task, task_count;
    sb_hit_key key;
    sb_alignment_set alignments;
} large_pair;

/* The state of one call of sb_nucleotide_pair_stage_score_pairs. */
typedef struct {
    sb_nucleotide_pair_stage *stage;
    sb_parallel_context *parallel;
    const sb_batch *batch;
    sb_preliminary_hit_list *hit_lists;
    SB_ARRAY(pair_task) tasks;
    SB_ARRAY(large_pair) large_pairs; /* those that this rank adds to its hit lists */
    size_t total_large_count;         /* over all ranks of the subgroup */
} preliminary_state;

sb_nucleotide_pair_stage *sb_nucleotide_pair_stage_create(sb_search_context *context) {
    sb_nucleotide_pair_stage *stage = SB_NEW(sb_nucleotide_pair_stage, 1);
    *stage = (sb_nucleotide_pair_stage){
        context, SB_NEW(thread_state, (size_t)context->parallel.thread_count)};
    for (thread_state *thread = stage->thread_states;
         thread < stage->thread_states + context->parallel.thread_count; thread++) {
        thread->extender = sb_nucleotide_extender_create(context->parameters);
        thread->aligner = sb_nucleotide_aligner_create(context->parameters, thread->extender);
    }
    return stage;
}

void sb_nucleotide_pair_stage_destroy(sb_nucleotide_pair_stage *stage) {
    for (thread_state *thread = stage->thread_states;
         thread < stage->thread_states + stage->context->parallel.thread_count; thread++) {
        sb_nucleotide_aligner_destroy(thread->aligner);
        sb_nucleotide_extender_destroy(thread->extender);
        free(thread->hsps.data);
    }
    free(stage->thread_states);
    free(stage);
}

static thread_state *get_thread_state(const sb_nucleotide_pair_stage *stage) {
    return &stage->thread_states[omp_get_thread_num()];
}

sb_nucleotide_extender *
sb_nucleotide_pair_stage_get_extender(const sb_nucleotide_pair_stage *stage) {
    return get_thread_state(stage)->extender;
}

static uint32_t get_oid(const sb_ungapped_hsp *hsp) {
    return hsp->volume->first_oid + hsp->subject_index;
}

enum { BY_BAND, BY_SUBJECT, BY_QUERY, SORT_KEY_COUNT };
constexpr int DIGIT_BITS = 11;
constexpr int RADIX = 1 << DIGIT_BITS;

static uint32_t get_sort_key(const sb_ungapped_hsp *hsp, int sort_key) {
    return sort_key == BY_QUERY     ? hsp->query_index
           : sort_key == BY_SUBJECT ? get_oid(hsp)
                                    : (uint32_t)sb_get_diagonal_band(hsp) + (1U << 31);
}

/* A stable radix sort by `sort_key`. It must be fast: every rank of the subgroup sorts all HSPs, on
 * one thread. */
static void sort_hsps(sb_ungapped_hsps *ungapped_hsps, int sort_key) {
    uint32_t min_key = UINT32_MAX, max_key = 0;
    for (size_t i = 0; i < ungapped_hsps->count; i++) {
        min_key = SB_MIN(min_key, get_sort_key(&ungapped_hsps->data[i], sort_key));
        max_key = SB_MAX(max_key, get_sort_key(&ungapped_hsps->data[i], sort_key));
    }
    for (int shift = 0; min_key < max_key && (uint64_t)(max_key - min_key) >> shift;
         shift += DIGIT_BITS) {
        size_t bucket_ends[RADIX] = {};
        for (size_t i = 0; i < ungapped_hsps->count; i++)
            bucket_ends[((get_sort_key(&ungapped_hsps->data[i], sort_key) - min_key) >> shift) %
                        RADIX]++;
        for (size_t digit = 1; digit < RADIX; digit++) bucket_ends[digit] += bucket_ends[digit - 1];
        sb_ungapped_hsp *sorted = SB_NEW(sb_ungapped_hsp, ungapped_hsps->count);
        for (size_t i = ungapped_hsps->count; i-- > 0;)
            sorted[--bucket_ends[((get_sort_key(&ungapped_hsps->data[i], sort_key) - min_key) >>
                                  shift) %
                                 RADIX]] = ungapped_hsps->data[i];
        free(ungapped_hsps->data);
        ungapped_hsps->data = sorted;
    }
}

static sb_sequence_pair make_pair(const preliminary_state *state, const sb_ungapped_hsp *hsp) {
    return sb_make_sequence_pair(&state->batch->queries[hsp->query_index], hsp->volume,
                                 hsp->subject_index);
}

static sb_preliminary_hit_list *get_hit_list(const preliminary_state *state,
                                             const sb_sequence_pair *pair) {
    return &state->hit_lists[pair->query - state->batch->queries];
}

static void add_tasks(preliminary_state *state, const sb_ungapped_hsp *hsps, size_t hsp_count) {
    const sb_sequence_pair pair = make_pair(state, hsps);
    const size_t first_task = state->tasks.count;
    if (!sb_are_diagonal_bands_applicable(&state->stage->context->parameters->model, &pair,
                                          hsp_count)) {
        SB_PUSH(state->tasks, (pair_task){hsps, (uint32_t)hsp_count, false});
        state->stage->context->counts.scored_pairs +=
            sb_subgroup_owns_task(&state->parallel->subgroup, first_task);
        return;
    }
    for (size_t i = 0; i < hsp_count; i++) {
        if (!i || sb_get_diagonal_band(&hsps[i]) != sb_get_diagonal_band(&hsps[i - 1]))
            SB_PUSH(state->tasks, (pair_task){hsps + i, 0, true});
        state->tasks.data[state->tasks.count - 1].hsp_count++;
    }
    /* Round-robin from the subgroup's last rank, because that rank formats the report of a
     * single-query batch. */
    if (!sb_subgroup_owns_task(&state->parallel->subgroup,
                               state->parallel->subgroup.peer_count + state->total_large_count++))
        return;
    SB_PUSH(state->large_pairs,
            (large_pair){pair, first_task, .task_count = state->tasks.count - first_task});
    state->stage->context->counts.scored_pairs++;
}

static void run_task(const preliminary_state *state, size_t task_index) {
    const pair_task *task = &state->tasks.data[task_index];
    const sb_sequence_pair pair = make_pair(state, task->hsps);
    thread_state *thread = get_thread_state(state->stage);
    sb_hsps *hsps = &thread->hsps;
    hsps->count = 0;
    for (size_t i = 0; i < task->hsp_count; i++)
        SB_PUSH(*hsps, sb_convert_ungapped_hsp(&task->hsps[i]));
    if (task->is_band) {
        sb_diagonal_band_align(thread->aligner, &pair, sb_get_diagonal_band(task->hsps), hsps,
                               task_index, &thread->band_records);
        return;
    }
    sb_nucleotide_run_preliminary_stage(thread->aligner, &pair, hsps);
    if (!hsps->count) return;
    const sb_hit_key key = sb_compute_hit_key(hsps->data, hsps->count, get_oid(task->hsps));
    sb_preliminary_hit_list_add(
        get_hit_list(state, &pair),
        (sb_preliminary_entry){key, pair.subject.volume, {hsps->data}, hsps->count});
}

/* Collective. Returns the concatenated band records of every thread and rank. */
static sb_buffer allgather_band_records(const preliminary_state *state) {
    size_t size = 0;
    for (int i = 0; i < state->parallel->thread_count; i++)
        size += state->stage->thread_states[i].band_records.count;
    sb_buffer records = {};
    SB_RESERVE(records, size);
    for (thread_state *thread = state->stage->thread_states;
         thread < state->stage->thread_states + state->parallel->thread_count; thread++) {
        sb_put_bytes(&records, thread->band_records.data, thread->band_records.count);
        free(thread->band_records.data);
        thread->band_records = (sb_buffer){};
    }
    SB_SUBGROUP_ALLGATHER(&state->parallel->subgroup, records);
    return records;
}

static void merge_bands(const preliminary_state *state) {
    const sb_buffer records = allgather_band_records(state);
    const sb_diagonal_band_record **task_records =
        SB_NEW(const sb_diagonal_band_record *, state->tasks.count);
    for (size_t offset = 0; offset < records.count;) {
        const sb_diagonal_band_record *record =
            (const sb_diagonal_band_record *)(records.data + offset);
        task_records[record->task_index] = record;
        offset += record->size;
    }
#pragma omp parallel for schedule(dynamic) num_threads(state->parallel->thread_count)
    for (size_t i = 0; i < state->large_pairs.count; i++) {
        large_pair *large = &state->large_pairs.data[i];
        large->key = sb_diagonal_bands_merge(get_thread_state(state->stage)->aligner,
                                             task_records + large->first_task, large->task_count,
                                             &large->alignments);
    }
    free(task_records);
    free(records.data);
}

static void add_large_pair_hits(const preliminary_state *state) {
#pragma omp parallel for schedule(dynamic) num_threads(state->parallel->thread_count)
    for (size_t i = 0; i < state->large_pairs.count; i++) {
        large_pair *large = &state->large_pairs.data[i];
        sb_buffer hit = {};
        sb_nucleotide_write_hit(get_thread_state(state->stage)->aligner, &large->pair,
                                &large->alignments, &hit);
        free(large->alignments.hsps.data);
        free(large->alignments.scripts.data);
        sb_preliminary_hit_list_add(get_hit_list(state, &large->pair),
                                    (sb_preliminary_entry){large->key, large->pair.subject.volume,
                                                           .hit = (sb_hit *)hit.data});
    }
}

void sb_nucleotide_pair_stage_score_pairs(sb_nucleotide_pair_stage *stage, const sb_batch *batch,
                                          sb_ungapped_hsps ungapped_hsps,
                                          sb_preliminary_hit_list *hit_lists) {
    sb_parallel_context *parallel_context = &stage->context->parallel;
    preliminary_state state = {stage, parallel_context, batch, .hit_lists = hit_lists};
    for (int sort_key = 0; sort_key < SORT_KEY_COUNT; sort_key++)
        sort_hsps(&ungapped_hsps, sort_key);
    for (size_t first = 0, end = 1; first < ungapped_hsps.count; first = end++) {
        const sb_ungapped_hsp *hsp = &ungapped_hsps.data[first];
        while (end < ungapped_hsps.count &&
               ungapped_hsps.data[end].query_index == hsp->query_index &&
               get_oid(&ungapped_hsps.data[end]) == get_oid(hsp))
            end++;
        add_tasks(&state, hsp, end - first);
    }
#pragma omp parallel for schedule(dynamic) num_threads(parallel_context->thread_count)
    for (size_t i = 0; i < state.tasks.count; i++)
        if (sb_subgroup_owns_task(&parallel_context->subgroup, i) &&
            sb_parallel_should_continue(parallel_context, i, state.tasks.count))
            run_task(&state, i);
    free(ungapped_hsps.data);
    if (state.total_large_count) {
        merge_bands(&state);
        add_large_pair_hits(&state);
    }
    free(state.tasks.data);
    free(state.large_pairs.data);
}

void sb_nucleotide_pair_stage_trace_pair(sb_nucleotide_pair_stage *stage, const sb_query *query,
                                         const sb_preliminary_entry *entry, sb_buffer *hits) {
    sb_nucleotide_aligner *aligner = get_thread_state(stage)->aligner;
    const sb_sequence_pair pair =
        sb_make_sequence_pair(query, entry->volume, sb_get_entry_subject_index(entry));
    sb_nucleotide_write_hit(
        aligner, &pair,
        sb_nucleotide_run_traceback_stage(aligner, &pair, entry->hsps, entry->hsp_count, false),
        hits);
}
