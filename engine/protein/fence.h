/* Computes the subject length in the E-values of gapped tblastn without composition statistics. For
 * traceback, BLAST+ translates only a window around each HSP, with a sentinel (its "fence") at both
 * ends, and restarts with whole frames if an extension reads a sentinel. It uses the end of the
 * last translation as the subject length. An sb_fence belongs to one thread. */
#pragma once

#include "engine/align/subject.h"

typedef struct sb_fence sb_fence;

/* Borrows `model`. */
sb_fence *sb_fence_create(const sb_scoring_model *model);
void sb_fence_destroy(sb_fence *fence); /* accepts nullptr */

/* Returns the subject length that BLAST+ would use, in residues. `hsps` holds the preliminary form
 * of each HSP that was traced back (at least one), and is sorted in place. Overwrites the residues
 * of the latest sb_subject_read_range. */
uint32_t sb_fence_compute_length(sb_fence *fence, const sb_context *context, sb_subject *subject,
                                 sb_hsps *hsps);
