/* Applies -culling_limit and -best_hit_*, which compare the HSPs of different subjects and so need
 * a query's complete, merged hit list. As in BLAST+, they are applied twice: to all preliminary
 * HSPs in database order, and to the final hit list in report order. */
#pragma once

#include "engine/hits/batch.h"
#include "engine/hits/hit.h"
#include "engine/hits/hit_options.h"

/* A subject with its preliminary HSPs, as a flat record. */
typedef struct {
    sb_hit_key
        key; /* holds only the complement of the OID, so that a merge yields database order */
    uint64_t hsp_count;
    sb_hsp hsps[];
} sb_preliminary_hit;

size_t sb_get_preliminary_hit_size(const void *record);

/* Identifies a preliminary HSP in a batch. */
typedef struct {
    uint32_t query_index, oid, hsp_index;
} sb_hsp_id;

int sb_compare_hsp_ids(const void *first, const void *second);

/* Appends the sb_hsp_id of each surviving HSP of `records` to `survivors`, in ascending order. */
void sb_filter_preliminary_hits(const sb_scoring_options *scoring,
                                const sb_hit_parameters *parameters, const sb_batch *batch,
                                uint32_t query_index, const sb_buffer *records,
                                sb_buffer *survivors);

/* Filters the final hits, and omits those with no alignment. The list `kept`, which starts empty,
 * points to the hits or into `records`; both are spillable, and the caller frees them. */
void sb_filter_hit_list(const sb_scoring_options *scoring, const sb_hit_parameters *parameters,
                        const sb_query *query, const sb_hit_list *hits, sb_hit_list *kept,
                        sb_buffer *records);
