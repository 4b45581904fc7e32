/* blastp's approximate preliminary alignment, which allows gaps only in every tenth row and column
 * (Cameron, Williams and Cannane, 2004). BLAST+ uses it for a pair whose ungapped HSPs are far
 * below the cutoff, as with a strict -evalue. It can split or drop an HSP, which changes the rows
 * of a pair that has several. */
#pragma once

#include "engine/align/extender.h"

/* Whether BLAST+ aligns a pair in this way, given its highest `ungapped_score`. */
bool sb_uses_restricted_alignment(const sb_scoring_model *model, const sb_context *context,
                                  int32_t ungapped_score);

/* Replaces the ungapped `hsps` by the extensions that reach the context's cutoff. Leaves `hsps`
 * empty if one scores so close to the cutoff that BLAST+ realigns the pair exactly. */
void sb_extend_restricted(const sb_xdrop_scoring *scoring, const sb_context *context,
                          sb_sequence_view subject, sb_hsps *hsps);
