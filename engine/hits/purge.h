/* Sort orders for one subject's HSPs, and BLAST's rules for redundant HSPs. The purge functions
 * compact the array and return the number of remaining HSPs. */
#pragma once

#include "engine/hits/hsp_index.h"

/* Sorts by descending score, and then by position. The order is total. */
void sb_hsps_sort_by_score(sb_hsp *hsps, size_t hsp_count);

/* Sorts in report order: by ascending E-value, and then by descending score. */
void sb_hsps_sort_by_evalue(sb_hsp *hsps, size_t hsp_count);

/* Returns whether `outer` contains both ranges of `inner`, on the same subject strand. */
static inline bool sb_hsp_contains_ranges(const sb_hsp *outer, const sb_hsp *inner) {
    return outer->query_start <= inner->query_start && inner->query_end <= outer->query_end &&
           outer->subject_start <= inner->subject_start &&
           inner->subject_end <= outer->subject_end &&
           (outer->subject_frame < 0) == (inner->subject_frame < 0);
}

static inline bool sb_hsp_contains_in_context(const sb_hsp *outer, const sb_hsp *inner) {
    return sb_hsp_contains_ranges(outer, inner) && outer->context == inner->context;
}

/* Returns whether `a` and `b` have the same start point, or end point if `is_end`, in the same
 * frames. */
static inline bool sb_hsps_share_endpoint(const sb_hsp *a, const sb_hsp *b, bool is_end) {
    return (is_end ? a->subject_end == b->subject_end && a->query_end == b->query_end
                   : a->subject_start == b->subject_start && a->query_start == b->query_start) &&
           a->context == b->context && a->subject_frame == b->subject_frame;
}

/* Returns whether an HSP of `kept` contains `hsp`, in the same context, with an equal or higher
 * score. If `diagonal_separation` is nonzero (DNA), their start diagonals or their end diagonals
 * must also differ by less than it. */
bool sb_hsp_is_contained(const sb_hsp *hsp, const sb_hsp *kept, size_t kept_count,
                         int32_t diagonal_separation);

/* Like sb_hsp_is_contained with no diagonal limit, for elements [first, end) of `kept`, the array
 * that `index` covers. */
bool sb_hsp_is_contained_indexed(const sb_hsp *hsp, sb_hsp_index *index, const sb_hsp *kept,
                                 size_t first, size_t end);

/* The score that marks an HSP as deleted while it stays in an indexed array. */
constexpr int SB_HSP_REMOVED = INT32_MIN;

/* Removes each HSP that is contained in a better one, or marked SB_HSP_REMOVED. Leaves `hsps`
 * sorted by score. */
size_t sb_hsps_purge_contained(sb_hsp *hsps, size_t hsp_count);

/* Keeps only the best of the HSPs with the same start point, and of those with the same end
 * point. */
size_t sb_hsps_purge_common_endpoints(sb_hsp *hsps, size_t hsp_count);

size_t sb_hsps_purge_by_evalue(sb_hsp *hsps, size_t hsp_count, double max_evalue);

/* Distant HSPs on a long subject are independent. On HSPs sorted by sb_hsps_sort_by_position,
 * sb_hsps_count_first_cluster returns the size of the first cluster: consecutive HSPs on one
 * subject strand that are separated by at most `max_gap` residues. */
void sb_hsps_sort_by_position(sb_hsp *hsps, size_t hsp_count);
size_t sb_hsps_count_first_cluster(const sb_hsp *hsps, size_t hsp_count, int64_t max_gap);
