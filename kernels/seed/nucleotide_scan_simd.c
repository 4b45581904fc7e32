/* Each stage is a separate loop over a batch of BATCH_SIZE items, without data-dependent branches,
 * so that the cache misses of many items overlap. */
#include "kernels/seed/nucleotide_scan.h"
#include "kernels/simd/vec_lanes.h"
#include "kernels/simd/vec_nucleotide.h"

constexpr int BATCH_SIZE = 512;
constexpr int FINGERPRINT_LANES = VEC_BYTES / 2;
constexpr int UINT64_LANES = VEC_BYTES / 8;

typedef struct {
    uint32_t positions[BATCH_SIZE], buckets[BATCH_SIZE], first_entries[BATCH_SIZE],
        end_entries[BATCH_SIZE];
    uint16_t fingerprints[BATCH_SIZE];
} probe_batch;

/* At stride 1, one 64-bit load covers this many consecutive k-mers, because k is at most 21. */
constexpr int KMERS_PER_LOAD = 8;

static void hash_kmers(const sb_kmer_table *table, const uint8_t *subject, uint32_t start,
                       size_t count, uint32_t *bits) {
    const sb_kmer_shape shape = table->shape;
    const uint64_t *presence = table->presence;
    const int32_t shift = table->presence_shift;
    int64_t position = (int64_t)start - shape.left_flank;
    size_t i = 0;
    for (; shape.stride == 1 && !shape.left_flank && i + KMERS_PER_LOAD <= count;
         i += KMERS_PER_LOAD, position += KMERS_PER_LOAD) {
        const uint64_t bases = sb_packed_load_29_bases(subject, position);
        SB_UNROLL
        for (size_t j = 0; j < KMERS_PER_LOAD; j++) {
            const uint64_t bit = sb_kmer_compute_hash(&shape, bases << 2 * j) >> shift;
            bits[i + j] = (uint32_t)bit;
            __builtin_prefetch(&presence[bit / 64]);
        }
    }
    for (; i < count; i++, position += shape.stride) {
        bits[i] =
            (uint32_t)(sb_kmer_compute_hash(&shape, sb_packed_load_29_bases(subject, position)) >>
                       shift);
        __builtin_prefetch(&presence[bits[i] / 64]);
    }
}

/* A presence bitmap of up to 2^MAX_CACHED_BITMAP_LOG2 bits stays in cache, so one loop hashes and
 * tests without prefetching. */
constexpr int MAX_CACHED_BITMAP_LOG2 = 20;

SB_INLINE size_t find_present_cached(const sb_kmer_table *table, const uint8_t *subject,
                                     uint32_t position, size_t sample_count, uint32_t *present,
                                     uint32_t kmers_per_load, bool aligned) {
    const sb_kmer_shape shape = table->shape;
    const uint64_t *presence = table->presence;
    const int32_t shift = table->presence_shift;
    const uint32_t stride = kmers_per_load > 1 ? 1 : (uint32_t)shape.stride;
    size_t count = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < sample_count; i += kmers_per_load) {
        const int64_t first = (int64_t)position - shape.left_flank;
        const uint64_t bases = sb_packed_load_29_bases(subject, aligned ? first & ~3 : first);
        SB_UNROLL
        for (uint32_t j = 0; j < kmers_per_load; j++, position += stride) {
            const uint64_t bit = sb_kmer_compute_hash(&shape, bases << 2 * j) >> shift;
            present[count] = position;
            count += presence[bit / 64] >> bit % 64 & 1;
        }
    }
    return count;
}

/* Few k-mers of a short query are present, so their bits are collected before they are decoded. */
static size_t find_present_byte_pairs(const sb_kmer_table *table, const uint8_t *subject,
                                      uint32_t position, size_t sample_count, uint32_t *present) {
    const uint8_t *presence = table->byte_pair_presence;
    const uint32_t stride = (uint32_t)table->shape.stride;
    size_t count = 0;
    for (size_t first = 0; first < sample_count; first += 64, position += 64 * stride) {
        const uint8_t *bytes = subject + (position + 64 * stride) / 4;
        uint64_t mask = 0;
#pragma GCC unroll 16
        for (int i = 0; i < 64; i++) {
            uint16_t byte_pair;
            memcpy(&byte_pair, bytes -= stride / 4, sizeof byte_pair);
            mask = 2 * mask + presence[le16toh(byte_pair)];
        }
        for (; mask; mask &= mask - 1)
            present[count++] = position + (uint32_t)__builtin_ctzll(mask) * stride;
    }
    return count;
}

/* Writes to present the sampled positions whose k-mers pass the presence bitmap, and returns their
 * number. */
static size_t find_present(const sb_kmer_table *table, const uint8_t *subject, uint32_t position,
                           size_t sample_count, uint32_t *present) {
    const uint64_t *presence = table->presence;
    const uint32_t stride = (uint32_t)table->shape.stride;
    if (!presence) {
        for (uint32_t i = 0; i < BATCH_SIZE; i++) present[i] = position + i * stride;
        return sample_count;
    }
    if (sample_count == BATCH_SIZE && table->byte_pair_presence && position % 4 == 0)
        return find_present_byte_pairs(table, subject, position, sample_count, present);
    if (64 - table->presence_shift <= MAX_CACHED_BITMAP_LOG2) {
        if (stride == 1 && !table->shape.left_flank && sample_count % KMERS_PER_LOAD == 0)
            return find_present_cached(table, subject, position, sample_count, present,
                                       KMERS_PER_LOAD, false);
        if ((position | stride | (uint32_t)table->shape.left_flank) % 4 == 0)
            return find_present_cached(table, subject, position, sample_count, present, 1, true);
        return find_present_cached(table, subject, position, sample_count, present, 1, false);
    }
    uint32_t bits[BATCH_SIZE];
    hash_kmers(table, subject, position, sample_count, bits);
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < sample_count; i++, position += stride) {
        present[count] = position;
        count += presence[bits[i] / 64] >> bits[i] % 64 & 1;
    }
    return count;
}

static void find_buckets(const sb_kmer_table *table, const uint8_t *subject, probe_batch *probes,
                         size_t count) {
    const sb_kmer_table local_table = *table;
    for (size_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): find_present set it */
        const uint64_t bases = sb_packed_load_29_bases(subject, (int64_t)probes->positions[i] -
                                                                    local_table.shape.left_flank);
        probes->buckets[i] =
            (uint32_t)(sb_kmer_compute_hash(&local_table.shape, bases) >> local_table.bucket_shift);
        probes->fingerprints[i] = sb_kmer_get_fingerprint(&local_table.shape, bases);
        __builtin_prefetch(&local_table.bucket_starts[probes->buckets[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        probes->first_entries[i] = local_table.bucket_starts[probes->buckets[i]];
        probes->end_entries[i] = local_table.bucket_starts[(size_t)probes->buckets[i] + 1];
        __builtin_prefetch(local_table.fingerprints + probes->first_entries[i]);
        __builtin_prefetch(local_table.fingerprints + probes->first_entries[i] + FINGERPRINT_LANES -
                           1);
    }
}

/* Returns a mask with bit 2i set if fingerprints[i] matches fingerprint, for i < count. */
SB_INLINE uint64_t match_fingerprints(const uint16_t *fingerprints, uint32_t count, vec fingerprint,
                                      const vec *masks) {
    vec differences = v_xor(v_load(fingerprints), fingerprint),
        min_difference = v_and(differences, masks[0]);
    SB_UNROLL
    for (int i = 1; i < SB_FINGERPRINT_MASK_COUNT; i++)
        min_difference = V(min_epu16)(min_difference, v_and(differences, masks[i]));
    uint64_t bits = v16_compare_zero(min_difference);
    return count < FINGERPRINT_LANES ? bits & ((UINT64_C(1) << 2 * count) - 1) : bits;
}

/* The vectors of table entries that contain at least one fingerprint match. */
typedef struct {
    uint64_t masks[BATCH_SIZE];
    uint32_t entries[BATCH_SIZE], positions[BATCH_SIZE];
    size_t count;
} match_batch;

/* Compares the buckets of probes [first, count) until the matches could exceed capacity. Returns
 * the index of the first unfinished probe, whose first_entries element then points to its remaining
 * entries. */
static size_t compare_fingerprints(const sb_kmer_table *table, probe_batch *probes, size_t first,
                                   size_t count, size_t capacity, match_batch *out) {
    const uint16_t *fingerprints = table->fingerprints;
    vec masks[SB_FINGERPRINT_MASK_COUNT];
    for (int i = 0; i < SB_FINGERPRINT_MASK_COUNT; i++)
        masks[i] = V(set1_epi16)((int16_t)table->shape.fingerprint_masks[i]);
    size_t match_count = 0, i = first;
    for (; i < count; i++) {
        const vec fingerprint = V(set1_epi16)((int16_t)probes->fingerprints[i]);
        uint32_t entry = probes->first_entries[i];
        do {
            if (capacity < SB_SCAN_OUTPUT_RESERVE || match_count == BATCH_SIZE) {
                probes->first_entries[i] = entry;
                out->count = match_count;
                return i;
            }
            const uint64_t bits = match_fingerprints(
                fingerprints + entry, probes->end_entries[i] - entry, fingerprint, masks);
            out->masks[match_count] = bits;
            out->entries[match_count] = entry;
            out->positions[match_count] = probes->positions[i];
            match_count += bits != 0;
            capacity -= (size_t)__builtin_popcountll(bits);
            entry += FINGERPRINT_LANES;
        } while (entry < probes->end_entries[i]);
    }
    out->count = match_count;
    return i;
}

/* Most masks have one or two bits set, so two hits are written per iteration without a branch, and
 * the second is counted only if it is valid. */
static size_t write_hits(const match_batch *matches, const uint32_t *positions, sb_kmer_hit *hits) {
    size_t count = 0;
    for (size_t i = 0; i < matches->count; i++) {
        uint64_t bits = matches->masks[i];
        const uint32_t entry = matches->entries[i], position = matches->positions[i];
        __builtin_prefetch(&positions[entry + (uint32_t)__builtin_ctzll(bits) / 2]);
        do {
            SB_UNROLL
            for (int j = 0; j < 2; j++, bits &= bits - 1) {
                hits[count].query = entry + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63) / 2;
                hits[count].subject = position;
                count += bits != 0;
            }
        } while (bits);
    }
    return count;
}

/* Like find_hits, but leaves table entry indexes in hits[i].query instead of query positions. */
static size_t find_entries(const sb_kmer_table *table, const uint8_t *subject,
                           sb_scan_cursor *cursor, sb_kmer_hit *hits, size_t capacity) {
    const uint32_t stride = (uint32_t)table->shape.stride;
    size_t count = 0;
    while (cursor->position < cursor->end && count <= capacity / 2) {
        probe_batch probes;
        match_batch matches;
        const uint32_t remaining = (cursor->end - cursor->position + stride - 1) / stride,
                       sample_count = remaining < BATCH_SIZE ? remaining : BATCH_SIZE;
        const size_t probe_count =
            find_present(table, subject, cursor->position, sample_count, probes.positions);
        find_buckets(table, subject, &probes, probe_count);
        if (probe_count) probes.first_entries[0] += cursor->bucket_offset;
        for (size_t i = 0; i < probe_count;) {
            if (capacity - count < SB_SCAN_OUTPUT_RESERVE) {
                *cursor = (sb_scan_cursor){probes.positions[i], cursor->end,
                                           probes.first_entries[i] -
                                               table->bucket_starts[probes.buckets[i]]};
                return count;
            }
            i = compare_fingerprints(table, &probes, i, probe_count, capacity - count, &matches);
            count += write_hits(&matches, table->positions, hits + count);
        }
        *cursor = (sb_scan_cursor){cursor->position + sample_count * stride, cursor->end, 0};
    }
    return count;
}

static size_t find_hits(const sb_kmer_table *table, const uint8_t *subject, sb_scan_cursor *cursor,
                        sb_kmer_hit *hits, size_t capacity) {
    const size_t count = find_entries(table, subject, cursor, hits, capacity);
    const uint32_t *positions = table->positions;
    for (size_t i = 0; i < count; i++) hits[i].query = positions[hits[i].query];
    return count;
}

/* The total score and the best prefix score of a segment that is read outward from the hit. */
typedef struct {
    vec sum, best;
} segment_scores;

SB_INLINE segment_scores concatenate_segments(segment_scores near, segment_scores far) {
    return (segment_scores){V(adds_epi8)(near.sum, far.sum),
                            V(max_epi8)(near.best, V(adds_epi8)(near.sum, far.best))};
}

/* Returns the segment scores of two bases, indexed by the 4-bit XOR of query and subject. */
static segment_scores make_dinucleotide_table(sb_ungapped_filter_scoring scoring, bool backward) {
    int8_t sums[16], best_scores[16];
    for (int bits = 0; bits < 16; bits++) {
        int high = bits & 12 ? scoring.penalty : scoring.reward,
            low = bits & 3 ? scoring.penalty : scoring.reward;
        int near = backward ? low : high, best = near > high + low ? near : high + low;
        sums[bits] = (int8_t)(high + low);
        best_scores[bits] = (int8_t)(best > 0 ? best : 0);
    }
    return (segment_scores){v_load_broadcast(sums), v_load_broadcast(best_scores)};
}

SB_INLINE segment_scores concatenate_directed(segment_scores high, segment_scores low,
                                              bool backward) {
    return backward ? concatenate_segments(low, high) : concatenate_segments(high, low);
}

#define SHIFT_SEGMENT(s, bits)                                                                     \
    ((segment_scores){V(srli_epi64)((s).sum, bits), V(srli_epi64)((s).best, bits)})

/* Scores the 32 bases of each 64-bit lane of differences. The result is in the lane's lowest
 * byte. */
SB_INLINE segment_scores score_32_bases(const uint64_t *differences, segment_scores table,
                                        bool backward) {
    const vec difference_bits = v_load(differences), nibble = V(set1_epi8)(15);
    const vec low = v_and(difference_bits, nibble),
              high = v_and(V(srli_epi64)(difference_bits, 4), nibble);
    segment_scores s = concatenate_directed(
        (segment_scores){V(shuffle_epi8)(table.sum, high), V(shuffle_epi8)(table.best, high)},
        (segment_scores){V(shuffle_epi8)(table.sum, low), V(shuffle_epi8)(table.best, low)},
        backward);
    s = concatenate_directed(SHIFT_SEGMENT(s, 8), s, backward);
    s = concatenate_directed(SHIFT_SEGMENT(s, 16), s, backward);
    return concatenate_directed(SHIFT_SEGMENT(s, 32), s, backward);
}

SB_INLINE uint64_t get_xdrop_mask(segment_scores s, vec xdrop) {
    return v8_compare_greater(V(subs_epi8)(s.best, xdrop), s.sum);
}

constexpr int FLANK_CHUNKS = 3;

static void find_differences(const uint8_t *query, const uint8_t *subject, const sb_kmer_hit *hits,
                             size_t count, uint64_t differences[FLANK_CHUNKS][BATCH_SIZE]) {
    for (size_t i = 0; i < count; i++) {
        const int64_t q = hits[i].query & ~SB_SCAN_NEAR_AMBIGUITY, s = hits[i].subject;
        const uint64_t unambiguous_mask = hits[i].query & SB_SCAN_NEAR_AMBIGUITY ? 0 : UINT64_MAX;
        const uint8_t *q_bytes = query + (q >> 2) - 8, *s_bytes = subject + (s >> 2) - 8;
        SB_UNROLL
        for (int w = 0; w < FLANK_CHUNKS; w++)
            differences[w][i] = sb_packed_load_32_bases(q_bytes + 8 * w, q & 3) ^
                                sb_packed_load_32_bases(s_bytes + 8 * w, s & 3);
        differences[0][i] &= unambiguous_mask;
    }
    for (size_t i = count; i % UINT64_LANES; i++)
        for (int w = 0; w < FLANK_CHUNKS; w++) differences[w][i] = UINT64_MAX;
}

static size_t filter_hits(sb_ungapped_filter_scoring scoring, const uint8_t *query,
                          const uint8_t *subject, sb_kmer_hit *hits, size_t count) {
    const segment_scores backward_table = make_dinucleotide_table(scoring, true),
                         forward_table = make_dinucleotide_table(scoring, false);
    const vec xdrop = V(set1_epi8)(scoring.xdrop), min_score = V(set1_epi8)(scoring.min_score);
    const uint64_t lowest_bytes = UINT64_MAX / 255 >> (64 - VEC_BYTES) / 8 * 8;
    size_t kept_count = 0;
    for (size_t first = 0; first < count; first += BATCH_SIZE) {
        const size_t size = count - first < BATCH_SIZE ? count - first : BATCH_SIZE;
        uint64_t differences[FLANK_CHUNKS][BATCH_SIZE];
        find_differences(query, subject, hits + first, size, differences);
        for (size_t i = 0; i < size; i += UINT64_LANES) {
            segment_scores before = score_32_bases(&differences[0][i], backward_table, true);
            segment_scores after =
                concatenate_segments(score_32_bases(&differences[1][i], forward_table, false),
                                     score_32_bases(&differences[2][i], forward_table, false));
            uint64_t below_cutoff =
                v8_compare_greater(min_score, V(adds_epi8)(before.best, after.best));
            uint64_t bits =
                ~(below_cutoff & get_xdrop_mask(before, xdrop) & get_xdrop_mask(after, xdrop)) &
                lowest_bytes;
            for (; bits; bits &= bits - 1) {
                const size_t lane = i + (size_t)__builtin_ctzll(bits) / 8;
                if (lane < size) hits[kept_count++] = hits[first + lane];
            }
        }
    }
    return kept_count;
}

/* Each packed byte is broadcast to four lanes; each lane masks its two bits and looks up the
 * code. */
static void unpack_bases(const uint8_t *packed, size_t start, size_t count, uint8_t *codes) {
    constexpr int BASES_PER_LOAD = 64; /* in 16 packed bytes */
    static const v_bytes source_bytes = {V_BYTES(V_LANE_INDEX, 4)};
    static const uint8_t code_table[16] = {1, 2, 4, 8, [4] = 2, [8] = 4, [12] = 8};
    const size_t prefix_length = -start % 4 < count ? -start % 4 : count;
    sb_dna_scan_kernels_reference.unpack_bases(packed, start, prefix_length, codes);
    size_t i = prefix_length;
    for (; i + BASES_PER_LOAD <= count; i += VEC_BYTES) {
        vec bits =
            V(shuffle_epi8)(v_load_broadcast(packed + (start + i) / 4), v_load(&source_bytes));
        bits = v_and(bits, V(set1_epi32)(0x030C30C0));
        bits = v_and(v_or(bits, V(srli_epi16)(bits, 4)), V(set1_epi8)(15));
        v_store(codes + i, V(shuffle_epi8)(v_load_broadcast(code_table), bits));
    }
    sb_dna_scan_kernels_reference.unpack_bases(packed, start + i, count - i, codes + i);
}

const sb_dna_scan_kernels SB_VARIANT(sb_dna_scan_kernels) = {find_hits, filter_hits, unpack_bases};
