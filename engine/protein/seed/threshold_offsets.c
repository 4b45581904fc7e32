#include "engine/protein/seed/threshold_offsets.h"

#include "engine/base/memory.h"
#include "engine/protein/seed/fitted_constants.h"
#include "engine/protein/seed/plan.h"
#include "kernels/math/elementary.h"

/* Returns how much residue `code` lowers the log odds of a random hit covering it, in 1/4 nat. */
static int get_residue_penalty(uint8_t code) {
    return code == SB_RESIDUE_STOP ? 5 : code == SB_RESIDUE_X;
}

static void compute_marginal_offsets(const sb_context *context, uint8_t *offsets) {
    constexpr int HIT_LENGTH = 32;
    constexpr int START_COUNT = HIT_LENGTH - 6;
    constexpr int MAX_PENALTY = 31;
    constexpr int UNIT_ODDS = 1 << 24;
    static_assert((int)HIT_LENGTH <= SB_CONTEXT_PADDING,
                  "HIT_LENGTH must not exceed the context padding");
    const double units_per_nat = 3;
    uint32_t odds_by_penalty[MAX_PENALTY + 1] = {UNIT_ODDS};
    for (int i = 1; i <= MAX_PENALTY; i++) odds_by_penalty[i] = odds_by_penalty[i - 1] / 128 * 101;

    /* Ring buffer of the odds of the last START_COUNT hits, which contain the word at `start`. */
    uint32_t recent_odds[START_COUNT] = {}, sum = 0;
    int penalty = 0;
    for (int64_t start = 1 - HIT_LENGTH; start < context->length; start++) {
        penalty += get_residue_penalty(context->residues[start + HIT_LENGTH - 1]) -
                   get_residue_penalty(context->residues[start - 1]);
        uint32_t *oldest = &recent_odds[(start + HIT_LENGTH) % START_COUNT];
        sum -= *oldest;
        sum += *oldest = odds_by_penalty[SB_MIN(penalty, MAX_PENALTY)];
        if (start >= 0)
            offsets[start] =
                (uint8_t)(units_per_nat * sb_log((double)UNIT_ODDS * START_COUNT / sum) + 0.5);
    }
}

static void compute_significant_offsets(const sb_context *context, uint32_t open_frame_length,
                                        uint8_t *offsets) {
    for (uint32_t start = 0, end; start < context->length; start = end + 1) {
        end = sb_context_find_stop_codon(context, start);
        const uint32_t length = end - start;
        if (!length || length >= open_frame_length) continue;
        const double offset = OPEN_FRAME_WORD_UNITS * sb_log((double)open_frame_length / length);
        memset(offsets + start,
               length * MAX_OPEN_FRAME_RATIO < open_frame_length ? SB_NO_SEED_OFFSET : (int)offset,
               length);
    }
}

void sb_compute_threshold_offsets(const sb_context *context, uint32_t open_frame_length,
                                  uint8_t *offsets) {
    if (open_frame_length)
        compute_significant_offsets(context, open_frame_length, offsets);
    else
        compute_marginal_offsets(context, offsets);
}
