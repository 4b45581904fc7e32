/* The search method of every program that aligns amino acids. The seed filters select query-subject
 * pairs, and the aligner runs BLAST's word finder and extensions on them. */
#include "engine/align/method_costs.h"
#include "engine/protein/cutoff_model.h"
#include "engine/protein/probe/probe.h"
#include "engine/protein/score_bounds.h"
#include "engine/protein/seed/exhaustive_scan.h"
#include "engine/protein/seed/memory_fractions.h"
#include "engine/protein/seed/seeder.h"

constexpr size_t CANDIDATES_PER_TASK = 192;
/* After a probe: the estimates, entries and hits of a query, in the size of one entry. */
constexpr size_t ENTRIES_PER_REPORTED_SUBJECT = 10;
constexpr size_t ENTRIES_PER_SUBJECT_OF_FULL_LIST = 5; /* if the probe completes full lists */
constexpr size_t PROBE_BYTES_PER_BASE = 88;            /* the six frames and the word table */

/* Aligned to prevent false sharing between threads. */
typedef struct {
    alignas(64) sb_aligner *aligner; /* created on first use */
    const sb_query *query;
    SB_ARRAY(sb_aligner_pair) pairs; /* pending; `anchors` has their anchors, concatenated */
    SB_ARRAY(sb_anchor) anchors;
} thread_state;

typedef struct {
    sb_seed_plan plan, blast_word_plan;
    sb_search_context *context;
    thread_state *thread_states;
    const sb_batch *batch;
    sb_preliminary_hit_list *hit_lists;
    uint32_t *omitted_counts; /* see sb_probe_table_init */
} protein_search;

static size_t get_seeder_memory(size_t memory_limit) {
    return memory_limit / 8 * (8 - HIT_LIST_EIGHTHS);
}

/* Returns the maximum query letters in a batch with -ungapped and translated subjects. Random
 * candidates occur all along a chromosome, and are stored until its end. */
static size_t get_ungapped_batch_letters(const sb_scoring_model *model, size_t memory_limit) {
    const double bytes_per_cell = 1.4e-5, chromosome_length = 1e8;
    double subject_length = SB_MIN((double)model->totals.letter_count + 1, chromosome_length);
    return (size_t)((double)memory_limit / 8 * UNGAPPED_CANDIDATE_EIGHTHS /
                    (bytes_per_cell * subject_length)) +
           1;
}

static sb_batch_limits get_batch_limits(const sb_search_parameters *parameters,
                                        size_t memory_limit) {
    const sb_scoring_model *model = &parameters->model;
    size_t position_count = sb_seeder_get_pass_length(parameters, get_seeder_memory(memory_limit));
    bool is_translated = model->options.program->query == SB_SEQUENCE_TRANSLATED;
    /* Part of the positions is reserved for the padding between contexts. */
    size_t max_letters = is_translated ? position_count * 3 / 8 : position_count * 7 / 8;
    if (model->options.ungapped && model->options.program->subject == SB_SEQUENCE_TRANSLATED)
        max_letters = SB_MIN(max_letters, get_ungapped_batch_letters(model, memory_limit));
    /* Hit lists are assumed to be half full on average. A probe keeps them short, and leaves about
     * half of the queries for the main pass. */
    size_t entry_count = parameters->hits.preliminary_limit / 2 + 1;
    if (parameters->probe.is_enabled) {
        entry_count = SB_MIN(entry_count, parameters->probe.limits.leading_count *
                                              (parameters->probe.completes_full_lists
                                                   ? ENTRIES_PER_SUBJECT_OF_FULL_LIST
                                                   : ENTRIES_PER_REPORTED_SUBJECT));
        max_letters += max_letters / 2;
        if (is_translated && model->options.evalue <= SB_MAX_SPARSE_EVALUE)
            max_letters = get_seeder_memory(memory_limit) / PROBE_BYTES_PER_BASE;
    }
    return (sb_batch_limits){.max_letters = max_letters,
                             .max_queries = (memory_limit - get_seeder_memory(memory_limit)) /
                                                sb_preliminary_hit_list_estimate_size(entry_count) +
                                            1};
}

static sb_search_costs estimate_costs(const sb_search_parameters *parameters, size_t memory_limit) {
    const sb_scoring_model *model = &parameters->model;
    sb_search_costs costs = SB_PROTEIN_COSTS;
    if (model->options.program->query == SB_SEQUENCE_TRANSLATED)
        costs.per_cell *= SB_TRANSLATED_QUERY_COST_FACTOR;
    if (model->options.program->subject == SB_SEQUENCE_TRANSLATED) {
        costs.per_cell *= SB_TRANSLATED_SUBJECT_COST_FACTOR;
        costs.per_subject_letter *= SB_TRANSLATED_SUBJECT_COST_FACTOR;
    }
    costs.max_block_letters =
        sb_seeder_estimate_max_block_letters(model, get_seeder_memory(memory_limit));
    return costs;
}

static void *create_search(sb_search_context *context) {
    protein_search *search = sb_pages_alloc(sizeof *search);
    sb_seed_plan_init(&search->plan, context->parameters, SB_SEEDING_SPACED);
    sb_seed_plan_init(&search->blast_word_plan, context->parameters, SB_SEEDING_BLAST_WORDS);
    search->context = context;
    search->thread_states =
        sb_pages_alloc((size_t)context->parallel.thread_count * sizeof(thread_state));
    return search;
}

static void destroy_search(void *state) {
    protein_search *search = state;
    for (int i = 0; i < search->context->parallel.thread_count; i++) {
        sb_aligner_destroy(search->thread_states[i].aligner);
        free(search->thread_states[i].pairs.data);
        free(search->thread_states[i].anchors.data);
    }
    sb_pages_free(search->thread_states,
                  (size_t)search->context->parallel.thread_count * sizeof(thread_state));
    free(search->omitted_counts);
    sb_pages_free(search, sizeof *search);
}

static thread_state *prepare_thread_state(protein_search *search, const sb_query *query) {
    thread_state *thread = &search->thread_states[omp_get_thread_num()];
    if (!thread->aligner) thread->aligner = sb_aligner_create(search->context->parameters);
    if (thread->query != query) sb_aligner_set_query(thread->aligner, query);
    thread->query = query;
    return thread;
}

static void add_to_hit_list(void *hit_list, const sb_aligner_pair *pair, sb_hit_key key,
                            sb_hsps hsps) {
    sb_preliminary_hit_list_add(
        hit_list, (sb_preliminary_entry){key, pair->subject.volume, {hsps.data}, hsps.count});
}

static void score_pending_pairs(protein_search *search, size_t query_index,
                                sb_preliminary_hit_list *hit_list) {
    if (!search->thread_states[omp_get_thread_num()].pairs.count) return;
    thread_state *thread = prepare_thread_state(search, &search->batch->queries[query_index]);
    for (size_t i = 0, anchor_offset = 0; i < thread->pairs.count;
         anchor_offset += thread->pairs.data[i++].count)
        if (thread->pairs.data[i].count)
            thread->pairs.data[i].anchors = thread->anchors.data + anchor_offset;
    sb_aligner_run_preliminary_stage(thread->aligner, thread->pairs.data, thread->pairs.count,
                                     add_to_hit_list, hit_list);
#pragma omp atomic
    search->context->counts.scored_pairs += thread->pairs.count;
    thread->pairs.count = thread->anchors.count = 0;
}

static void add_pair(protein_search *search, const sb_candidate *candidates, size_t count) {
    thread_state *thread = &search->thread_states[omp_get_thread_num()];
    const sb_volume *volume = &search->context->fragment->data[candidates->volume];
    sb_preliminary_hit_list *hit_list = &search->hit_lists[candidates->query];
    if (sb_preliminary_hit_list_was_probed(hit_list, volume->first_oid + candidates->index) ||
        !sb_can_enter_hit_list(search->context, &search->batch->queries[candidates->query],
                               hit_list, candidates))
        return;
    if (!candidates->anchor.filter_score) count = 0;
    for (size_t i = 0; i < count; i++) SB_PUSH(thread->anchors, candidates[i].anchor);
    SB_PUSH(thread->pairs, (sb_aligner_pair){{volume, candidates->index}, .count = count});
}

/* Returns the first index >= `index` at which a pair's candidates start, or `count`. */
static size_t find_pair_start(const sb_candidate *candidates, size_t count, size_t index) {
    while (index > 0 && index < count &&
           sb_is_same_pair(&candidates[index - 1], &candidates[index]))
        index++;
    return SB_MIN(index, count);
}

static void score_candidates(void *state, sb_candidate *candidates, size_t count) {
    protein_search *search = state;
    for (size_t start = 0, end; start < count; start = end) {
        end = find_pair_start(candidates, count, start + 1);
        add_pair(search, &candidates[start], end - start);
        if (end == count || candidates[end].query != candidates[start].query)
            score_pending_pairs(search, candidates[start].query,
                                &search->hit_lists[candidates[start].query]);
    }
}

static void score_candidates_parallel(void *state, sb_candidate *candidates, size_t count) {
    protein_search *search = state;
    sb_parallel_context *parallel_context = &search->context->parallel;
    sb_bound_candidate_scores(search->context, search->batch, search->hit_lists, candidates, count);
    size_t task_size =
        SB_MIN(count / (16 * (size_t)parallel_context->thread_count) + 1, CANDIDATES_PER_TASK);
#pragma omp parallel for schedule(dynamic) num_threads(parallel_context->thread_count)
    for (size_t task_start = 0; task_start < count; task_start += task_size) {
        if (!sb_parallel_should_continue(parallel_context, task_start, count)) continue;
        /* Only the task in which a pair starts scans to the pair's end; otherwise a pair with many
         * candidates would take quadratic time. */
        const size_t task_end = SB_MIN(task_start + task_size, count),
                     start = find_pair_start(candidates, task_end, task_start);
        if (start < task_end)
            score_candidates(search, candidates + start,
                             find_pair_start(candidates, count, task_end) - start);
    }
}

/* Returns the seeder's memory after subtracting that of the translated queries in `batch`. A batch
 * of proteins takes a negligible amount. */
static size_t get_batch_seeder_memory(size_t memory_limit, const sb_batch *batch) {
    constexpr size_t BYTES_PER_BASE = 15;     /* the input, its six frames, and the query block */
    constexpr size_t BYTES_PER_CONTEXT = 500; /* its statistics, thresholds and padding */
    size_t query_bytes = 0;
    for (const sb_query *query = batch->queries; query < batch->queries + batch->count; query++)
        if (query->context_count > 1)
            query_bytes +=
                BYTES_PER_BASE * query->sequence.length + BYTES_PER_CONTEXT * query->context_count;
    return get_seeder_memory(memory_limit -
                             SB_MIN(query_bytes, memory_limit / 8 * MAX_QUERY_EIGHTHS));
}

static void set_batch(protein_search *search, const sb_batch *batch) {
    search->batch = batch;
    for (int i = 0; i < search->context->parallel.thread_count; i++)
        search->thread_states[i].query = nullptr;
}

static void run_preliminary_stage(void *state, const sb_batch *batch,
                                  sb_preliminary_hit_list *hit_lists) {
    protein_search *search = state;
    sb_search_context *context = search->context;
    set_batch(search, batch);
    search->hit_lists = hit_lists;

    sb_exhaustive_scan exhaustive_scan = {context->parameters, context->fragment, score_candidates,
                                          search};
    sb_exhaustive_scan_run(&exhaustive_scan, batch, &context->parallel);
    sb_seeder seeder = {&search->plan,
                        context->fragment,
                        get_batch_seeder_memory(context->memory_limit, batch),
                        score_candidates_parallel,
                        search,
                        context->min_scores};
    sb_seeder_run(&seeder, batch, &context->parallel);
    if (context->parameters->model.options.program->subject != SB_SEQUENCE_TRANSLATED) return;
    seeder.plan = &search->blast_word_plan;
    sb_seeder_run(&seeder, batch, &context->parallel);
}

static void run_traceback_stage(void *state, const sb_query *query,
                                const sb_preliminary_entry *entries, size_t entry_count,
                                sb_buffer *hits) {
    thread_state *thread = prepare_thread_state(state, query);
    sb_aligner_pair *pairs = SB_RESERVE(thread->pairs, entry_count);
    for (size_t i = 0; i < entry_count; i++)
        pairs[i] = (sb_aligner_pair){{entries[i].volume, sb_get_entry_subject_index(&entries[i])},
                                     .count = entries[i].hsp_count,
                                     .hsps = entries[i].hsps};
    sb_aligner_run_traceback_stage(thread->aligner, pairs, entry_count, hits);
}

static void run_probe(void *state, const sb_batch *batch, sb_estimate_list *lists) {
    protein_search *search = state;
    sb_parallel_context *parallel_context = &search->context->parallel;
    set_batch(search, batch);
    free(search->omitted_counts);
    search->omitted_counts = SB_NEW(uint32_t, batch->count);
    sb_probe_table table;
    sb_probe_table_init(&table, &search->plan, batch, parallel_context->thread_count,
                        search->omitted_counts);
    sb_probe_fragment(&table, &search->plan, search->context->fragment, parallel_context, lists,
                      batch->count);
    sb_probe_table_release(&table);
}

static void score_subjects(void *state, size_t query_index, const sb_estimate *subjects,
                           size_t count, sb_preliminary_hit_list *hit_list) {
    protein_search *search = state;
    thread_state *thread = &search->thread_states[omp_get_thread_num()];
    for (size_t i = 0; i < count; i++)
        SB_PUSH(thread->pairs,
                (sb_aligner_pair){sb_find_subject(search->context->fragment, subjects[i].oid),
                                  .count = 0});
    score_pending_pairs(search, query_index, hit_list);
}

static bool predict_min_estimate(void *state, size_t query_index, int32_t score,
                                 uint32_t *estimate) {
    const protein_search *search = state;
    const sb_query *query = &search->batch->queries[query_index];
    if (!sb_is_probed_query(search->plan.parameters, query)) return false;
    *estimate = sb_predict_min_estimate(search->plan.model, query,
                                        search->omitted_counts[query_index], score);
    return true;
}

static sb_hit_key predict_best_key(void *state, const sb_query *query,
                                   const sb_preliminary_entry *entry) {
    if (query->contexts->is_long) return (sb_hit_key){0, INT32_MAX, entry->key.oid};
    return sb_predict_best_key(
        ((const protein_search *)state)->plan.model, query, entry->key, entry->hsps,
        entry->hsp_count,
        sb_volume_get_sequence_length(entry->volume, sb_get_entry_subject_index(entry)));
}

static const sb_cutoff_method cutoff_method = {run_probe, score_subjects, predict_min_estimate,
                                               predict_best_key};

const sb_search_method sb_protein_method = {get_batch_limits,
                                            estimate_costs,
                                            create_search,
                                            destroy_search,
                                            run_preliminary_stage,
                                            run_traceback_stage,
                                            .list_memory_eighths = HIT_LIST_EIGHTHS,
                                            &cutoff_method};
