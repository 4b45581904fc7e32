/* A subgroup is the set of ranks that hold the same database fragment, because a subject or query
 * is too long for one rank. They partition the tasks statically and allgather the results. All
 * ranks must call the collectives in the same order, outside any OpenMP parallel region. */
#pragma once

#include "engine/base/buffer.h"

#include <stdint.h>

typedef struct {
    size_t rank, peer_count; /* index in the subgroup, and its size - 1; both 0 for one rank */
    /* Replaces *bytes by the concatenation of every rank's bytes. */
    void (*allgather)(void *state, sb_buffer *bytes);
    void *state;
} sb_subgroup;

static inline size_t sb_subgroup_get_size(const sb_subgroup *subgroup) {
    return subgroup->peer_count + 1;
}

static inline bool sb_subgroup_owns_task(const sb_subgroup *subgroup, size_t task_index) {
    return !subgroup->peer_count || task_index % sb_subgroup_get_size(subgroup) == subgroup->rank;
}

/* Partitions `item_count` items into one contiguous block per rank. Returns the start of this
 * rank's block if `bound` is 0, and its end if `bound` is 1. */
static inline uint64_t sb_subgroup_get_block_bound(const sb_subgroup *subgroup, uint64_t item_count,
                                                   size_t bound) {
    return item_count * (subgroup->rank + bound) / sb_subgroup_get_size(subgroup);
}

/* Collective. Takes ownership of `items`, which came from malloc, returns the concatenation of
 * every rank's items, and updates *count. */
void *sb_subgroup_allgather(const sb_subgroup *subgroup, void *items, size_t *count,
                            size_t item_size);

#define SB_SUBGROUP_ALLGATHER(subgroup, array)                                                     \
    ((array).data =                                                                                \
         sb_subgroup_allgather(subgroup, (array).data, &(array).count, sizeof *(array).data),      \
     (void)((array).capacity = (array).count))

uint64_t sb_subgroup_allreduce_min(const sb_subgroup *subgroup, uint64_t value);
