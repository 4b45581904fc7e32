#include "kernels/seed/ungapped_scan.h"

constexpr int LANES = 16;

static size_t find_segments(const sb_striped_profile *profile, const uint8_t *subjects,
                            uint32_t first, size_t count, sb_segment_ends *ends) {
    const size_t period = profile->period;
    int best[SB_STRIPED_MAX_PERIOD * LANES + 1] = {}; /* best[i]: segments ending at i - 1 */
    size_t end_count = 0;
    for (ptrdiff_t position = (ptrdiff_t)first - SB_MAX_SEGMENT_LENGTH;
         position < (ptrdiff_t)(first + count); position++) {
        const int8_t *scores = profile->scores + subjects[position] % SB_STRIPED_ALPHABET_SIZE *
                                                     sb_striped_profile_get_row_size(LANES, period);
        for (size_t i = period * LANES; i-- > 0;) {
            int score = best[i] + scores[i % period * LANES + i / period];
            best[i + 1] = score < 0 ? 0 : score > UINT8_MAX ? UINT8_MAX : score;
        }
        for (size_t column = 0; column < period && position >= first; column++) {
            sb_segment_ends entry = {.subject_position = (uint32_t)position,
                                     .column = (uint8_t)column};
            for (size_t lane = 0; lane < LANES; lane++) {
                int score = best[lane * period + column + 1];
                if (score > profile->cutoff) entry.lane_mask |= (uint64_t)1 << lane;
                if (score > INT8_MAX) entry.is_high_scoring = true;
            }
            if (entry.lane_mask) ends[end_count++] = entry;
        }
    }
    return end_count;
}

static uint64_t find_seeds(const sb_word_profile *words, size_t query_position,
                           const uint8_t *subject) {
    uint64_t bits = 0;
    for (size_t i = 0; i < SB_WORDS_PER_MASK; i++) {
        int deficit = 0;
        for (int k = 0; k < words->shape->weight; k++) {
            size_t position = i + (size_t)words->shape->offsets[k];
            deficit +=
                words->deficits[subject[position] % 16 * words->stride + query_position + position];
        }
        if ((deficit < UINT8_MAX ? deficit : UINT8_MAX) <= words->score_margins[query_position + i])
            bits |= (uint64_t)1 << i;
    }
    return bits;
}

const sb_ungapped_scan_kernels sb_ungapped_scan_kernels_reference = {LANES, find_segments,
                                                                     find_seeds};
