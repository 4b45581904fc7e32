/* Scans every diagonal between a striped query profile and a subject block for ungapped segments
 * that score above a cutoff in the reduced alphabet, and finds the seeds near those segments. */
#pragma once

#include "kernels/seed/seed_words.h"

constexpr int SB_STRIPED_MAX_PERIOD = 12;
constexpr int SB_STRIPED_ALPHABET_SIZE = 32;
constexpr int SB_MAX_SEGMENT_LENGTH = 64; /* no segment up to this length is missed */
constexpr int SB_UNGAPPED_SCAN_STEP = 64;
constexpr int SB_WORDS_PER_MASK = 58; /* consecutive words that fit in 64 residues */

/* A striped query profile (Farrar 2007): lane l of column k is position l * period + k. */
typedef struct {
    /* Indexed by residue % SB_STRIPED_ALPHABET_SIZE, then column, then lane; 64-byte aligned. */
    const int8_t *scores;
    size_t lane_count, period;
    int8_t cutoff; /* at least 0 */
} sb_striped_profile;

/* Returns the bytes per profile row. A period that is a multiple of 4 is padded: rows that start in
 * the same cache banks load about 20% slower. */
static inline size_t sb_striped_profile_get_row_size(size_t lane_count, size_t period) {
    return lane_count * (period % 4 ? period : period + 1);
}

/* The lanes of one profile column in which a segment ends at subject_position. */
typedef struct {
    uint64_t lane_mask;
    uint32_t subject_position;
    uint8_t column;
    bool is_high_scoring; /* always set if a lane scores above INT8_MAX; may be set otherwise */
} sb_segment_ends;

/* The neighborhood word parameters of consecutive query positions. */
typedef struct {
    const sb_spaced_seed *shape;  /* spans at most 7 residues */
    const uint8_t *deficits;      /* indexed by reduced letter, then position */
    size_t stride;                /* of deficits, between reduced letters */
    const uint8_t *score_margins; /* indexed by position */
} sb_word_profile;

typedef struct {
    size_t lane_count; /* required value of sb_striped_profile.lane_count */

    /* Writes to ends, once each, the cells at subject positions [first, first + count) where a
     * segment of up to SB_MAX_SEGMENT_LENGTH residues ends with a score above profile->cutoff.
     * Returns the number of entries. Variants differ in which longer segments they also report.
     * Scores saturate at 255. count must be a multiple of SB_UNGAPPED_SCAN_STEP, and ends must have
     * capacity for count * period + 1 entries. */
    size_t (*find_segments)(const sb_striped_profile *profile, const uint8_t *subjects,
                            uint32_t first, size_t count, sb_segment_ends *ends);

    /* Returns a mask in which bit i (i < SB_WORDS_PER_MASK) is set if the total score deficit of
     * the word at subject[i] is within the score margin of query_position + i. The total saturates
     * at 255. */
    uint64_t (*find_seeds)(const sb_word_profile *words, size_t query_position,
                           const uint8_t *subject);
} sb_ungapped_scan_kernels;

SB_KERNEL_FAMILY(sb_ungapped_scan_kernels)
