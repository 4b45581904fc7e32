/* A hash table of the long, exact words of a batch's queries, for the probe. A word has seven
 * reduced letters, so that random matches are rare. Words with the same 32-bit hash count as equal,
 * which makes the matches independent of the table's size. */
#pragma once

#include "engine/protein/seed/plan.h"
#include "kernels/seed/window_match.h"

constexpr int SB_PROBE_WORD_SPAN = 10;
constexpr int SB_PROBE_SHAPE_COUNT = 2;
constexpr int SB_PROBE_SLOT_BITS = 5; /* hash bits that select a bit of a slot's hash_mask */
/* The columns of a match window before its word's last letter. With the word centered, a window
 * never crosses the sentinels between two sequences. */
constexpr int SB_PROBE_WINDOW_OFFSET = (SB_MATCH_WINDOW_LENGTH + SB_PROBE_WORD_SPAN) / 2 - 1;

/* Returns the letters of the word at the end of `history`, which has one letter in every four bits,
 * the last letter lowest. */
static inline uint64_t sb_extract_probe_word(uint64_t history, int shape) {
    constexpr uint64_t SHAPES[SB_PROBE_SHAPE_COUNT] = {0xFF0F0FF0FF, 0xF0FFF0F0FF};
    return history & SHAPES[shape];
}

static inline uint32_t sb_hash_probe_word(uint64_t word) {
    return (uint32_t)(word * 0x9E3779B97F4A7C15 >> 32);
}

typedef struct {
    uint32_t hash_mask; /* rejects most absent words without a load of `words` */
    uint32_t first_word;
} sb_probe_slot;

typedef struct {
    uint32_t hash, window_start;
} sb_probe_word;

typedef struct {
    int slot_shift;       /* a word's slot is hash >> slot_shift */
    sb_probe_slot *slots; /* followed by one that marks the end of `words` */
    sb_probe_word *words;
    /* The contexts, encoded for the window match kernel. Each query starts a new segment of
     * SB_MATCH_WINDOW_LENGTH positions. */
    uint8_t *residues;
    uint32_t *segment_queries;
    size_t segment_count;
    size_t word_count;
} sb_probe_table;

/* Whether the probe searches `query`. */
bool sb_is_probed_query(const sb_search_parameters *parameters, const sb_query *query);

/* Sets omitted_counts[q] to the number of words of query q that are omitted as masked, repeated or
 * of low complexity. */
void sb_probe_table_init(sb_probe_table *table, const sb_seed_plan *plan, const sb_batch *batch,
                         int thread_count, uint32_t *omitted_counts);
void sb_probe_table_release(sb_probe_table *table);
