/* Protein seed words: extraction from subjects, neighborhood tests for queries, and lookup table
 * probes. */
#pragma once

#include "kernels/seed/sequence_block.h"
#include "kernels/simd/isa.h"

#include <stddef.h>

constexpr int SB_MAX_SEED_WEIGHT = 5;
constexpr int SB_WORD_CHUNK_STEP = 64;

constexpr int SB_WORD_KEY_BITS = 4 * SB_MAX_SEED_WEIGHT;
constexpr int SB_WORD_CHUNK_SIZE =
    1 << (32 - SB_WORD_KEY_BITS);          /* maximum subject positions per call */
constexpr int SB_ENTRY_POSITION_BITS = 14; /* bits of a query position in a table entry */

/* A spaced seed: the offsets of its `weight` match positions, starting with 0. */
typedef struct {
    int weight;
    int offsets[SB_MAX_SEED_WEIGHT];
    /* A word is skipped if it has a stop codon or X at an offset in [unmasked_start,
     * unmasked_end). */
    int unmasked_start, unmasked_end;
} sb_spaced_seed;

static inline bool sb_word_is_unmasked(const sb_spaced_seed *shape, const uint8_t *word) {
    for (int offset = shape->unmasked_start; offset < shape->unmasked_end; offset++)
        if (word[offset] == SB_REDUCED_OTHER) return false;
    return true;
}

/* A query residue's score against each reduced letter, stored as the deficit from best_score. */
typedef struct {
    uint8_t deficits[16];
    int16_t best_score;
} sb_word_scores;

/* For each reduced letter, one bit for each of 64 seeds. */
typedef struct {
    uint64_t masks[16];
} sb_reduced_letter_masks;

/* Maps each word to its query positions. No word contains SB_REDUCED_OTHER. A word's prefix is its
 * key without the last letter. */
typedef struct {
    /* Indexed by prefix. The low SB_REDUCED_ALPHABET_SIZE bits mark the last letters that complete
     * a word in the table. The high bits are the index of the first such word's first entry, in
     * units of 1 << unit_bits; the first entries of the other words follow it. */
    const uint32_t *prefixes;
    int unit_bits;
    /* The low SB_ENTRY_POSITION_BITS bits are a query position. The high bits are the distance to
     * the word's next entry, or 0 for its last. */
    const uint32_t *entries;
} sb_word_lookup_table;

/* One value per word of a chunk, in any order, plus one vector of padding. */
typedef uint32_t sb_word_list[SB_WORD_CHUNK_SIZE + 16];

/* The words of a chunk that are in a lookup table: each word's offset in the chunk, and the index
 * of its next entry. */
typedef struct {
    size_t count;
    sb_word_list offsets, entries;
} sb_word_matches;

typedef struct {
    /* encoded[i] = table[codes[i] % 32]. encoded may alias codes. */
    void (*encode_residues)(const uint8_t *codes, size_t count, const uint8_t table[32],
                            uint8_t *encoded);

    /* Writes offset << SB_WORD_KEY_BITS | key for each word that starts with a letter in
     * first_letter_mask, satisfies sb_word_is_unmasked and contains no SB_REDUCED_OTHER. Returns
     * their number. A key holds the word's reduced letters, four bits each, the first letter
     * highest. count must be a multiple of SB_WORD_CHUNK_STEP, at most SB_WORD_CHUNK_SIZE. */
    size_t (*list_words)(const uint8_t *subjects, size_t count, const sb_spaced_seed *shape,
                         uint16_t first_letter_mask, sb_word_list words);

    /* Sets a seed's bit in masks for each reduced letter whose deficit in scores[rows[position]] is
     * at most the seed's score_margin. Bits past the last seed are 0. */
    void (*find_letters_within_margin)(const sb_query_seed *seeds, size_t count,
                                       const uint16_t *rows, const sb_word_scores *scores,
                                       sb_reduced_letter_masks *masks);

    /* Sets matches to the words that are in table, in input order. */
    void (*look_up_words)(const sb_word_lookup_table *table, const sb_word_list words, size_t count,
                          sb_word_matches *matches);

    /* For each match, writes offset << SB_WORD_KEY_BITS | query position of its current entry to
     * seeds. Then advances the match to its next entry, or removes it if there is none. */
    void (*pop_entries)(const sb_word_lookup_table *table, sb_word_matches *matches,
                        sb_word_list seeds);
} sb_word_kernels;

SB_KERNEL_FAMILY(sb_word_kernels)
