/* Candidates: the query-subject pairs that passed every seed filter, each with an anchor from which
 * to extend. */
#pragma once

#include "engine/base/subgroup.h"
#include "engine/protein/aligner.h"

typedef struct {
    uint32_t query;         /* index in the batch */
    uint32_t volume, index; /* volume in the fragment; subject in the volume */
    uint32_t query_region;  /* a pair keeps only the best candidate of each region */
    sb_anchor anchor;       /* unset if its filter score is 0 */
    uint8_t score_bound;    /* see score_bounds.h; unknown if 0 or UINT8_MAX */
} sb_candidate;

constexpr int SB_NO_QUERY_REGION = INT32_MAX; /* keep every anchor of the pair */

typedef SB_ARRAY(sb_candidate) sb_candidates;

static inline bool sb_is_same_pair(const sb_candidate *a, const sb_candidate *b) {
    return a->query == b->query && a->volume == b->volume && a->index == b->index;
}

/* Whether this rank of `subgroup` aligns the pair of `query` and subject `index` of `volume`. */
static inline bool sb_subgroup_owns_pair(const sb_subgroup *subgroup, uint32_t query,
                                         uint32_t volume, uint32_t index) {
    return sb_subgroup_owns_task(subgroup, (size_t)query + volume + index);
}

/* A total order: by query, subject, query region, descending filter score, then anchor position. */
int sb_compare_candidates(const sb_candidate *a, const sb_candidate *b);
void sb_candidates_sort(sb_candidate *candidates, size_t count);

typedef SB_ARRAY(sb_candidates) sb_candidate_lists;

/* Returns the candidates of all `lists`, sorted by sb_compare_candidates and without redundant
 * ones. Frees each list and sets lists->count to 0. */
sb_candidates sb_candidates_merge(sb_candidate_lists *lists, size_t query_count, int thread_count);
