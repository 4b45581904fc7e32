/* The sort key of a query's hits. The order is total, so truncating partial hit lists on any
 * threads or MPI ranks and merging them equals truncating the complete list. */
#pragma once

#include "engine/base/memory.h"
#include "engine/serial/numbers.h"

#include <math.h>
#include <stdint.h>

typedef struct {
    double evalue; /* lowest E-value of the subject's HSPs */
    int32_t score; /* highest HSP score; after filtering, that of the first HSP */
    uint32_t oid;
} sb_hit_key;

/* Sorts after every hit, so as a cutoff it keeps all hits. */
#define SB_HIT_KEY_LAST ((sb_hit_key){INFINITY, 0, 0})

/* A list of keys holds at most `max_count`. Its first `leading_count` subjects are aligned first,
 * to find the score that the others must reach. */
typedef struct {
    uint32_t leading_count, max_count;
} sb_list_limits;

/* The keys at the two sb_list_limits of a list merged over all fragments. Each is SB_HIT_KEY_LAST
 * if the list is shorter. */
typedef struct {
    sb_hit_key leading, last;
    uint64_t count; /* of the merged list */
} sb_hit_cutoffs;

/* Orders by ascending E-value, descending score and descending OID. Negative if `a` sorts first. */
static inline int sb_hit_key_compare(const sb_hit_key *a, const sb_hit_key *b) {
    if (a->evalue != b->evalue && (a->evalue >= SB_MIN_EVALUE || b->evalue >= SB_MIN_EVALUE))
        return SB_COMPARE(a->evalue, b->evalue);
    return a->score != b->score ? SB_COMPARE(b->score, a->score) : SB_COMPARE(b->oid, a->oid);
}

/* qsort comparator for uint32_t OIDs. */
static inline int sb_compare_oids(const void *a, const void *b) {
    return SB_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* qsort comparator for structures whose first member is an sb_hit_key. */
static inline int sb_compare_hit_keys(const void *a, const void *b) {
    return sb_hit_key_compare(a, b);
}
