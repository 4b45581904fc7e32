/* Finds the optimal local alignment of a pair, then recursively the suboptimal ones in the
 * rectangles around it. Memory is linear in the sequence lengths. An sb_local_aligner is one
 * thread's workspace. */
#pragma once

#include "engine/exact/dp_workspace.h"

typedef struct {
    sb_dp_workspace workspace;
    sb_extender extender;
    SB_ARRAY(sb_dp_rectangle) rectangles;
} sb_local_aligner;

void sb_local_aligner_init(sb_local_aligner *aligner, sb_isa isa);
void sb_local_aligner_release(sb_local_aligner *aligner);

typedef struct {
    sb_dp_sequence_pair sequences;
    sb_dp_rectangle rectangle;    /* an alignment may extend beyond it and overlap another */
    int32_t min_score;            /* at least 1 */
    int32_t min_suboptimal_score; /* for all but the first HSP; INT32_MAX for none */
    sb_hsp hsp_template;          /* supplies all fields except score and coordinates */
} sb_local_alignment_request;

/* Appends the HSPs to `out`, and their edit scripts to `edit_scripts` unless it is nullptr. The
 * first HSP scores at least as high as any alignment within request->rectangle. */
void sb_local_aligner_find_hsps(sb_local_aligner *aligner,
                                const sb_local_alignment_request *request, sb_hsps *out,
                                sb_edit_scripts *edit_scripts);

/* Appends the edit script of `hsp`, which was found without traceback. `sequences` must be trimmed
 * to its ranges. If hsp->score was rounded down, it is restored to the exact score. */
void sb_local_aligner_trace_hsp(sb_local_aligner *aligner, sb_dp_sequence_pair sequences,
                                sb_hsp *hsp, sb_edit_scripts *edit_scripts);
