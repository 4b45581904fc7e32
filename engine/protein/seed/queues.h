/* Buffers the seeds that a subject scan finds, in one queue per query position, until they fill a
 * subject tile. The queues belong to one thread. */
#pragma once

#include "engine/protein/seed/query_block.h"
#include "kernels/seed/seed_join.h"

/* Receives 1 to SB_SUBJECT_TILE_SIZE subject `positions` whose words are in the neighborhood of
 * `seed`. */
typedef void sb_seed_consumer(void *state, const sb_query_seed *seed, const uint32_t *positions,
                              size_t count);

/* The 16 padding elements keep the queues from all starting in the same cache sets. */
typedef uint32_t sb_seed_queue[SB_SUBJECT_TILE_SIZE + 16];

typedef struct {
    size_t count;
    const sb_query_seed *seeds; /* by query position, like lengths and positions */
    uint32_t *lengths;
    sb_seed_queue *positions;
    sb_seed_consumer *consume_seeds; /* the caller sets these two before pushing */
    void *consumer_state;
} sb_seed_queues;

static inline void sb_seed_queues_flush(const sb_seed_queues *queues, size_t query_position) {
    if (queues->lengths[query_position])
        queues->consume_seeds(queues->consumer_state, &queues->seeds[query_position],
                              queues->positions[query_position], queues->lengths[query_position]);
    queues->lengths[query_position] = 0;
}

static inline void sb_seed_queues_flush_all(const sb_seed_queues *queues) {
    for (size_t position = 0; position < queues->count; position++)
        sb_seed_queues_flush(queues, position);
}

static inline void sb_seed_queues_push(const sb_seed_queues *queues, uint32_t query_position,
                                       uint32_t subject_position) {
    const uint32_t length = queues->lengths[query_position]++;
    queues->positions[query_position][length] = subject_position;
    if (__builtin_expect(length == SB_SUBJECT_TILE_SIZE - 1, 0))
        sb_seed_queues_flush(queues, query_position);
}
