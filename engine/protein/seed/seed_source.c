#include "engine/protein/seed/seed_source.h"

#include "engine/align/method_costs.h"
#include "engine/protein/seed/neighborhood.h"

/* Per thread. A scan is fastest if the subject block stays in the cache. */
constexpr size_t SCAN_BLOCK_LENGTH = 1 << 20;
constexpr size_t SUBGROUP_SCAN_BLOCK_LENGTH = 8 << 20; /* ranks synchronize after each block */
constexpr size_t SCAN_BIN_BYTES = 1 << 20; /* below a huge page, which is slow to zero */

static void add_queues(sb_seed_source *source, size_t position_count, size_t thread_count) {
    source->seeds = SB_NEW(sb_query_seed, position_count);
    for (uint32_t position = 0; position < position_count; position++)
        source->seeds[position] = sb_compute_query_seed(source->queries, position);
    while (source->queues.count < thread_count)
        SB_PUSH(source->queues,
                (sb_seed_queues){position_count, source->seeds, SB_NEW(uint32_t, position_count),
                                 .positions = SB_NEW(sb_seed_queue, position_count)});
}

sb_seed_source sb_seed_source_select(const sb_query_block *queries, size_t memory_limit,
                                     sb_page_buffer *index_buffer,
                                     const sb_parallel_context *parallel_context) {
    sb_seed_source source = {SB_SEED_SOURCE_INDEX, SIZE_MAX, SIZE_MAX, index_buffer,
                             .queries = queries};
    const size_t thread_count = (size_t)parallel_context->thread_count,
                 position_count = (size_t)queries->tile_count * SB_QUERY_TILE_SIZE,
                 queue_bytes = thread_count * position_count * sizeof(sb_seed_queue);
    if (queue_bytes > memory_limit) return source;

    /* Each kind is built only if it costs less than the best one before it. */
    double cost = SB_SEED_INDEX_COST;
    const double seed_rate =
        sb_lookup_table_init(&source.table, queries, memory_limit - queue_bytes,
                             (cost - SB_LOOKUP_TABLE_COST) / SB_LOOKUP_SEED_COST);
    if (seed_rate >= 0) {
        source.kind = SB_SEED_SOURCE_LOOKUP_TABLE;
        cost = SB_LOOKUP_TABLE_COST + seed_rate * SB_LOOKUP_SEED_COST;
    }
    source.prefilter =
        sb_ungapped_prefilter_create(queries, (size_t)(cost / SB_PREFILTER_COLUMN_COST),
                                     memory_limit - queue_bytes, parallel_context->thread_count);
    if (source.prefilter) source.kind = SB_SEED_SOURCE_PREFILTER;
    if (source.kind == SB_SEED_SOURCE_INDEX) return source;

    sb_page_buffer_release(index_buffer);
    source.max_block_length =
        thread_count *
        (parallel_context->subgroup.peer_count ? SUBGROUP_SCAN_BLOCK_LENGTH : SCAN_BLOCK_LENGTH);
    source.max_bin_bytes = thread_count * SCAN_BIN_BYTES;
    add_queues(&source, position_count, thread_count);
    return source;
}

void sb_seed_source_release(sb_seed_source *source) {
    for (size_t i = 0; i < source->queues.count; i++) {
        free(source->queues.data[i].lengths);
        free(source->queues.data[i].positions);
    }
    free(source->queues.data);
    free(source->seeds);
    sb_ungapped_prefilter_destroy(source->prefilter);
    sb_lookup_table_release(&source->table);
}

void sb_seed_source_scan_subjects(const sb_seed_source *source, int thread, const uint8_t *subjects,
                                  uint32_t first, size_t count) {
    const sb_seed_queues *queues = &source->queues.data[thread];
    if (source->kind == SB_SEED_SOURCE_PREFILTER)
        sb_ungapped_prefilter_find_seeds(source->prefilter, thread, subjects, first, count, queues);
    else
        sb_lookup_table_find_seeds(&source->table, source->queries->plan, subjects, first, count,
                                   queues);
}
