/* The search method of -exact. A task computes Smith-Waterman scores for a group of queries against
 * a range of subjects, and then aligns the pairs that have candidate regions. */
#include "engine/align/method_costs.h"
#include "engine/exact/exact_aligner.h"
#include "engine/exact/sw_scanner.h"
#include "engine/hits/hit.h"

#include <math.h>

/* The division of the memory limit. */
constexpr size_t HIT_LIST_EIGHTHS = 2;
constexpr size_t BYTES_PER_QUERY_LETTER = 64;
constexpr size_t BYTES_PER_RANGE_LETTER = 16; /* each thread holds one subject range */

constexpr int TASK_QUERY_LETTERS = 2048; /* amortizes building the subject block */
constexpr int MAX_TASK_QUERIES = 16;     /* bounds the candidate regions of a task */
/* Letters in a subject range. In shorter ranges, the SIMD lanes spend a larger fraction of
 * their time scanning past the ends of their chunks. */
constexpr int MAX_RANGE_LETTERS = 1 << 22;
constexpr int MIN_RANGE_LETTERS = 1 << 14;
constexpr int TASKS_PER_THREAD = 4;

typedef struct {
    sb_sw_scanner *scanner; /* both are created on first use */
    sb_exact_aligner *aligner;
} thread_state;

typedef struct {
    sb_exact_scoring scoring;
    sb_search_context *context;
    thread_state *thread_states;
} exact_search;

typedef SB_ARRAY(size_t) query_groups; /* each group's first query, then the query count */

/* A batch has no fixed cost, so batches are small, which produces output earlier. */
static sb_batch_limits get_batch_limits(const sb_search_parameters *parameters,
                                        size_t memory_limit) {
    return (sb_batch_limits){.max_letters = SB_MIN(memory_limit / BYTES_PER_QUERY_LETTER,
                                                   32 * (size_t)TASK_QUERY_LETTERS),
                             .max_queries = memory_limit / 8 * HIT_LIST_EIGHTHS /
                                                sb_preliminary_hit_list_estimate_size(
                                                    parameters->hits.preliminary_limit) +
                                            1};
}

static sb_search_costs estimate_costs(const sb_search_parameters *parameters, size_t memory_limit) {
    (void)parameters, (void)memory_limit;
    sb_search_costs costs = SB_EXACT_COSTS;
    costs.per_query_letter = costs.per_cell * MAX_RANGE_LETTERS / 8;
    costs.max_block_letters = INFINITY;
    return costs;
}

static void *create_search(sb_search_context *context) {
    exact_search *search = SB_NEW(exact_search, 1);
    sb_exact_scoring_init(&search->scoring, context->parameters);
    search->context = context;
    search->thread_states = SB_NEW(thread_state, (size_t)context->parallel.thread_count);
    return search;
}

static void destroy_search(void *state) {
    exact_search *search = state;
    for (int i = 0; i < search->context->parallel.thread_count; i++) {
        sb_sw_scanner_destroy(search->thread_states[i].scanner);
        sb_exact_aligner_destroy(search->thread_states[i].aligner);
    }
    free(search->thread_states);
    free(search);
}

static thread_state *get_thread_state(const exact_search *search) {
    thread_state *thread = &search->thread_states[omp_get_thread_num()];
    if (!thread->scanner)
        *thread = (thread_state){sb_sw_scanner_create(&search->scoring),
                                 sb_exact_aligner_create(&search->scoring)};
    return thread;
}

static query_groups group_queries(const sb_batch *batch) {
    query_groups groups = {};
    for (size_t query_index = 0, letter_count = TASK_QUERY_LETTERS; query_index < batch->count;
         query_index++) {
        if (letter_count >= TASK_QUERY_LETTERS ||
            query_index - groups.data[groups.count - 1] == MAX_TASK_QUERIES) {
            SB_PUSH(groups, query_index);
            letter_count = 0;
        }
        for (uint32_t context_index = 0; context_index < batch->queries[query_index].context_count;
             context_index++)
            letter_count += batch->queries[query_index].contexts[context_index].length;
    }
    SB_PUSH(groups, batch->count);
    return groups;
}

/* Returns the letters per subject range: the ranges are equal, as long as memory allows, and
 * numerous enough to occupy all threads. */
static size_t compute_range_letters(const sb_search_context *context, size_t group_count) {
    const size_t thread_count = (size_t)context->parallel.thread_count;
    sb_subject_range_list full_range =
        sb_sw_partition_subjects(&context->parameters->model, context->fragment, SIZE_MAX);
    const size_t total_letters = full_range.count ? full_range.data->cost : 0;
    free(full_range.data);
    const size_t max_letters = SB_MIN(
        context->memory_limit / BYTES_PER_RANGE_LETTER / thread_count + 1, MAX_RANGE_LETTERS);
    const size_t range_count =
        SB_MAX(total_letters / max_letters, TASKS_PER_THREAD * (thread_count - 1) / group_count) +
        1;
    return SB_MAX(total_letters / range_count + 1, MIN_RANGE_LETTERS);
}

/* Returns the number of pairs that had candidate regions. */
static uint64_t run_task(const exact_search *search, const sb_sw_scan_task *task,
                         sb_preliminary_hit_list *hit_lists) {
    const thread_state *thread = get_thread_state(search);
    const sb_candidate_regions *regions = sb_sw_scanner_run(thread->scanner, task);
    uint64_t pair_count = 0;
    for (size_t first = 0, end;
         first < regions->count &&
         sb_parallel_should_continue(task->parallel_context, task->task_index, task->task_count);
         first = end, pair_count++) {
        const sb_candidate_region region = regions->data[first];
        for (end = first;
             end < regions->count && sb_regions_have_same_pair(&region, &regions->data[end]);)
            end++;
        const sb_hsps *hsps =
            sb_exact_run_preliminary_stage(thread->aligner, regions->data + first, end - first);
        if (!hsps->count) continue;
        const sb_volume *volume = region.subject.volume;
        const sb_hit_key key =
            sb_compute_hit_key(hsps->data, hsps->count, volume->first_oid + region.subject.index);
        sb_preliminary_hit_list_add(&hit_lists[region.query - task->queries],
                                    (sb_preliminary_entry){key, volume, {hsps->data}, hsps->count});
    }
    return pair_count;
}

static void run_preliminary_stage(void *state, const sb_batch *batch,
                                  sb_preliminary_hit_list *hit_lists) {
    exact_search *search = state;
    sb_search_context *context = search->context;
    if (!batch->count) return;
    const query_groups groups = group_queries(batch);
    const size_t range_letters = compute_range_letters(context, groups.count - 1);
    const sb_subject_range_list ranges =
        sb_sw_partition_subjects(&context->parameters->model, context->fragment, range_letters);
    const size_t task_count = (groups.count - 1) * ranges.count;
    uint64_t pair_count = 0;
    sb_parallel_begin_phase(&context->parallel, 1);
#pragma omp parallel for schedule(dynamic) reduction(+ : pair_count)                               \
    num_threads(context->parallel.thread_count)
    for (size_t i = 0; i < task_count; i++) {
        const size_t *group = &groups.data[i / ranges.count];
        const sb_sw_scan_task task = {.queries = batch->queries + group[0],
                                      .query_count = group[1] - group[0],
                                      .subjects = ranges.data[i % ranges.count],
                                      .block_length = range_letters,
                                      .parallel_context = &context->parallel,
                                      .task_index = i,
                                      .task_count = task_count};
        pair_count += run_task(search, &task, hit_lists + group[0]);
    }
    context->counts.scored_pairs += pair_count;
    free(ranges.data);
    free(groups.data);
}

static void run_traceback_stage(void *state, const sb_query *query,
                                const sb_preliminary_entry *entries, size_t entry_count,
                                sb_buffer *hits) {
    sb_exact_aligner *aligner = get_thread_state(state)->aligner;
    for (const sb_preliminary_entry *entry = entries; entry < entries + entry_count; entry++)
        sb_exact_run_traceback_stage(
            aligner, query, (sb_subject_ref){entry->volume, sb_get_entry_subject_index(entry)},
            entry->hsps, entry->hsp_count, hits);
}

const sb_search_method sb_exact_method = {get_batch_limits,
                                          estimate_costs,
                                          create_search,
                                          destroy_search,
                                          run_preliminary_stage,
                                          run_traceback_stage,
                                          .list_memory_eighths = HIT_LIST_EIGHTHS};
