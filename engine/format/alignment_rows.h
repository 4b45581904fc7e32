/* Renders an alignment as three text rows of equal length: query, midline and subject. */
#pragma once

#include "engine/format/query_report.h"

/* Only SB_MASKS_LOWER_CASE_BOTH shows the subject's masks as well as the query's. */
typedef enum {
    SB_MASK_STYLE_NONE,
    SB_MASK_STYLE_LOWER_CASE,
    SB_MASKS_LOWER_CASE_BOTH,
    SB_MASK_STYLE_X
} sb_mask_style;

/* Sets query_row, midline and subject_row of `query_report` from its current alignment. The current
 * hit must include the aligned subject letters. */
void sb_render_alignment(sb_query_report *query_report, sb_mask_style style);

/* Returns the query letter at `position` of context `context_index`, in lower case if it is masked.
 * In blastn, `position` is on the plus strand. */
int sb_render_query_letter(const sb_query_report *query_report, size_t context_index,
                           int32_t position);
