/* Selects the seeds that can pass the seed join, for a batch that fits in a few vectors.
 *
 * A seed hit is part of an ungapped segment that scores above the ungapped cutoff, and such
 * segments are rare. The prefilter scans every diagonal for them and queues only the seeds near
 * one. */
#pragma once

#include "engine/protein/seed/queues.h"

typedef struct sb_ungapped_prefilter sb_ungapped_prefilter;

/* Returns nullptr if the positions of `queries` need more than `max_columns` vectors, or the
 * workspace needs more than `memory_limit` bytes. */
sb_ungapped_prefilter *sb_ungapped_prefilter_create(const sb_query_block *queries,
                                                    size_t max_columns, size_t memory_limit,
                                                    int thread_count);
void sb_ungapped_prefilter_destroy(sb_ungapped_prefilter *prefilter); /* accepts nullptr */

constexpr int SB_MAX_SCAN_LENGTH = 1 << 14;

/* Queues the seeds near the segments that end in subjects[first, first + count). `count` is a
 * multiple of SB_WORD_CHUNK_STEP and at most SB_MAX_SCAN_LENGTH. */
void sb_ungapped_prefilter_find_seeds(const sb_ungapped_prefilter *prefilter, int thread,
                                      const uint8_t *subjects, uint32_t first, size_t count,
                                      const sb_seed_queues *queues);
