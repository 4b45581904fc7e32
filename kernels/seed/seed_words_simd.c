#include "kernels/seed/seed_words.h"
#include "kernels/simd/vec_compress.h"
#include "kernels/simd/vec_lanes.h"
#include "kernels/simd/vec_transpose.h"

static void encode_residues(const uint8_t *codes, size_t count, const uint8_t table[32],
                            uint8_t *encoded) {
    if (count < VEC_BYTES) {
        sb_word_kernels_reference.encode_residues(codes, count, table, encoded);
        return;
    }
    const v8_table encoding = v8_table_load(table);
    const vec low_bits = V(set1_epi8)(31), last = v_load(codes + count - VEC_BYTES);
    for (size_t i = 0; i + VEC_BYTES < count; i += VEC_BYTES)
        v_store(encoded + i, v8_look_up(encoding, v_and(v_load(codes + i), low_bits)));
    v_store(encoded + count - VEC_BYTES, v8_look_up(encoding, v_and(last, low_bits)));
}

/* For consecutive words, loads the reduced letter at match position weight - 1 - index_from_end, or
 * 0 if that is negative. */
SB_INLINE vec load_reduced_letters(const uint8_t *words, const sb_spaced_seed *shape,
                                   int index_from_end) {
    const int k = shape->weight - 1 - index_from_end;
    return v_and(v_load(words + shape->offsets[k < 0 ? 0 : k]), V(set1_epi8)(k < 0 ? 0 : 15));
}

/* Keys are assembled in bytes and then widened to 32 bits. A rejected word gets SB_REDUCED_OTHER as
 * its last letter. */
static size_t list_words(const uint8_t *subjects, size_t count, const sb_spaced_seed *shape,
                         uint16_t first_letter_mask, sb_word_list words) {
    uint8_t reject_table[16];
    for (int reduced_letter = 0; reduced_letter < 16; reduced_letter++)
        reject_table[reduced_letter] =
            first_letter_mask >> reduced_letter & 1 ? 0 : SB_REDUCED_OTHER;
    const sb_spaced_seed local_shape = *shape;
    const vec reject_vector = v_load_broadcast(reject_table), ramp = lanes_make_ramp(1, 1);
    size_t word_count = 0;
    for (size_t position = 0; position < count; position += VEC_BYTES) {
        __builtin_prefetch(subjects + position + SB_WORD_CHUNK_SIZE, 0, 2);
        vec reduced_letters[SB_MAX_SEED_WEIGHT],
            max_letter = (vec)v8_shuffle(reject_vector, v_load(subjects + position));
        SB_UNROLL for (int index_from_end = 0; index_from_end < SB_MAX_SEED_WEIGHT;
                       index_from_end++) {
            reduced_letters[index_from_end] =
                load_reduced_letters(subjects + position, &local_shape, index_from_end);
            max_letter = V(max_epu8)(max_letter, reduced_letters[index_from_end]);
        }
        vec8 is_rejected = (vec8)max_letter == SB_REDUCED_OTHER;
        for (int offset = local_shape.unmasked_start; offset < local_shape.unmasked_end; offset++)
            is_rejected |= (vec8)v_load(subjects + position + offset) == SB_REDUCED_OTHER;
        const vec last = v_or(reduced_letters[0], (vec)(is_rejected & SB_REDUCED_OTHER));
        const vec low = v_or(V(slli_epi16)(reduced_letters[1], 4), last);
        const vec high = v_or(V(slli_epi16)(reduced_letters[3], 4), reduced_letters[2]);
        SB_UNROLL for (int half = 0; half < 2; half++) {
            const vec offsets =
                v_or(v_interleave(1, half, ramp, v_zero()), lanes_broadcast(2, (int)position));
            const vec upper = v_or(V(slli_epi16)(offsets, 4),
                                   v_interleave(1, half, reduced_letters[4], v_zero()));
            SB_UNROLL for (int quarter = 0; quarter < 2; quarter++) {
                const vec32 word =
                    (vec32)v_interleave(2, quarter, v_interleave(1, half, low, high), upper);
                word_count += v32_compress_store(words + word_count, word,
                                                 v32_compare_positive(~word & SB_REDUCED_OTHER));
            }
        }
    }
    return word_count;
}

static void find_letters_within_margin(const sb_query_seed *seeds, size_t count,
                                       const uint16_t *rows, const sb_word_scores *scores,
                                       sb_reduced_letter_masks *masks) {
    for (size_t first = 0; first < count; first += VEC_BYTES) {
        size_t lane_count = count - first < VEC_BYTES ? count - first : VEC_BYTES;
        uint32_t starts[VEC_BYTES] = {};
        uint8_t score_margins[VEC_BYTES] = {};
        for (size_t i = 0; i < lane_count; i++) {
            sb_query_seed seed = seeds[first + i];
            starts[i] = rows[seed.position] * (uint32_t)sizeof *scores;
            score_margins[i] =
                (uint8_t)(seed.score_margin < UINT8_MAX ? seed.score_margin : UINT8_MAX);
        }
        vec deficits[16], margin_vector = v_load(score_margins);
        v_gather_columns((const uint8_t *)scores, starts, deficits, 1);
        uint64_t *out = masks[first / 64].masks, valid_mask = UINT64_MAX >> (64 - lane_count);
        SB_UNROLL for (int reduced_letter = 0; reduced_letter < 16; reduced_letter++) {
            uint64_t lane_mask =
                v8_compare_equal(V(max_epu8)(deficits[reduced_letter], margin_vector),
                                 margin_vector) &
                valid_mask;
            out[reduced_letter] = (first % 64 ? out[reduced_letter] : 0) | lane_mask << first % 64;
        }
    }
}

/* values[i] = table[indices[i] >> shift & mask], followed by one vector of zeros. Scalar loads are
 * faster than the gather instructions. */
SB_INLINE void gather_entries(const uint32_t *table, const uint32_t *indices, int shift,
                              uint32_t mask, size_t count, uint32_t *values) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) values[i] = table[indices[i] >> shift & mask];
    v_store(values + count, v_zero());
}

SB_INLINE vec32 get_last_letter_bit(vec32 words) { return 1 << (words & 15); }

static void look_up_words(const sb_word_lookup_table *table, const sb_word_list words, size_t count,
                          sb_word_matches *matches) {
    uint32_t *matched_words = matches->offsets, *prefixes = matches->entries;
    gather_entries(table->prefixes, words, 4, 0xFFFF, count, prefixes);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i += V32_LANES) {
        const vec32 word = (vec32)v_load(words + i), prefix = (vec32)v_load(prefixes + i);
        const uint32_t match_mask = v32_compare_positive(prefix & get_last_letter_bit(word));
        v32_compress_store(matched_words + kept_count, word, match_mask);
        kept_count += v32_compress_store(prefixes + kept_count, prefix, match_mask);
    }
    matches->count = kept_count;
    for (size_t i = 0; i < kept_count; i += V32_LANES) {
        const vec32 word = (vec32)v_load(matched_words + i), prefix = (vec32)v_load(prefixes + i);
        const vec32 start = (vec32)V(srli_epi32)((vec)prefix, SB_REDUCED_ALPHABET_SIZE)
                            << table->unit_bits;
        v_store(matches->entries + i,
                (vec)(start + v32_count_bits(prefix & (get_last_letter_bit(word) - 1))));
        v_store(matches->offsets + i, V(srli_epi32)((vec)word, SB_WORD_KEY_BITS));
    }
}

static void pop_entries(const sb_word_lookup_table *table, sb_word_matches *matches,
                        sb_word_list seeds) {
    const size_t count = matches->count;
    gather_entries(table->entries, matches->entries, 0, UINT32_MAX, count, seeds);
    size_t remaining = 0;
    for (size_t i = 0; i < count; i += V32_LANES) {
        const vec32 offsets = (vec32)v_load(matches->offsets + i), entry = (vec32)v_load(seeds + i);
        const vec32 distance = (vec32)V(srli_epi32)((vec)entry, SB_ENTRY_POSITION_BITS);
        const vec32 next = (vec32)V(add_epi32)(v_load(matches->entries + i), (vec)distance);
        const vec position = (vec)(entry & ((1 << SB_ENTRY_POSITION_BITS) - 1));
        v_store(seeds + i, v_or(V(slli_epi32)((vec)offsets, SB_WORD_KEY_BITS), position));
        const uint32_t has_next_mask = v32_compare_positive(distance);
        v32_compress_store(matches->entries + remaining, next, has_next_mask);
        remaining += v32_compress_store(matches->offsets + remaining, offsets, has_next_mask);
    }
    matches->count = remaining;
}

const sb_word_kernels SB_VARIANT(sb_word_kernels) = {
    encode_residues, list_words, find_letters_within_margin, look_up_words, pop_entries};
