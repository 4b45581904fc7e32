/* SEG, the low-complexity filter for proteins (Wootton and Federhen, 1993). An sb_seg is one
 * thread's workspace. Residues are codes below SB_MATRIX_DIMENSION. */
#pragma once

#include "engine/seq/input_options.h"
#include "engine/seq/range.h"

/* The SEG parameters that composition-based statistics apply to every subject. */
#define SB_SUBJECT_SEG ((sb_seg_options){true, 10, 1.8, 2.1})

typedef struct sb_seg sb_seg;

sb_seg *sb_seg_create(sb_seg_options options);
void sb_seg_destroy(sb_seg *seg); /* accepts nullptr */

/* Returns the low-complexity ranges, which may overlap. They are valid until the next call. */
const sb_ranges *sb_seg_find_ranges(sb_seg *seg, const uint8_t *residues, uint32_t length);

/* Overwrites the low-complexity ranges of `residues` with X. Returns whether there were any. */
bool sb_seg_mask_residues(sb_seg *seg, uint8_t *residues, uint32_t length);
