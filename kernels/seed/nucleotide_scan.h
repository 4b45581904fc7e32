/* Nucleotide seeding on packed bases.
 *
 * find_hits samples a subject at a fixed stride, looks each k-mer up in a hash table of the query
 * k-mers, and compares a fingerprint of the flanking bases with a whole bucket at once. filter_hits
 * then bounds the best ungapped score through each hit. Both may pass false positives; neither has
 * false negatives. */
#pragma once

#include "kernels/seed/packed_bases.h"
#include "kernels/simd/isa.h"

#include <stddef.h>

constexpr int SB_FINGERPRINT_MASK_COUNT = 4;
constexpr int SB_SCAN_PADDING =
    32; /* readable bytes on both sides of any position and of fingerprints */
constexpr int SB_SCAN_OUTPUT_RESERVE = 34; /* extra output entries that find_hits needs */

/* How a k-mer and its fingerprint are extracted from the 64 bits of packed bases that start
 * left_flank bases before a sampled position. */
typedef struct {
    int32_t left_flank, stride;
    uint64_t kmer_mask, multiplier; /* hash = (bases & kmer_mask) * multiplier */
    int32_t fingerprint_shift;      /* fingerprint = the top byte, then the byte at this shift */
    uint16_t
        fingerprint_masks[SB_FINGERPRINT_MASK_COUNT]; /* a match is equality under any one mask */
} sb_kmer_shape;

static inline uint64_t sb_kmer_compute_hash(const sb_kmer_shape *shape, uint64_t bases) {
    return (bases & shape->kmer_mask) * shape->multiplier;
}

static inline uint16_t sb_kmer_get_fingerprint(const sb_kmer_shape *shape, uint64_t bases) {
    return (uint16_t)((bases >> 48 & 0xFF00) | (bases >> shape->fingerprint_shift & 0xFF));
}

/* Flag in a query position that is near an ambiguous base, where the packed bases do not bound the
 * score. */
#define SB_SCAN_NEAR_AMBIGUITY 0x80000000U

typedef struct {
    sb_kmer_shape shape;
    int32_t presence_shift, bucket_shift; /* map a hash to a presence bit and to a bucket */
    const uint64_t *presence;             /* bitmap; nullptr if most k-mers occur */
    const uint32_t *bucket_starts;        /* one per bucket, plus the end of the last */
    const uint16_t *fingerprints;
    const uint32_t *positions;
    /* If each sampled k-mer is two whole bytes, `presence` with a byte for each bit, indexed by
     * those bytes in little-endian order. Otherwise nullptr. */
    const uint8_t *byte_pair_presence;
} sb_kmer_table;

typedef struct {
    uint32_t query, subject;
} sb_kmer_hit;

typedef struct {
    uint32_t position, end; /* the next subject position to sample, and the limit */
    uint32_t bucket_offset; /* entries of that position's bucket already compared */
} sb_scan_cursor;

/* The number of bases that filter_hits scores before a hit, and from the hit on. */
constexpr int SB_UNGAPPED_FILTER_LEFT = SB_BASES_PER_UINT64;
constexpr int SB_UNGAPPED_FILTER_RIGHT = 2 * SB_BASES_PER_UINT64;

/* reward is 1 to 3 and penalty -4 to -1, so the score of 32 bases fits in a byte. xdrop and
 * min_score are 0 to 127. */
typedef struct {
    int8_t reward, penalty, xdrop, min_score;
} sb_ungapped_filter_scoring;

typedef struct {
    /* Writes hits, ordered by subject position and then table entry, until cursor reaches its end
     * or at least capacity / 2 are written. Returns their number. capacity must be at least 2 *
     * SB_SCAN_OUTPUT_RESERVE. */
    size_t (*find_hits)(const sb_kmer_table *table, const uint8_t *subject, sb_scan_cursor *cursor,
                        sb_kmer_hit *hits, size_t capacity);

    /* Compacts hits, preserving their order, and returns the new count. Keeps a hit if it has
     * SB_SCAN_NEAR_AMBIGUITY, if the best scores of its two flanks sum to at least min_score, or if
     * a flank ends within xdrop of its best score. */
    size_t (*filter_hits)(sb_ungapped_filter_scoring scoring, const uint8_t *query,
                          const uint8_t *subject, sb_kmer_hit *hits, size_t count);

    /* Writes bases [start, start + count) as the codes 1, 2, 4 and 8. Reads only the bytes that
     * contain those bases. */
    void (*unpack_bases)(const uint8_t *packed, size_t start, size_t count, uint8_t *codes);
} sb_dna_scan_kernels;

SB_KERNEL_FAMILY(sb_dna_scan_kernels)
