/* The positions of a subject block, sorted by the word that starts at each.
 *
 * The radix sort has two passes, each of which fits in the cache. The first, stored here, sorts
 * each fixed-size chunk of the block by word group: a word's first two letters. The second, run by
 * the thread that joins a group, sorts that group's positions into one bucket per word.
 *
 * Page faults on new memory can cost more than the sort, so the index holds only the words that
 * start with a subset of the reduced alphabet, and is refilled for the other subsets. */
#pragma once

#include "engine/base/parallel.h"
#include "engine/protein/seed/subject_block.h"

constexpr int SB_WORD_GROUP_LETTERS = 2;
constexpr int SB_WORD_GROUP_COUNT = 1 << 4 * SB_WORD_GROUP_LETTERS;

typedef struct {
    const sb_seed_plan *plan;
    const sb_subject_block *subject_block;
    size_t chunk_count;
    uint32_t *entries;
    uint32_t *group_starts; /* per chunk: SB_WORD_GROUP_COUNT + 1 offsets in entries */
} sb_seed_index;

/* The entries are stored in `buffer`. */
void sb_seed_index_init(sb_seed_index *index, const sb_seed_plan *plan,
                        const sb_subject_block *subject_block, sb_page_buffer *buffer);
void sb_seed_index_release(sb_seed_index *index);

/* Refills the index with the words whose first reduced letter is set in `first_letter_mask`. */
void sb_seed_index_fill(sb_seed_index *index, uint16_t first_letter_mask,
                        sb_parallel_context *parallel_context);

size_t sb_seed_index_get_group_size(const sb_seed_index *index, uint32_t group);

/* One word group. Bucket b is the range [starts[b], starts[b + 1]) of `positions`. */
typedef struct {
    SB_ARRAY(uint32_t) positions;
    uint32_t starts[(1 << 4 * (SB_MAX_SEED_WEIGHT - SB_WORD_GROUP_LETTERS)) + 2];
} sb_buckets;

void sb_seed_index_sort_group(const sb_seed_index *index, uint32_t group, sb_buckets *buckets);
