/* Converts HSP ranges to the reported coordinates on the original sequences. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/format/search_description.h"
#include "engine/hits/batch.h"
#include "engine/hits/hit.h"

/* A 1-based, inclusive interval, in bases for DNA. On the minus strand, from > to. */
typedef struct {
    int64_t from, to;
    int frame;
} sb_seq_interval;

typedef struct {
    sb_seq_interval query, subject;
    /* Both intervals are reversed relative to the HSP, because blastn reports ascending query
     * coordinates. */
    bool is_reversed;
} sb_alignment_coordinates;

static inline int64_t sb_seq_interval_get_min(sb_seq_interval interval) {
    return SB_MIN(interval.from, interval.to);
}
static inline int64_t sb_seq_interval_get_max(sb_seq_interval interval) {
    return SB_MAX(interval.from, interval.to);
}

/* Returns the length of the original subject, which exceeds hit->subject_length if -subject_loc
 * selected a subrange. */
uint32_t sb_get_full_subject_length(const sb_search_description *search, const sb_hit *hit);
uint32_t sb_read_full_subject_length(const sb_search_description *search, sb_bytes header,
                                     uint32_t length);

/* Returns the reported coordinates of residues `start` to `end` of the query's `context`. */
sb_seq_interval sb_compute_query_coordinates(const sb_search_description *search,
                                             const sb_query *query, size_t context, int32_t start,
                                             int32_t end);

sb_alignment_coordinates sb_compute_alignment_coordinates(const sb_search_description *search,
                                                          const sb_query *query, const sb_hit *hit,
                                                          const sb_hsp *hsp);
