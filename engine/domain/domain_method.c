/* The search method of rpsblast and rpstblastn, whose subjects are PSSMs. Each block of PSSMs is
 * scanned against the whole batch, so a pair's result never depends on its neighbors. */
#include "engine/align/method.h"
#include "engine/align/method_costs.h"
#include "engine/domain/domain_aligner.h"

/* A block ends with the PSSM that brings it to this many rows, so that its striped profile about
 * fits in the L1 cache. */
constexpr size_t MIN_BLOCK_ROWS = 768;
/* A thread takes this many groups of a block at a time, because it must load the block first. */
constexpr size_t MAX_GROUPS_PER_CHUNK = 8;
/* A longer batch is no faster per letter. */
constexpr size_t MAX_BATCH_LETTERS = 1 << 20;
constexpr size_t BYTES_PER_QUERY_LETTER = 16; /* the input, the contexts and the stream */
constexpr size_t TYPICAL_ENTRY_COUNT = 64;    /* of a query's preliminary hit list */
/* Of the method's memory. The rest is for mapped pages of the database. */
constexpr size_t HIT_LIST_EIGHTHS = 1;
constexpr size_t BATCH_EIGHTHS = 1;
constexpr size_t CACHE_EIGHTHS = 3;

/* Aligned to prevent false sharing between threads. */
typedef struct {
    alignas(64) sb_block_scanner scanner;
    sb_domain_aligner *aligner; /* created on first use */
} thread_state;

typedef struct {
    sb_search_context *context;
    sb_subject_range_list blocks;
    sb_profile_cache *cache;
    thread_state *thread_states;
} domain_search;

static sb_batch_limits get_batch_limits(const sb_search_parameters *, size_t memory_limit) {
    return (sb_batch_limits){
        SB_MIN(memory_limit / 8 * BATCH_EIGHTHS / BYTES_PER_QUERY_LETTER + 1, MAX_BATCH_LETTERS),
        memory_limit / 8 * HIT_LIST_EIGHTHS /
                sb_preliminary_hit_list_estimate_size(TYPICAL_ENTRY_COUNT) +
            1};
}

static sb_search_costs estimate_costs(const sb_search_parameters *parameters, size_t) {
    sb_search_costs costs = SB_DOMAIN_COSTS;
    if (parameters->model.options.program->query == SB_SEQUENCE_TRANSLATED) costs.per_cell *= 2;
    costs.max_block_letters = INFINITY;
    return costs;
}

static size_t get_thread_states_size(const sb_search_context *context) {
    return (size_t)context->parallel.thread_count * sizeof(thread_state);
}

static void *create_search(sb_search_context *context) {
    domain_search *search = SB_NEW(domain_search, 1);
    *search = (domain_search){
        context,
        sb_partition_subjects(context->fragment, MIN_BLOCK_ROWS, sb_get_stored_size, nullptr),
        sb_profile_cache_create(&context->parameters->model, context->fragment,
                                context->memory_limit / 8 * CACHE_EIGHTHS),
        sb_pages_alloc(get_thread_states_size(context))};
    return search;
}

static void destroy_search(void *state) {
    domain_search *search = state;
    for (int i = 0; i < search->context->parallel.thread_count; i++) {
        sb_block_scanner_release(&search->thread_states[i].scanner);
        sb_domain_aligner_destroy(search->thread_states[i].aligner);
    }
    sb_pages_free(search->thread_states, get_thread_states_size(search->context));
    sb_profile_cache_destroy(search->cache);
    free(search->blocks.data);
    free(search);
}

static thread_state *prepare_thread_state(domain_search *search) {
    thread_state *thread = &search->thread_states[omp_get_thread_num()];
    thread->scanner.parameters = search->context->parameters;
    if (!thread->aligner)
        thread->aligner = sb_domain_aligner_create(search->context->parameters, search->cache);
    return thread;
}

static void run_preliminary_stage(void *state, const sb_batch *batch,
                                  sb_preliminary_hit_list *hit_lists) {
    domain_search *search = state;
    sb_parallel_context *parallel = &search->context->parallel;
    sb_query_stream stream;
    sb_query_stream_init(&stream, batch);
    const size_t group_count = stream.group_bounds.count - 1,
                 task_count = search->blocks.count * group_count;
    [[maybe_unused]] const size_t chunk_size =
        SB_MIN(task_count / (4 * (size_t)parallel->thread_count),
               SB_MIN(group_count, MAX_GROUPS_PER_CHUNK));
    size_t pair_count = 0, loaded_block = SIZE_MAX;
    sb_parallel_begin_phase(parallel, 1);
#pragma omp parallel for schedule(dynamic, chunk_size ? chunk_size : 1) reduction(+ : pair_count)  \
    firstprivate(loaded_block) num_threads(parallel->thread_count)
    for (size_t task = 0; task < task_count; task++) {
        if (!sb_subgroup_owns_task(&parallel->subgroup, task) ||
            !sb_parallel_should_continue(parallel, task, task_count))
            continue;
        thread_state *thread = prepare_thread_state(search);
        const size_t block = task / group_count;
        if (block != loaded_block)
            sb_block_scanner_load(&thread->scanner, search->blocks.data[block]);
        loaded_block = block;
        sb_block_scanner_find_seeds(&thread->scanner, &stream, task % group_count);
        pair_count +=
            sb_domain_aligner_score_seeds(thread->aligner, &thread->scanner, batch, hit_lists);
    }
    search->context->counts.scored_pairs += pair_count;
    sb_query_stream_release(&stream);
}

static void run_traceback_stage(void *state, const sb_query *query,
                                const sb_preliminary_entry *entries, size_t entry_count,
                                sb_buffer *hits) {
    sb_domain_aligner_trace_back(prepare_thread_state(state)->aligner, query, entries, entry_count,
                                 hits);
}

const sb_search_method sb_domain_method = {get_batch_limits,
                                           estimate_costs,
                                           create_search,
                                           destroy_search,
                                           run_preliminary_stage,
                                           run_traceback_stage,
                                           .list_memory_eighths = HIT_LIST_EIGHTHS};
