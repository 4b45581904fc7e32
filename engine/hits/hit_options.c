#include "engine/hits/hit_options.h"

#include "engine/base/memory.h"

/* Traceback changes scores and so the order, which is why BLAST keeps more subjects than it
 * reports. A list shorter than the default of 500 is a prefix of the default list. */
sb_hit_parameters sb_compute_hit_parameters(const sb_hit_options *options,
                                            const sb_scoring_options *scoring,
                                            bool has_short_lists) {
    int64_t limit = SB_MAX((int64_t)options->max_target_seqs, 500) + 50;
    if (scoring->composition != SB_COMPOSITION_OFF && !has_short_lists) limit = 2 * limit - 50;
    if (scoring->ungapped) limit = options->max_target_seqs;
    const uint32_t preliminary_limit = (uint32_t)SB_MIN(limit, INT32_MAX);
    return (sb_hit_parameters){
        .options = *options,
        .preliminary_limit = preliminary_limit,
        .traceback_limit = options->culling_limit ? UINT32_MAX : preliminary_limit,
        .final_limit = scoring->program->is_iterative ? preliminary_limit
                                                      : (uint32_t)options->max_target_seqs};
}
