/* The lookup table of a short batch's neighborhood words, built from the word trie. The subject
 * scan looks up each subject word in it. */
#pragma once

#include "engine/protein/seed/queues.h"

/* Returns the expected number of seeds per random subject letter. Returns -1, with nothing to
 * release, if that would exceed `max_seed_rate` or the table would exceed `memory_limit` bytes. */
double sb_lookup_table_init(sb_word_lookup_table *table, const sb_query_block *queries,
                            size_t memory_limit, double max_seed_rate);
void sb_lookup_table_release(sb_word_lookup_table *table);

/* Queues the seeds of subjects[first, first + count). `count` is a multiple of SB_WORD_CHUNK_STEP.
 */
void sb_lookup_table_find_seeds(const sb_word_lookup_table *table, const sb_seed_plan *plan,
                                const uint8_t *subjects, uint32_t first, size_t count,
                                const sb_seed_queues *queues);
