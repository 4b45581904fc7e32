/* Candidate regions: ranges of the longer sequence of a pair in which the Smith-Waterman scan found
 * scores that reach its threshold. A pair's regions depend only on that pair. */
#pragma once

#include "engine/exact/scoring.h"
#include "engine/exact/sw_subject_block.h"

typedef struct {
    const sb_query *query;
    sb_subject_ref subject;
    int32_t start, end; /* range in which the alignments end */
    uint8_t context;
    int8_t frame;  /* subject frame */
    bool in_query; /* true for a query range, false for a subject range */
    uint8_t score; /* maximum scan score */
} sb_candidate_region;

typedef SB_ARRAY(sb_candidate_region) sb_candidate_regions;

static inline bool sb_regions_have_same_pair(const sb_candidate_region *a,
                                             const sb_candidate_region *b) {
    return a->query == b->query && a->subject.volume == b->subject.volume &&
           a->subject.index == b->subject.index;
}

/* Sorts `regions` by pair, and merges those of the same context and subject frame that are at most
 * `max_gap` apart. Returns the new count. */
size_t sb_merge_candidate_regions(sb_candidate_region *regions, size_t count, int32_t max_gap);

/* Keeps those of one pair's `regions` that could pass the preliminary E-value cutoff, alone or
 * linked with their neighbors. Returns the new count. */
size_t sb_keep_significant_regions(const sb_exact_scoring *scoring, sb_candidate_region *regions,
                                   size_t count);
