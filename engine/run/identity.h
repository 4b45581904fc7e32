/* Computes the hashes by which a journal identifies its search. */
#pragma once

#include "engine/run/output/journal.h"
#include "engine/run/plan.h"

/* Hashes the executable file. */
uint64_t sb_identity_hash_build(void);

/* Returns whether the run reads the whole database to hash it. A short search of a large database
 * does so only with -resume: the hash would cost more than repeating the search. */
bool sb_identity_needs_fragment_hash(const sb_search_setup *setup, const sb_plan *plan);

/* Hashes part `part_index` of `part_count` of the fragment. The sum over all parts of all fragments
 * does not depend on how the database is divided. */
uint64_t sb_identity_hash_fragment(const sb_fragment *fragment, size_t part_index,
                                   size_t part_count, int thread_count);

/* `fragment_hash` is the sum of all sb_identity_hash_fragment results, or 0 if it is not needed. */
sb_run_identity sb_identity_compute(const sb_search_setup *setup, const sb_plan *plan,
                                    uint64_t fragment_hash);
