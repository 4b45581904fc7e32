/* Finds the diagonals of one query-subject pair that contain an ungapped segment above a cutoff.
 * BLAST's word finder treats each diagonal independently, so it needs to run only on those. */
#pragma once

#include "kernels/simd/isa.h"

#include <stddef.h>
#include <stdint.h>

constexpr int SB_DIAGONAL_ALPHABET_SIZE =
    32;                                    /* entries per score row; subject codes are below this */
constexpr int SB_DIAGONAL_MAX_SCORE = 255; /* segment scores saturate here */

typedef struct {
    const int8_t (
        *scores)[SB_DIAGONAL_ALPHABET_SIZE]; /* a row per residue code, or per PSSM position */
    const uint8_t *residues;                 /* nullptr for a PSSM */
    size_t length;
    int8_t *striped_profile; /* sb_diagonal_get_profile_size(length) bytes, 64-byte aligned */
} sb_diagonal_query;

static inline size_t sb_diagonal_get_profile_size(size_t length) {
    return SB_DIAGONAL_ALPHABET_SIZE * (length + 1024);
}

static inline const int8_t *sb_diagonal_get_score_row(const sb_diagonal_query *query,
                                                      size_t position) {
    return query->scores[query->residues ? query->residues[position] : position];
}

/* A half-open range of subject positions. */
typedef struct {
    uint32_t start, end;
} sb_diagonal_range;

/* One bit and one range per diagonal, indexed by query length + subject position - query
 * position. */
typedef struct {
    uint64_t *bits;            /* zero-initialized by the caller */
    sb_diagonal_range *ranges; /* valid only where the bit is set */
} sb_diagonal_hit_set;

static inline void sb_diagonal_add_hit(sb_diagonal_hit_set hits, size_t diagonal, size_t start,
                                       size_t end) {
    const uint64_t bit = UINT64_C(1) << diagonal % 64;
    sb_diagonal_range *range = &hits.ranges[diagonal], dummy;
    sb_diagonal_range *const starts[] = {range, &dummy}; /* avoids an unpredictable branch */
    starts[(hits.bits[diagonal / 64] & bit) != 0]->start = (uint32_t)start;
    range->end = (uint32_t)end;
    hits.bits[diagonal / 64] |= bit;
}

typedef struct {
    void (*build_profile)(const sb_diagonal_query *query); /* fills query->striped_profile */

    /* Adds to hits each diagonal with a segment that scores at least cutoff (1 to
     * SB_DIAGONAL_MAX_SCORE). The diagonal's range contains the last position of each such segment,
     * unless saturation lowered its score; variants differ in how much wider the range is. */
    void (*find_diagonals)(const sb_diagonal_query *query, const uint8_t *subject, size_t length,
                           int cutoff, sb_diagonal_hit_set hits);
} sb_diagonal_kernels;

SB_KERNEL_FAMILY(sb_diagonal_kernels)
