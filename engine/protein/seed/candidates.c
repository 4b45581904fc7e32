#include "engine/protein/seed/candidates.h"

#include <string.h>

int sb_compare_candidates(const sb_candidate *a, const sb_candidate *b) {
    if (a->query != b->query) return SB_COMPARE(a->query, b->query);
    if (a->volume != b->volume) return SB_COMPARE(a->volume, b->volume);
    if (a->index != b->index) return SB_COMPARE(a->index, b->index);
    if (a->query_region != b->query_region) return SB_COMPARE(a->query_region, b->query_region);
    const sb_anchor *x = &a->anchor, *y = &b->anchor;
    if (x->filter_score != y->filter_score) return SB_COMPARE(y->filter_score, x->filter_score);
    if (x->context != y->context) return SB_COMPARE(x->context, y->context);
    if (x->subject_frame != y->subject_frame) return SB_COMPARE(x->subject_frame, y->subject_frame);
    if (x->query_position != y->query_position)
        return SB_COMPARE(x->query_position, y->query_position);
    return SB_COMPARE(x->subject_position, y->subject_position);
}

static int compare_for_qsort(const void *a, const void *b) { return sb_compare_candidates(a, b); }

void sb_candidates_sort(sb_candidate *candidates, size_t count) {
    qsort(candidates, count, sizeof *candidates, compare_for_qsort);
}

/* Whether `candidate` duplicates `previous` or is a worse one of the same query region. The gapped
 * filters drop a thread-dependent subset of these, so all are dropped for determinism. */
static bool is_redundant(const sb_candidate *candidate, const sb_candidate *previous) {
    if (candidate->query_region == SB_NO_QUERY_REGION)
        return !sb_compare_candidates(previous, candidate);
    return sb_is_same_pair(previous, candidate) &&
           previous->query_region == candidate->query_region;
}

/* Returns the number of candidates kept. */
static size_t sort_and_deduplicate(sb_candidate *candidates, size_t count) {
    sb_candidates_sort(candidates, count);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept_count || !is_redundant(&candidates[i], &candidates[kept_count - 1]))
            candidates[kept_count++] = candidates[i];
    return kept_count;
}

/* Returns the candidates of all `lists` grouped by query; those of query q end at index ends[q].
 * Frees each list. */
static sb_candidates group_by_query(const sb_candidate_lists *lists, size_t query_count,
                                    size_t *ends, int thread_count) {
    size_t *offsets = SB_NEW(size_t, lists->count *query_count); /* [list][query] */
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
    for (size_t l = 0; l < lists->count; l++)
        for (size_t i = 0; i < lists->data[l].count; i++)
            offsets[l * query_count + lists->data[l].data[i].query]++;

    sb_candidates merged = {};
    for (size_t q = 0; q < query_count; ends[q++] = merged.count)
        for (size_t l = 0; l < lists->count; l++) {
            const size_t count = offsets[l * query_count + q];
            offsets[l * query_count + q] = merged.count;
            merged.count += count;
        }
    SB_RESERVE(merged, merged.count);
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
    for (size_t l = 0; l < lists->count; l++) {
        const sb_candidates list = lists->data[l];
        for (size_t i = 0; i < list.count; i++)
            merged.data[offsets[l * query_count + list.data[i].query]++] = list.data[i];
        free(list.data);
    }
    free(offsets);
    return merged;
}

sb_candidates sb_candidates_merge(sb_candidate_lists *lists, size_t query_count, int thread_count) {
    size_t *starts = SB_NEW(size_t, query_count + 1), *kept_counts = SB_NEW(size_t, query_count);
    sb_candidates merged = group_by_query(lists, query_count, starts + 1, thread_count);
    lists->count = 0;
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
    for (size_t q = 0; q < query_count; q++)
        kept_counts[q] = sort_and_deduplicate(merged.data + starts[q], starts[q + 1] - starts[q]);
    merged.count = 0;
    for (size_t q = 0; q < query_count; merged.count += kept_counts[q++])
        memmove(merged.data + merged.count, merged.data + starts[q],
                kept_counts[q] * sizeof *merged.data);
    free(starts);
    free(kept_counts);
    return merged;
}
