#include "engine/run/hit_cutoffs.h"

#include "engine/base/spillable.h"

static size_t get_hit_key_size(const void *record) {
    (void)record;
    return sizeof(sb_hit_key);
}

static sb_hit_key get_cutoff_key(const sb_buffer *keys, size_t count) {
    return keys->count / sizeof(sb_hit_key) >= count ? ((const sb_hit_key *)keys->data)[count - 1]
                                                     : SB_HIT_KEY_LAST;
}

static void merge_range(const sb_comm *group, sb_list_limits limits, const sb_search *search,
                        sb_search_stage stage, sb_item_range queries, int thread_count,
                        sb_hit_cutoffs *cutoffs) {
    const size_t query_count = queries.end - queries.first;
    SB_AUTO_FREE sb_buffer *lists = SB_NEW(sb_buffer, query_count);
#pragma omp parallel for schedule(dynamic, 8) num_threads(thread_count)
    for (size_t i = 0; i < query_count; i++)
        if (search) sb_search_export_keys(search, stage, queries.first + i, &lists[i]);
    sb_comm_merge_lists(group, lists, query_count,
                        (sb_merge_rule){get_hit_key_size, limits.max_count}, thread_count);
    for (size_t i = 0; i < query_count; i++) {
        cutoffs[i] = (sb_hit_cutoffs){get_cutoff_key(&lists[i], limits.leading_count),
                                      get_cutoff_key(&lists[i], limits.max_count),
                                      lists[i].count / sizeof(sb_hit_key)};
        sb_spillable_free(lists[i].data);
    }
    sb_comm_allgather_items(group, cutoffs, query_count, sizeof *cutoffs);
}

sb_hit_cutoffs *sb_merge_hit_cutoffs(const sb_comm *group, const sb_search_parameters *parameters,
                                     const sb_search *search, sb_search_stage stage,
                                     sb_item_range queries, size_t memory_limit, int thread_count) {
    const sb_list_limits limits = sb_search_get_list_limits(parameters, stage);
    const size_t max_key_count = SB_MIN(limits.max_count, parameters->hits.preliminary_limit),
                 queries_per_merge = memory_limit / ((max_key_count + 1) * sizeof(sb_hit_key)) + 1;
    sb_hit_cutoffs *cutoffs = SB_NEW(sb_hit_cutoffs, queries.end - queries.first);
    for (size_t first = queries.first; first < queries.end; first += queries_per_merge)
        merge_range(group, limits, search, stage,
                    (sb_item_range){first, SB_MIN(first + queries_per_merge, queries.end)},
                    thread_count, cutoffs + (first - queries.first));
    return cutoffs;
}
