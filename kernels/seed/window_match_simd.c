#include "kernels/seed/window_match.h"
#include "kernels/simd/vec.h"

constexpr size_t PREFETCH_DISTANCE = 16; /* windows; only the queries exceed the cache */

static void match_windows(const uint8_t *queries, const uint8_t *subjects,
                          const sb_seed_hit *windows, size_t count, int min_matches,
                          uint64_t *identity_masks) {
    const vec query_letter_bits = V(set1_epi8)(SB_UNMATCHED_RESIDUE | 15),
              subject_letter_bits = V(set1_epi8)(15);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            const uint8_t *upcoming = queries + windows[i + PREFETCH_DISTANCE].query_position;
            __builtin_prefetch(upcoming);
            __builtin_prefetch(upcoming + SB_MATCH_WINDOW_LENGTH - 1);
        }
        uint64_t identities = 0, matches = 0, unmatched = 0;
        SB_UNROLL for (int column = 0; column < SB_MATCH_WINDOW_LENGTH; column += VEC_BYTES) {
            const vec query = v_load(queries + windows[i].query_position + column),
                      subject = v_load(subjects + windows[i].subject_position + column);
            identities |= v8_compare_equal(query, subject) << column;
            unmatched |= v8_compare_equal(query, V(set1_epi8)(SB_UNMATCHED_RESIDUE)) << column;
            matches |= v8_compare_equal(v_and(query, query_letter_bits),
                                        v_and(subject, subject_letter_bits))
                       << column;
        }
        const int credit = __builtin_popcountll(unmatched) / SB_UNMATCHED_COLUMNS_PER_MATCH;
        identity_masks[i] =
            identities & -(uint64_t)(__builtin_popcountll(matches) + credit >= min_matches);
    }
}

const sb_window_match_kernels SB_VARIANT(sb_window_match_kernels) = {match_windows};
