/* A communicator is an ordered set of ranks of a transport, with collective operations. Every rank
 * makes the same calls in the same order; a communicator of one rank sends no messages.
 *
 * All operations use recursive halving. A merge truncates its lists at every step, so a rank
 * receives at most two lists per query in each of log2(size) steps, and its traffic is not
 * proportional to the fragment count times the list length. */
#pragma once

#include "engine/base/subgroup.h"
#include "engine/run/transport.h"

struct sb_comm {
    sb_transport *transport;
    int rank, size; /* -1 and 0 on a rank that is not a member */
    /* Rank r is rank first_index + r of the transport, or world_ranks[first_index + r] if set. */
    int first_index, *world_ranks;
};

typedef struct {
    int first, end;
} sb_rank_range;

static inline sb_comm sb_comm_get_world(sb_transport *transport) {
    return (sb_comm){transport, transport->rank, .size = transport->size};
}

static inline int sb_comm_get_world_rank(const sb_comm *comm, int rank) {
    int index = comm->first_index + rank;
    return comm->world_ranks ? comm->world_ranks[index] : index;
}

/* Returns the communicator of `ranks`, which include this one. It borrows from `comm`. */
static inline sb_comm sb_comm_get_slice(const sb_comm *comm, sb_rank_range ranks) {
    return (sb_comm){comm->transport, comm->rank - ranks.first, ranks.end - ranks.first,
                     comm->first_index + ranks.first, comm->world_ranks};
}

/* Groups the ranks of equal `color`, in rank order; a rank with a negative `color` joins no
 * communicator. The caller passes the result to sb_comm_release. */
sb_comm sb_comm_split(const sb_comm *comm, int color);
void sb_comm_release(sb_comm *comm);

/* Every rank receives the status and message of the lowest rank that failed. A rank that returned
 * alone would block the others, so call it after local work that can fail. */
sb_status sb_comm_reduce_status(const sb_comm *comm, sb_status local_status, sb_error *err);

void sb_comm_barrier(const sb_comm *comm);

/* The first half of a barrier: only rank 0 waits until every rank has called it. */
void sb_comm_arrive_at_root(const sb_comm *comm);

/* Returns an array of every rank's `size` bytes at `value`; the caller frees it. */
void *sb_comm_allgather(const sb_comm *comm, const void *value, size_t size);
uint64_t sb_comm_allreduce_min(const sb_comm *comm, uint64_t value);
uint64_t sb_comm_allreduce_sum(const sb_comm *comm, uint64_t value);

static inline bool sb_comm_allreduce_and(const sb_comm *comm, bool value) {
    return sb_comm_allreduce_min(comm, value);
}

/* Overwrites the `size` bytes at `value` on every rank with those of rank 0. */
void sb_comm_broadcast_value(const sb_comm *comm, void *value, size_t size);

/* Returns whether this rank's `value` equals rank 0's. */
static inline bool sb_comm_equals_root_value(const sb_comm *comm, uint64_t value) {
    uint64_t root_value = value;
    sb_comm_broadcast_value(comm, &root_value, sizeof root_value);
    return root_value == value;
}

/* Describes the records of sb_comm_merge_lists. Each begins with an sb_hit_key, by which lists are
 * sorted. */
typedef struct {
    size_t (*get_record_size)(const void *record);
    size_t max_records; /* a merged list is truncated to this length */
} sb_merge_rule;

/* Returns the first of `item_count` items that `rank` owns; its range ends where that of rank + 1
 * starts. */
static inline size_t sb_comm_get_first_item(const sb_comm *comm, int rank, size_t item_count) {
    return item_count * (size_t)rank / (size_t)comm->size;
}

typedef struct {
    size_t first, end;
} sb_item_range;

static inline sb_item_range sb_comm_get_owned_range(const sb_comm *comm, size_t item_count) {
    return (sb_item_range){sb_comm_get_first_item(comm, comm->rank, item_count),
                           sb_comm_get_first_item(comm, comm->rank + 1, item_count)};
}

/* Replaces `bytes` on every rank with those of rank 0. */
void sb_comm_broadcast(const sb_comm *comm, sb_buffer *bytes);

/* Merges lists[i] of all ranks on the owner of item i, and empties it on the others. The lists are
 * spillable buffers. */
void sb_comm_merge_lists(const sb_comm *comm, sb_buffer *lists, size_t list_count,
                         sb_merge_rule rule, int thread_count);

/* Replaces `bytes` with the concatenation of those of all ranks, in rank order. */
void sb_comm_allgatherv(const sb_comm *comm, sb_buffer *bytes);

/* Returns the interface to `comm` for the lower layers. It borrows `comm`. */
sb_subgroup sb_comm_get_subgroup(sb_comm *comm);

/* In-place allgather: fills the items of `array` that other ranks own. */
void sb_comm_allgather_items(const sb_comm *comm, void *array, size_t item_count, size_t item_size);
