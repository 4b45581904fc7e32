/* The search method of blastn. In each round, threads scan ranges of the fragment for ungapped
 * HSPs, which are then grouped by query-subject pair and scored. A round ends at a subject boundary
 * once its HSPs reach their memory budget. The ranks of a subgroup partition the scan, and then the
 * pairs. */
#include "engine/align/method_costs.h"
#include "engine/base/spillable.h"
#include "engine/nucleotide/nucleotide_pair_stage.h"
#include "engine/nucleotide/scanner.h"

#include <math.h>

/* Fractions of the memory limit, in eighths. */
constexpr size_t INDEX_EIGHTHS = 2;
constexpr size_t ROUND_HSP_EIGHTHS = 1; /* for each of the two copies that exist during a gather */
constexpr size_t HIT_LIST_EIGHTHS = 3;
constexpr size_t FULL_HIT_LIST_EIGHTHS = 4; /* if every hit list of a batch were full */

constexpr size_t MIN_ROUND_TASKS_PER_THREAD = 16; /* even if every query hits every subject */
constexpr size_t NOMINAL_THREAD_COUNT = 64; /* so that a subgroup's ranks build the same tasks */

/* Aligned to prevent false sharing between threads. */
typedef struct {
    alignas(64) sb_scanner *scanner;
    sb_ungapped_hsps hsps;
} thread_state;

typedef struct {
    sb_search_context *context;
    thread_state *thread_states; /* one for each thread */
    sb_nucleotide_pair_stage *pair_stage;
    sb_scan_plan plan;
    SB_ARRAY(sb_scan_task) tasks;
    sb_subgroup strand_subgroup, task_subgroup; /* one has all ranks and the other only this rank */
} nucleotide_search;

static int64_t get_max_index_positions(size_t memory_limit) {
    return (int64_t)SB_MIN(memory_limit / 8 * INDEX_EIGHTHS / SB_KMER_INDEX_ENTRY_SIZE, 1 << 25);
}

static size_t get_max_round_hsps(size_t memory_limit) {
    return memory_limit / 8 * ROUND_HSP_EIGHTHS / sizeof(sb_ungapped_hsp);
}

static sb_batch_limits get_batch_limits(const sb_search_parameters *parameters,
                                        size_t memory_limit) {
    /* Each query base takes two index positions, one per strand; a quarter of the positions is
     * reserved for the padding between strands. */
    return (sb_batch_limits){.max_letters = (size_t)get_max_index_positions(memory_limit) * 3 / 8,
                             .max_queries = memory_limit / 8 * FULL_HIT_LIST_EIGHTHS /
                                                sb_preliminary_hit_list_estimate_size(
                                                    parameters->hits.preliminary_limit) +
                                            1};
}

static sb_search_costs estimate_costs(const sb_search_parameters *parameters, size_t memory_limit) {
    (void)memory_limit;
    sb_search_costs costs = parameters->seeding.word_size >= SB_MIN_LONG_WORD_SIZE
                                ? SB_NUCLEOTIDE_LONG_WORD_COSTS
                                : SB_NUCLEOTIDE_SHORT_WORD_COSTS;
    costs.max_block_letters = INFINITY;
    return costs;
}

static void *create_search(sb_search_context *context) {
    nucleotide_search *search = SB_NEW(nucleotide_search, 1);
    search->context = context;
    search->thread_states =
        sb_pages_alloc((size_t)context->parallel.thread_count * sizeof(thread_state));
    search->pair_stage = sb_nucleotide_pair_stage_create(context);
    return search;
}

static void destroy_search(void *state) {
    nucleotide_search *search = state;
    sb_nucleotide_pair_stage_destroy(search->pair_stage);
    sb_pages_free(search->thread_states,
                  (size_t)search->context->parallel.thread_count * sizeof(thread_state));
    sb_spillable_free(search->tasks.data);
    free(search);
}

static thread_state *get_thread_state(const nucleotide_search *search) {
    thread_state *thread = &search->thread_states[omp_get_thread_num()];
    if (!thread->scanner)
        thread->scanner =
            sb_scanner_create(sb_nucleotide_pair_stage_get_extender(search->pair_stage));
    return thread;
}

/* Divides `volume` into scan tasks. Short subjects are grouped, but few enough per task that their
 * HSPs fit in memory even if every query hits every subject. */
static void add_scan_tasks(nucleotide_search *search, const sb_volume *volume) {
    const sb_parallel_context *parallel = &search->context->parallel;
    const size_t thread_count =
        parallel->subgroup.peer_count ? NOMINAL_THREAD_COUNT : (size_t)parallel->thread_count;
    const size_t max_subject_count = get_max_round_hsps(search->context->memory_limit) /
                                         MIN_ROUND_TASKS_PER_THREAD / thread_count /
                                         search->plan.batch->count +
                                     1;
    for (uint32_t first = 0, end; first < volume->sequence_count; first = end) {
        end = first + 1;
        if (!sb_volume_is_selected(volume, first)) continue;
        while (end < volume->sequence_count && end - first < max_subject_count &&
               sb_volume_is_selected(volume, end) &&
               sb_volume_get_sequence_offset(volume, end + 1) -
                       sb_volume_get_sequence_offset(volume, first) <=
                   SB_SUBJECT_CHUNK_LENGTH / 4)
            end++;
        for (uint32_t chunk_start = 0;
             chunk_start == 0 || chunk_start < sb_volume_get_sequence_length(volume, first);
             chunk_start += SB_SUBJECT_CHUNK_LENGTH)
            SB_SPILLABLE_PUSH(search->tasks,
                              (sb_scan_task){volume, first, end, (int32_t)chunk_start});
    }
}

typedef struct {
    size_t next_task, end_task;
    size_t hsp_budget; /* HSPs that can still be stored before the round ends early */
} scan_round;

static bool claim_task(const nucleotide_search *search, scan_round *round, size_t hsp_count,
                       size_t *task_index) {
    bool is_claimed;
#pragma omp critical(nucleotide_round)
    {
        round->hsp_budget -= SB_MIN(round->hsp_budget, hsp_count);
        if (!round->hsp_budget && round->next_task < round->end_task &&
            !search->tasks.data[round->next_task].chunk_start)
            round->end_task = round->next_task;
        is_claimed = round->next_task < round->end_task;
        *task_index = round->next_task;
        round->next_task += is_claimed;
    }
    return is_claimed;
}

/* Runs the tasks of `round` on all threads. Returns the index of the task at which the round
 * ended. */
static size_t run_scan_tasks(nucleotide_search *search, scan_round round) {
    sb_parallel_context *parallel_context = &search->context->parallel;
#pragma omp parallel num_threads(parallel_context->thread_count)
    for (size_t task_index, hsp_count = 0;
         claim_task(search, &round, hsp_count, &task_index) &&
         sb_parallel_should_continue(parallel_context, task_index, search->tasks.count);) {
        hsp_count = 0;
        sb_spillable_touch(&search->tasks.data[task_index], sizeof(sb_scan_task));
        if (!sb_subgroup_owns_task(&search->task_subgroup, task_index)) continue;
        thread_state *thread = get_thread_state(search);
        const size_t previous_count = thread->hsps.count;
        sb_scanner_find_hsps(thread->scanner, &search->plan, &search->tasks.data[task_index],
                             &thread->hsps);
        hsp_count = thread->hsps.count - previous_count;
    }
    return round.end_task;
}

static int64_t get_strand_range_bound(const nucleotide_search *search, size_t bound) {
    const sb_strands *strands = &search->plan.strands;
    const uint64_t position =
        sb_subgroup_get_block_bound(&search->strand_subgroup, (uint64_t)strands->length, bound);
    return sb_strands_find_chunk_start(strands, (int64_t)position);
}

/* Scans from `first_task`, and returns the round's end task, the minimum over the subgroup. A batch
 * too long for one index is indexed in parts; each part scans the round's tasks, and the first part
 * determines where the round ends. */
static size_t run_scan_round(nucleotide_search *search, size_t first_task) {
    sb_scan_plan *plan = &search->plan;
    sb_parallel_context *parallel = &search->context->parallel;
    const int64_t max_positions = get_max_index_positions(search->context->memory_limit),
                  strand_end = get_strand_range_bound(search, 1);
    const size_t part_count = (size_t)(plan->strands.length / (max_positions + 1) + 1) *
                              sb_subgroup_get_size(&parallel->subgroup);
    size_t end_task = search->tasks.count,
           hsp_budget = get_max_round_hsps(search->context->memory_limit) / part_count + 1;
    for (int64_t strand_start = get_strand_range_bound(search, 0);
         strand_start < strand_end && !parallel->is_cancelled; hsp_budget = SIZE_MAX) {
        strand_start = sb_scan_plan_build_indexes(plan, strand_start, strand_end, max_positions,
                                                  parallel->thread_count);
        end_task = run_scan_tasks(search, (scan_round){first_task, end_task, hsp_budget});
    }
    return sb_subgroup_allreduce_min(&parallel->subgroup, end_task);
}

/* Collective. Moves the HSPs of every thread and rank into one array. Drops those from `end_task`
 * on, because this rank may have scanned past the end of the round. */
static sb_ungapped_hsps allgather_hsps(nucleotide_search *search, size_t end_task) {
    sb_search_context *context = search->context;
    const sb_scan_task *next_task = &search->tasks.data[end_task];
    const uint32_t end_oid = end_task < search->tasks.count
                                 ? next_task->volume->first_oid + next_task->first_subject
                                 : UINT32_MAX;
    size_t hsp_count = 0;
    for (int i = 0; i < context->parallel.thread_count; i++)
        hsp_count += search->thread_states[i].hsps.count;
    sb_ungapped_hsps hsps = {};
    SB_RESERVE(hsps, hsp_count);
    for (thread_state *thread = search->thread_states;
         thread < search->thread_states + context->parallel.thread_count; thread++) {
        for (size_t i = 0; i < thread->hsps.count; i++) {
            sb_ungapped_hsp hsp = thread->hsps.data[i];
            if (hsp.volume->first_oid + hsp.subject_index >= end_oid) continue;
            hsp.volume_index = (size_t)(hsp.volume - context->fragment->data);
            SB_PUSH(hsps, hsp);
        }
        free(thread->hsps.data);
        sb_scanner_destroy(thread->scanner); /* in repeats, its diagonal table exceeds the HSPs */
        *thread = (thread_state){};
    }
    SB_SUBGROUP_ALLGATHER(&context->parallel.subgroup, hsps);
    for (size_t i = 0; i < hsps.count; i++)
        hsps.data[i].volume = &context->fragment->data[hsps.data[i].volume_index];
    return hsps;
}

static void run_preliminary_stage(void *state, const sb_batch *batch,
                                  sb_preliminary_hit_list *hit_lists) {
    nucleotide_search *search = state;
    sb_search_context *context = search->context;
    sb_parallel_context *parallel = &context->parallel;
    if (!batch->count || !context->fragment->count) return;
    sb_scan_plan_init(&search->plan, context->parameters, batch, context->fragment,
                      parallel->thread_count);
    search->tasks.count = 0;
    for (size_t i = 0; i < context->fragment->count; i++)
        add_scan_tasks(search, &context->fragment->data[i]);
    /* Indexing a base costs far more than scanning one, so the ranks partition the query strands
     * unless the subjects are at least twice as long. */
    const bool partitions_strands =
        2 * search->plan.strands.length > search->plan.subject_base_count;
    search->strand_subgroup = partitions_strands ? parallel->subgroup : (sb_subgroup){};
    search->task_subgroup = partitions_strands ? (sb_subgroup){} : parallel->subgroup;

    for (size_t next_task = 0;
         next_task < search->tasks.count && sb_parallel_should_all_continue(parallel);) {
        parallel->phase_start = 0;
        parallel->phase_end = 1;
        next_task = run_scan_round(search, next_task);
        parallel->phase_start = parallel->phase_end =
            (double)next_task / (double)search->tasks.count;
        sb_nucleotide_pair_stage_score_pairs(search->pair_stage, batch,
                                             allgather_hsps(search, next_task), hit_lists);
    }
    sb_scan_plan_release(&search->plan);
}

static void run_traceback_stage(void *state, const sb_query *query,
                                const sb_preliminary_entry *entries, size_t entry_count,
                                sb_buffer *hits) {
    const nucleotide_search *search = state;
    for (size_t i = 0; i < entry_count; i++)
        sb_nucleotide_pair_stage_trace_pair(search->pair_stage, query, &entries[i], hits);
}

const sb_search_method sb_nucleotide_method = {get_batch_limits,
                                               estimate_costs,
                                               create_search,
                                               destroy_search,
                                               run_preliminary_stage,
                                               run_traceback_stage,
                                               .list_memory_eighths = HIT_LIST_EIGHTHS};
