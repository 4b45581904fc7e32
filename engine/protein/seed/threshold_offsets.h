/* Raises the word threshold near stop codons and masked residues of a translated query, where few
 * hits occur. */
#pragma once

#include "engine/stats/context.h"

constexpr uint8_t SB_NO_SEED_OFFSET = UINT8_MAX; /* the position is never a seed */

/* Sets offsets[i], which is initially 0, to the amount added to the word threshold at position i of
 * `context`. `open_frame_length` is that of its sb_seed_thresholds. */
void sb_compute_threshold_offsets(const sb_context *context, uint32_t open_frame_length,
                                  uint8_t *offsets);
