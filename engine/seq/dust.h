/* Symmetric DUST, the low-complexity filter for DNA (Morgulis et al., 2006). */
#pragma once

#include "engine/base/subgroup.h"
#include "engine/seq/input_options.h"
#include "engine/seq/range.h"

/* Sets masked[i] to 1 for each base to mask; `masked` must be zero-initialized. `bases` holds the
 * codes of alphabet.h. In an OpenMP parallel region, a long sequence is split into tasks. */
void sb_dust_compute_mask(sb_dust_options options, const uint8_t *bases, uint32_t length,
                          uint8_t *masked);

/* The two steps of sb_dust_compute_mask, for ranks that divide the work. The first appends the
 * masks of the chunks that this rank owns, and does not communicate. The second takes those of all
 * ranks, in any order. */
void sb_dust_find_partial_ranges(sb_dust_options options, const uint8_t *bases, uint32_t length,
                                 const sb_subgroup *ranks, sb_ranges *ranges);
void sb_dust_merge_partial_ranges(sb_dust_options options, const sb_ranges *ranges, uint32_t length,
                                  uint8_t *masked);

/* Appends dustmasker's ranges to the empty `ranges`. A run of N at either end of the sequence, or
 * longer than the window, is a mask, and DUST runs between such runs. */
void sb_dust_find_ranges(sb_dust_options options, const uint8_t *bases, uint32_t length,
                         sb_ranges *ranges);
