#include "kernels/seed/nucleotide_scan.h"

static bool is_fingerprint_match(const sb_kmer_shape *shape, uint16_t a, uint16_t b) {
    for (int i = 0; i < SB_FINGERPRINT_MASK_COUNT; i++)
        if (((a ^ b) & shape->fingerprint_masks[i]) == 0) return true;
    return false;
}

static size_t find_hits(const sb_kmer_table *table, const uint8_t *subject, sb_scan_cursor *cursor,
                        sb_kmer_hit *hits, size_t capacity) {
    const sb_kmer_shape *shape = &table->shape;
    size_t count = 0;
    for (; cursor->position < cursor->end;
         cursor->position += (uint32_t)shape->stride, cursor->bucket_offset = 0) {
        uint64_t bases =
            sb_packed_load_29_bases(subject, (int64_t)cursor->position - shape->left_flank);
        uint64_t hash = sb_kmer_compute_hash(shape, bases), bit = hash >> table->presence_shift;
        if (table->presence && !(table->presence[bit / 64] >> bit % 64 & 1)) continue;
        const uint32_t *bucket = &table->bucket_starts[hash >> table->bucket_shift];
        for (; bucket[0] + cursor->bucket_offset < bucket[1]; cursor->bucket_offset++) {
            uint32_t entry = bucket[0] + cursor->bucket_offset;
            if (count == capacity) return count;
            if (is_fingerprint_match(shape, table->fingerprints[entry],
                                     sb_kmer_get_fingerprint(shape, bases)))
                hits[count++] = (sb_kmer_hit){table->positions[entry], cursor->position};
        }
    }
    return count;
}

/* Adds the best score of one flank to *total. Returns whether an X-drop extension could continue
 * past the flank. */
static bool score_flank(sb_ungapped_filter_scoring scoring, const uint8_t *query,
                        const uint8_t *subject, sb_kmer_hit hit, int step, int *total) {
    int sum = 0, best = 0;
    for (int i = 0; i < (step < 0 ? SB_UNGAPPED_FILTER_LEFT : SB_UNGAPPED_FILTER_RIGHT); i++) {
        int64_t offset = step < 0 ? -1 - i : i;
        bool is_match = sb_packed_get_base(query, hit.query + offset) ==
                        sb_packed_get_base(subject, hit.subject + offset);
        sum += is_match ? scoring.reward : scoring.penalty;
        if (sum > best) best = sum;
    }
    *total += best;
    return sum >= best - scoring.xdrop;
}

static size_t filter_hits(sb_ungapped_filter_scoring scoring, const uint8_t *query,
                          const uint8_t *subject, sb_kmer_hit *hits, size_t count) {
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        int total = 0;
        if (hits[i].query & SB_SCAN_NEAR_AMBIGUITY ||
            score_flank(scoring, query, subject, hits[i], -1, &total) ||
            score_flank(scoring, query, subject, hits[i], 1, &total) || total >= scoring.min_score)
            hits[kept_count++] = hits[i];
    }
    return kept_count;
}

static void unpack_bases(const uint8_t *packed, size_t start, size_t count, uint8_t *codes) {
    for (size_t i = 0; i < count; i++)
        codes[i] = (uint8_t)(1 << sb_packed_get_base(packed, (int64_t)(start + i)));
}

const sb_dna_scan_kernels sb_dna_scan_kernels_reference = {find_hits, filter_hits, unpack_bases};
