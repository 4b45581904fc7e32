/* The sb_profile of each PSSM of a fragment, for composition-based statistics. Building one costs
 * far more than an alignment, so they are kept while they fit in a memory limit. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/db/subject_ranges.h"
#include "engine/stats/profile.h"

typedef struct sb_profile_cache sb_profile_cache;

/* Borrows `model` and `fragment`. */
sb_profile_cache *sb_profile_cache_create(const sb_scoring_model *model,
                                          const sb_fragment *fragment, size_t memory_limit);
void sb_profile_cache_destroy(sb_profile_cache *cache);

/* Returns the profile of `subject`, whose residues are `consensus`. It is in `storage` unless it is
 * cached. Thread-safe. */
const sb_profile *sb_profile_cache_get(sb_profile_cache *cache, sb_subject_ref subject,
                                       const uint8_t *consensus, sb_buffer *storage);
