/* The subjects that the probe found most similar to one query, in spillable memory. A subject's
 * estimate is the number of query residues that it matches near common words. */
#pragma once

#include "engine/hits/hit_key.h"

#include <omp.h>
#include <stdatomic.h>

typedef struct {
    uint32_t estimate, oid;
} sb_estimate;

/* Orders estimates as hit keys are ordered, best first. */
static inline sb_hit_key sb_estimate_to_key(sb_estimate estimate) {
    return (sb_hit_key){0, (int32_t)estimate.estimate, estimate.oid};
}

/* Returns the lowest estimate that a list keeps, given the key of its last leading subject. It
 * never decreases as subjects are added, so partial lists keep all that their union keeps. */
static inline uint32_t sb_get_min_kept_estimate(sb_hit_key last_leading) {
    return (uint32_t)last_leading.score / 2;
}

typedef struct {
    SB_ARRAY(sb_estimate) entries;
    size_t sorted_count;
    _Atomic uint32_t min_estimate;
    omp_lock_t lock;
} sb_estimate_list;

void sb_estimate_list_init(sb_estimate_list *list);
void sb_estimate_list_clear(sb_estimate_list *list); /* frees the entries */
void sb_estimate_list_release(sb_estimate_list *list);

/* Thread-safe. */
void sb_estimate_list_add(sb_estimate_list *list, sb_list_limits limits, sb_estimate entry);

/* Sorts the entries, best first, and applies `limits`. */
void sb_estimate_list_truncate(sb_estimate_list *list, sb_list_limits limits);
