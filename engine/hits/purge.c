#include "engine/hits/purge.h"

#include "engine/hits/hit_key.h"

#define RETURN_IF_DIFFERENT(a, b)                                                                  \
    if ((a) != (b)) return (a) < (b) ? -1 : 1

static int compare_by_score(const void *first, const void *second) {
    const sb_hsp *a = first, *b = second;
    RETURN_IF_DIFFERENT(b->score, a->score);
    RETURN_IF_DIFFERENT(a->subject_start, b->subject_start);
    RETURN_IF_DIFFERENT(b->subject_end, a->subject_end);
    RETURN_IF_DIFFERENT(a->query_start, b->query_start);
    RETURN_IF_DIFFERENT(b->query_end, a->query_end);
    RETURN_IF_DIFFERENT(a->context, b->context);
    RETURN_IF_DIFFERENT(a->subject_frame < 0, b->subject_frame < 0);
    RETURN_IF_DIFFERENT(abs(a->subject_frame), abs(b->subject_frame));
    return SB_COMPARE(a->script_offset, b->script_offset);
}

static int compare_by_evalue(const void *first, const void *second) {
    const sb_hit_key a = {.evalue = ((const sb_hsp *)first)->evalue};
    const sb_hit_key b = {.evalue = ((const sb_hsp *)second)->evalue};
    const int order = sb_hit_key_compare(&a, &b);
    return order ? order : compare_by_score(first, second);
}

static int compare_by_position(const void *first, const void *second) {
    const sb_hsp *a = first, *b = second;
    RETURN_IF_DIFFERENT(a->subject_frame < 0, b->subject_frame < 0);
    RETURN_IF_DIFFERENT(a->subject_start, b->subject_start);
    return compare_by_score(a, b);
}

static int compare_starts(const sb_hsp *a, const sb_hsp *b) {
    RETURN_IF_DIFFERENT(a->context, b->context);
    RETURN_IF_DIFFERENT(a->subject_frame, b->subject_frame);
    RETURN_IF_DIFFERENT(a->query_start, b->query_start);
    return SB_COMPARE(a->subject_start, b->subject_start);
}

static int compare_ends(const sb_hsp *a, const sb_hsp *b) {
    RETURN_IF_DIFFERENT(a->context, b->context);
    RETURN_IF_DIFFERENT(a->subject_frame, b->subject_frame);
    RETURN_IF_DIFFERENT(a->query_end, b->query_end);
    return SB_COMPARE(a->subject_end, b->subject_end);
}

/* Of two HSPs with equal scores, BLAST keeps the longer if they have a common start, and the
 * shorter if they have a common end. */
static int compare_by_start(const void *first, const void *second) {
    const sb_hsp *a = first, *b = second;
    RETURN_IF_DIFFERENT(compare_starts(a, b), 0);
    RETURN_IF_DIFFERENT(b->score, a->score);
    RETURN_IF_DIFFERENT(b->query_end, a->query_end);
    RETURN_IF_DIFFERENT(b->subject_end, a->subject_end);
    return compare_by_score(a, b);
}

static int compare_by_end(const void *first, const void *second) {
    const sb_hsp *a = first, *b = second;
    RETURN_IF_DIFFERENT(compare_ends(a, b), 0);
    RETURN_IF_DIFFERENT(b->score, a->score);
    RETURN_IF_DIFFERENT(b->query_start, a->query_start);
    RETURN_IF_DIFFERENT(b->subject_start, a->subject_start);
    return compare_by_score(a, b);
}

static void sort_hsps(sb_hsp *hsps, size_t hsp_count, int (*compare)(const void *, const void *)) {
    if (hsp_count > 1) qsort(hsps, hsp_count, sizeof *hsps, compare);
}

void sb_hsps_sort_by_score(sb_hsp *hsps, size_t hsp_count) {
    sort_hsps(hsps, hsp_count, compare_by_score);
}
void sb_hsps_sort_by_evalue(sb_hsp *hsps, size_t hsp_count) {
    sort_hsps(hsps, hsp_count, compare_by_evalue);
}
void sb_hsps_sort_by_position(sb_hsp *hsps, size_t hsp_count) {
    sort_hsps(hsps, hsp_count, compare_by_position);
}

size_t sb_hsps_count_first_cluster(const sb_hsp *hsps, size_t hsp_count, int64_t max_gap) {
    size_t cluster_size = 1;
    for (int32_t end = hsps[0].subject_end; cluster_size < hsp_count; cluster_size++) {
        const sb_hsp *next = &hsps[cluster_size];
        if ((next->subject_frame < 0) != (hsps[0].subject_frame < 0) ||
            next->subject_start > end + max_gap)
            break;
        end = SB_MAX(end, next->subject_end);
    }
    return cluster_size;
}

static bool has_close_diagonals(const sb_hsp *a, const sb_hsp *b, int32_t separation) {
    return abs((a->subject_start - b->subject_start) - (a->query_start - b->query_start)) <
               separation ||
           abs((a->subject_end - b->subject_end) - (a->query_end - b->query_end)) < separation;
}

bool sb_hsp_is_contained(const sb_hsp *hsp, const sb_hsp *kept, size_t kept_count,
                         int32_t diagonal_separation) {
    for (const sb_hsp *other = kept; other < kept + kept_count; other++)
        if (sb_hsp_contains_in_context(other, hsp) && other->score >= hsp->score &&
            (!diagonal_separation || has_close_diagonals(other, hsp, diagonal_separation)))
            return true;
    return false;
}

bool sb_hsp_is_contained_indexed(const sb_hsp *hsp, sb_hsp_index *index, const sb_hsp *kept,
                                 size_t first, size_t end) {
    sb_hsp_search search =
        sb_hsp_index_search_array(index, kept, first, end, sb_hsp_get_endpoint(hsp, false));
    while (sb_hsp_search_next(&search))
        if (sb_hsp_is_contained(hsp, &kept[search.id], 1, 0)) return true;
    return false;
}

size_t sb_hsps_purge_contained(sb_hsp *hsps, size_t hsp_count) {
    sb_hsp_index index = {};
    size_t kept_count = 0;
    sb_hsps_sort_by_score(hsps, hsp_count);
    for (size_t i = 0; i < hsp_count && hsps[i].score != SB_HSP_REMOVED; i++)
        if (!sb_hsp_is_contained_indexed(&hsps[i], &index, hsps, 0, kept_count))
            hsps[kept_count++] = hsps[i];
    sb_hsp_index_release(&index);
    return kept_count;
}

static size_t remove_adjacent_duplicates(sb_hsp *hsps, size_t hsp_count,
                                         int (*compare)(const sb_hsp *, const sb_hsp *)) {
    size_t kept_count = 0;
    for (size_t i = 0; i < hsp_count; i++)
        if (!kept_count || compare(&hsps[kept_count - 1], &hsps[i])) hsps[kept_count++] = hsps[i];
    return kept_count;
}

size_t sb_hsps_purge_common_endpoints(sb_hsp *hsps, size_t hsp_count) {
    sort_hsps(hsps, hsp_count, compare_by_start);
    hsp_count = remove_adjacent_duplicates(hsps, hsp_count, compare_starts);
    sort_hsps(hsps, hsp_count, compare_by_end);
    return remove_adjacent_duplicates(hsps, hsp_count, compare_ends);
}

size_t sb_hsps_purge_by_evalue(sb_hsp *hsps, size_t hsp_count, double max_evalue) {
    size_t kept_count = 0;
    for (size_t i = 0; i < hsp_count; i++)
        if (hsps[i].evalue <= max_evalue) hsps[kept_count++] = hsps[i];
    return kept_count;
}
