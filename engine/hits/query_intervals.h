/* The query intervals of HSPs, for the culling, best-hit and subject-best-hit filters. */
#pragma once

#include "engine/hits/batch.h"
#include "engine/hits/hsp.h"

typedef struct {
    const sb_hsp *hsp;
    int32_t start, end;
    int remaining_count; /* dominations left before removal; <= 0 means removed */
    uint32_t oid;
    int32_t overhang;   /* widens both ends */
    uint32_t hsp_index; /* reserved for the caller */
    uint8_t layer;      /* intervals in different layers are independent */
} sb_query_interval;

typedef SB_ARRAY(sb_query_interval) sb_query_intervals; /* in spillable memory */
typedef SB_ARRAY(sb_query_interval *) sb_interval_list;

/* Both strands of blastn share a layer, in plus-strand coordinates. The frames of one strand share
 * a layer unless `by_frame`. */
sb_query_interval sb_make_query_interval(const sb_scoring_options *options, const sb_query *query,
                                         uint32_t oid, const sb_hsp *hsp, bool by_frame);

/* Returns element `index`, and records a spillable access to it and its HSP. */
sb_query_interval *sb_query_intervals_get(const sb_query_intervals *intervals, size_t index);
