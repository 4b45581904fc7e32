#include "engine/protein/seed/pass.h"

#include "engine/protein/seed/neighborhood.h"
#include "engine/protein/seed/seed_index.h"

#include <omp.h>

constexpr int SEEDS_PER_CALL = 256;
constexpr int SEED_HIT_BATCH_SIZE = 2048; /* batched so that cache misses overlap */
constexpr int INDEX_PARTITION_COUNT = 4;
constexpr int MIN_PARTITIONED_LENGTH = 4 << 20;

/* One thread's workspace. */
typedef struct {
    sb_subject_tile subject_tile;
    const sb_seed_pass *pass;
    sb_parallel_context *parallel_context;
    atomic_bool *candidate_overflow;       /* shared: a thread exceeded max_candidates */
    sb_word_node path[SB_MAX_SEED_WEIGHT]; /* current path in the word trie, from depth 2 */
    sb_buckets buckets;
    sb_bins bins;
    sb_gapped_filter *filter;
    size_t seed_hit_count;
    sb_seed_hit seed_hits[SEED_HIT_BATCH_SIZE + SEEDS_PER_CALL * SB_SUBJECT_TILE_SIZE];
} join_worker;

static bool should_continue(join_worker *worker, size_t task_index, size_t task_count) {
    if (worker->filter->candidates.count > worker->pass->max_candidates)
        atomic_store(worker->candidate_overflow, true);
    return sb_parallel_should_continue(worker->parallel_context, task_index, task_count) &&
           !atomic_load(worker->candidate_overflow);
}

static void filter_worker_bins(join_worker *worker) {
    const sb_seed_pass *pass = worker->pass;
    for (uint32_t tile = pass->first_tile; tile < pass->end_tile && should_continue(worker, 0, 1);
         tile++) {
        sb_bins_read_bands(&worker->bins, tile, &worker->filter->band_ids);
        sb_gapped_filter_run(worker->filter, &pass->inputs, tile);
    }
    sb_bins_clear(&worker->bins);
}

static void bin_seed_hits(join_worker *worker) {
    size_t binned_count =
        sb_bins_add_seed_hits(&worker->bins, worker->seed_hits, worker->seed_hit_count);
    while (binned_count < worker->seed_hit_count) {
        filter_worker_bins(worker);
        binned_count += sb_bins_add_seed_hits(&worker->bins, worker->seed_hits + binned_count,
                                              worker->seed_hit_count - binned_count);
    }
    worker->seed_hit_count = 0;
}

/* Joins all `seeds` with the first `position_count` of `positions`. The rest, up to
 * `available_count`, are only prefetched. */
static void join_seeds(join_worker *worker, const sb_query_seed *seeds, size_t seed_count,
                       const uint32_t *positions, size_t position_count, size_t available_count) {
    const sb_seed_inputs *inputs = &worker->pass->inputs;
    const sb_join_kernels *kernels = sb_join_kernels_select(inputs->plan->model->isa);
    for (size_t offset = 0; offset < position_count; offset += SB_SUBJECT_TILE_SIZE) {
        /* Prefetch as many positions as are loaded, one full subject tile ahead. */
        const size_t loaded_count = SB_MIN(position_count - offset, SB_SUBJECT_TILE_SIZE),
                     prefetch_offset = SB_MIN(offset + SB_SUBJECT_TILE_SIZE, available_count);
        worker->subject_tile.prefetch_positions = positions + prefetch_offset;
        worker->subject_tile.prefetch_count =
            SB_MIN(loaded_count, available_count - prefetch_offset);
        kernels->load_tile(&worker->subject_tile, inputs->blocks.subjects, positions + offset,
                           loaded_count);
        for (size_t first = 0; first < seed_count; first += SEEDS_PER_CALL) {
            worker->seed_hit_count +=
                kernels->join_seeds(&worker->subject_tile, &inputs->blocks, seeds + first,
                                    SB_MIN(seed_count - first, SEEDS_PER_CALL),
                                    worker->seed_hits + worker->seed_hit_count);
            if (worker->seed_hit_count >= SEED_HIT_BATCH_SIZE) bin_seed_hits(worker);
        }
    }
}

static void join_bucket(join_worker *worker, const sb_word_node *leaf, uint32_t bucket) {
    size_t offset = worker->buckets.starts[bucket], end = worker->buckets.starts[bucket + 1];
    join_seeds(worker, leaf->seeds.data, leaf->seeds.count, worker->buckets.positions.data + offset,
               end - offset, worker->buckets.positions.count - offset);
}

/* Joins every word below `node`, an element of worker->path. Their buckets start at `bucket`. */
static void join_subtree(join_worker *worker, sb_word_node *node, uint32_t bucket) {
    const sb_seed_inputs *inputs = &worker->pass->inputs;
    int remaining_letters = inputs->plan->shape.weight - node->depth;
    if (!remaining_letters) {
        join_bucket(worker, node, bucket);
        return;
    }
    if (!should_continue(worker, 0, 1)) return;
    const uint32_t *starts = worker->buckets.starts,
                   bucket_stride = 1U << 4 * (remaining_letters - 1);
    for (uint32_t reduced_letter = 0; reduced_letter < SB_REDUCED_ALPHABET_SIZE;
         reduced_letter++, bucket += bucket_stride)
        if (starts[bucket] < starts[bucket + bucket_stride] &&
            sb_word_node_fill_child(node + 1, inputs->queries, node, reduced_letter))
            join_subtree(worker, node + 1, bucket);
}

typedef struct {
    uint32_t group;
    size_t size;
} group_task;

static int compare_sizes_descending(const void *a, const void *b) {
    return SB_COMPARE(((const group_task *)b)->size, ((const group_task *)a)->size);
}

/* Joins the words in `index`. The largest word groups go first, for load balance. */
static void join_index(const sb_seed_index *index, uint16_t first_letter_mask,
                       const sb_word_node *root, join_worker *const *workers,
                       sb_parallel_context *parallel_context) {
    const sb_query_block *queries = workers[0]->pass->inputs.queries;
    sb_word_node first_nodes[SB_REDUCED_ALPHABET_SIZE] = {};
    group_task tasks[SB_WORD_GROUP_COUNT] = {};
#pragma omp parallel for schedule(dynamic) num_threads(parallel_context->thread_count)
    for (uint32_t first_letter = 0; first_letter < SB_REDUCED_ALPHABET_SIZE; first_letter++) {
        if (!(first_letter_mask >> first_letter & 1) ||
            !sb_word_node_fill_child(&first_nodes[first_letter], queries, root, first_letter))
            continue;
        for (uint32_t group = first_letter << 4;
             group < (first_letter << 4) + SB_REDUCED_ALPHABET_SIZE; group++)
            tasks[group] = (group_task){group, sb_seed_index_get_group_size(index, group)};
    }
    qsort(tasks, SB_WORD_GROUP_COUNT, sizeof *tasks, compare_sizes_descending);

#pragma omp parallel for schedule(dynamic) num_threads(parallel_context->thread_count)
    for (size_t i = 0; i < SB_WORD_GROUP_COUNT; i++) {
        join_worker *worker = workers[omp_get_thread_num()];
        uint32_t group = tasks[i].group;
        if (!tasks[i].size ||
            !sb_word_node_fill_child(worker->path, queries, &first_nodes[group >> 4], group & 15))
            continue;
        sb_seed_index_sort_group(index, group, &worker->buckets);
        join_subtree(worker, worker->path, 0);
        bin_seed_hits(worker);
    }
    sb_word_nodes_release(first_nodes, countof(first_nodes));
}

/* Returns the bit mask of the reduced letters in `partition`. The partitions have about equal
 * background frequency. */
static uint16_t get_partition_letters(const sb_seed_plan *plan, int partition,
                                      int partition_count) {
    uint16_t letter_mask = 0;
    double cumulative_frequency = 0;
    for (int reduced_letter = 0; reduced_letter < SB_REDUCED_ALPHABET_SIZE;
         cumulative_frequency += plan->reduced_frequency[reduced_letter++])
        if ((int)((cumulative_frequency + plan->reduced_frequency[reduced_letter] / 2) *
                  partition_count) == partition)
            letter_mask |= (uint16_t)(1 << reduced_letter);
    return letter_mask;
}

/* Filters each tile's bands from the bins of all `workers` together, so that duplicates between
 * threads are dropped. */
static void filter_all_bins(const sb_seed_pass *pass, join_worker *const *workers,
                            sb_parallel_context *parallel_context) {
#pragma omp parallel for schedule(dynamic, 8) num_threads(parallel_context->thread_count)
    for (uint32_t tile = pass->first_tile; tile < pass->end_tile; tile++) {
        join_worker *worker = workers[omp_get_thread_num()];
        if (!should_continue(worker, tile - pass->first_tile, pass->end_tile - pass->first_tile))
            continue;
        sb_gapped_filter *filter = worker->filter;
        for (int thread = 0; thread < parallel_context->thread_count; thread++)
            sb_bins_read_bands(&workers[thread]->bins, tile, &filter->band_ids);
        sb_gapped_filter_run(filter, &pass->inputs, tile);
    }
    for (int thread = 0; thread < parallel_context->thread_count; thread++)
        sb_bins_clear(&workers[thread]->bins);
}

/* Whether a thread's bins are likely to overflow in the next index partition. That thread would
 * then filter its bins while the others are idle. */
static bool are_bins_nearly_full(join_worker *const *workers, int thread_count,
                                 int binned_partitions) {
    for (int thread = 0; thread < thread_count; thread++) {
        const sb_bins *bins = &workers[thread]->bins;
        if (bins->used_cell_count + 2 * bins->used_cell_count / (size_t)binned_partitions >
            bins->capacity)
            return true;
    }
    return false;
}

static void run_indexed_pass(const sb_seed_pass *pass, join_worker *const *workers,
                             sb_parallel_context *parallel_context, double progress_end) {
    const sb_seed_inputs *inputs = &pass->inputs;
    sb_word_node root = {};
    sb_word_node_fill_root(&root, inputs->queries, pass->first_tile, pass->end_tile);
    sb_seed_index index;
    sb_seed_index_init(&index, inputs->plan, inputs->subject_block, pass->source->index_buffer);
    int partition_count =
        inputs->subject_block->length < MIN_PARTITIONED_LENGTH ? 1 : INDEX_PARTITION_COUNT;
    for (int partition = 0, binned_partitions = 0;
         partition < partition_count && should_continue(workers[0], 0, 1); partition++) {
        double progress_step =
            (progress_end - parallel_context->phase_end) / (partition_count - partition);
        sb_parallel_begin_phase(parallel_context,
                                parallel_context->phase_end + 0.6 * progress_step);
        uint16_t letter_mask = get_partition_letters(inputs->plan, partition, partition_count);
        sb_seed_index_fill(&index, letter_mask, parallel_context);
        join_index(&index, letter_mask, &root, workers, parallel_context);
        binned_partitions++;
        if (partition + 1 < partition_count &&
            !are_bins_nearly_full(workers, parallel_context->thread_count, binned_partitions))
            continue;
        sb_parallel_begin_phase(parallel_context,
                                parallel_context->phase_end + 0.4 * progress_step);
        filter_all_bins(pass, workers, parallel_context);
        binned_partitions = 0;
    }
    sb_seed_index_release(&index);
    sb_word_nodes_release(&root, 1);
}

static void join_queue(void *state, const sb_query_seed *seed, const uint32_t *positions,
                       size_t count) {
    join_worker *worker = state;
    uint32_t tile = seed->position / SB_QUERY_TILE_SIZE;
    if (tile >= worker->pass->first_tile && tile < worker->pass->end_tile)
        join_seeds(worker, seed, 1, positions, count, count);
}

static void run_scanning_pass(const sb_seed_pass *pass, join_worker *const *workers,
                              sb_parallel_context *parallel_context, double progress_end) {
    const sb_subject_block *subject_block = pass->inputs.subject_block;
    sb_parallel_begin_phase(parallel_context,
                            parallel_context->phase_end +
                                0.9 * (progress_end - parallel_context->phase_end));
#pragma omp parallel num_threads(parallel_context->thread_count)
    {
        const int thread = omp_get_thread_num();
        join_worker *worker = workers[thread];
        sb_seed_queues *queues = &pass->source->queues.data[thread];
        queues->consume_seeds = join_queue;
        queues->consumer_state = worker;
#pragma omp for schedule(dynamic, 4) nowait
        for (size_t first = 0; first < subject_block->length; first += SB_MAX_SCAN_LENGTH)
            if (should_continue(worker, first, subject_block->length))
                sb_seed_source_scan_subjects(
                    pass->source, thread, subject_block->residues, (uint32_t)first,
                    SB_MIN(subject_block->length - first, SB_MAX_SCAN_LENGTH));
        sb_seed_queues_flush_all(queues);
        bin_seed_hits(worker);
    }
    sb_parallel_begin_phase(parallel_context, progress_end);
    filter_all_bins(pass, workers, parallel_context);
}

bool sb_seed_pass_run(const sb_seed_pass *pass, sb_parallel_context *parallel_context,
                      double progress_end) {
    atomic_bool candidate_overflow = false;
    size_t thread_count = (size_t)parallel_context->thread_count;
    join_worker **workers = SB_NEW(join_worker *, thread_count);
    for (size_t i = 0; i < thread_count; i++) {
        join_worker *worker = workers[i] = sb_pages_alloc(sizeof(join_worker));
        worker->pass = pass;
        worker->parallel_context = parallel_context;
        worker->candidate_overflow = &candidate_overflow;
        worker->filter = pass->filters[i];
        sb_bins_init(&worker->bins, pass->first_tile, pass->end_tile - pass->first_tile,
                     SB_MIN(pass->memory_limit, pass->source->max_bin_bytes) / thread_count,
                     &pass->bin_buffers[i]);
    }
    if (pass->source->kind == SB_SEED_SOURCE_INDEX)
        run_indexed_pass(pass, workers, parallel_context, progress_end);
    else
        run_scanning_pass(pass, workers, parallel_context, progress_end);

    for (size_t i = 0; i < thread_count; i++) {
        join_worker *worker = workers[i];
        sb_bins_release(&worker->bins);
        sb_word_nodes_release(worker->path, countof(worker->path));
        free(worker->buckets.positions.data);
        sb_pages_free(worker, sizeof *worker);
    }
    free(workers);
    return !atomic_load(&candidate_overflow);
}
