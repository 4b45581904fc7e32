/* Traceback of an optimal global alignment in linear memory, by recursively finding where it
 * crosses the middle row (Hirschberg, 1975; Myers and Miller, 1988). */
#pragma once

#include "engine/exact/dp_workspace.h"

/* Appends the edit script of an optimal global alignment of the ranges of `hsp` to `edit_scripts`,
 * and stores its offset in `hsp`. */
void sb_hirschberg_trace_alignment(sb_dp_workspace *workspace, sb_hsp *hsp,
                                   sb_edit_scripts *edit_scripts);
