#include "engine/run/preliminary_filter.h"

#include "engine/base/spillable.h"

constexpr int QUERIES_PER_RANK = 16; /* limits the memory for copies of untruncated lists */

/* The filters depend on the order of all HSPs, so one rank receives a query's whole list. */
static void filter_queries(const sb_comm *group, const sb_search_parameters *parameters,
                           const sb_batch *batch, sb_search *search, sb_item_range queries,
                           int thread_count) {
    const size_t query_count = queries.end - queries.first;
    sb_buffer *lists = SB_NEW(sb_buffer, query_count);
    for (size_t i = 0; search && i < query_count; i++)
        sb_search_export_hits(search, queries.first + i, &lists[i]);
    sb_comm_merge_lists(group, lists, query_count,
                        (sb_merge_rule){sb_get_preliminary_hit_size, SIZE_MAX}, thread_count);
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
    for (size_t i = 0; i < query_count; i++) {
        sb_buffer ids = {};
        sb_filter_preliminary_hits(&parameters->model.options, &parameters->hits, batch,
                                   (uint32_t)(queries.first + i), &lists[i], &ids);
        sb_spillable_free(lists[i].data);
        lists[i] = ids;
    }
    sb_buffer retained_ids = {};
    for (size_t i = 0; i < query_count; i++) {
        sb_put_bytes(&retained_ids, lists[i].data, lists[i].count);
        free(lists[i].data);
    }
    free(lists);
    sb_comm_allgatherv(group, &retained_ids);
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
    for (size_t query = queries.first; query < queries.end; query++)
        if (search)
            sb_search_retain_hsps(search, query, (const sb_hsp_id *)retained_ids.data,
                                  retained_ids.count / sizeof(sb_hsp_id));
    free(retained_ids.data);
}

void sb_filter_preliminary_lists(const sb_comm *group, const sb_search_parameters *parameters,
                                 const sb_batch *batch, sb_search *search, int thread_count) {
    const size_t step = QUERIES_PER_RANK * (size_t)group->size;
    for (size_t first = 0; first < batch->count; first += step)
        filter_queries(group, parameters, batch, search,
                       (sb_item_range){first, SB_MIN(first + step, batch->count)}, thread_count);
}
