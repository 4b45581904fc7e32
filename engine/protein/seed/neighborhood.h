/* Enumerates neighborhood words: for each word of the reduced alphabet, the query positions that
 * score at least the word threshold against it.
 *
 * The words form a trie with one letter per level. A position starts with a score margin: its best
 * word's score minus the threshold. Each letter subtracts its score deficit, and the position
 * follows a branch while the margin is non-negative. A depth-first traversal therefore yields the
 * positions sorted by word. */
#pragma once

#include "engine/base/memory.h"
#include "engine/protein/seed/query_block.h"

/* The result's score margin is negative if `position` cannot be a seed. */
sb_query_seed sb_compute_query_seed(const sb_query_block *queries, uint32_t position);

/* Whether the subject word that starts at `subject` is in the neighborhood of `seed`. */
bool sb_is_seed(const sb_query_block *queries, sb_query_seed seed, const uint8_t *subject);

/* A trie node. A zero-initialized node is empty, and a node may be refilled. */
typedef struct {
    SB_ARRAY(sb_query_seed) seeds;
    SB_ARRAY(sb_reduced_letter_masks)
    branches;  /* seeds per next letter, as bit masks; not in a leaf */
    int depth; /* number of letters in the prefix */
} sb_word_node;

/* Fills `root` with the seeds of query tiles [first_tile, end_tile). */
void sb_word_node_fill_root(sb_word_node *root, const sb_query_block *queries, uint32_t first_tile,
                            uint32_t end_tile);

/* Fills `child` with the seeds of `parent` that accept `reduced_letter` as the next letter. Returns
 * false if there are none. */
bool sb_word_node_fill_child(sb_word_node *child, const sb_query_block *queries,
                             const sb_word_node *parent, uint32_t reduced_letter);

void sb_word_nodes_release(sb_word_node *nodes, size_t count);
