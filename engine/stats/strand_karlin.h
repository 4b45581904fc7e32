/* The ungapped Karlin-Altschul parameters of one DNA strand.
 *
 * In exact arithmetic they are equal for both strands of a query. In BLAST+ the two lambdas differ
 * in the last bits, which determines the order of hits with equal scores. To reproduce that order,
 * every operation here rounds as its counterpart in BLAST+ does, on any machine. */
#pragma once

#include "engine/stats/scoring_model.h"

/* `counts` is indexed by base code, and its entry for N is 0. Returns false if no statistics
 * exist. */
bool sb_compute_strand_karlin(const sb_scoring_model *model, const double *counts,
                              sb_karlin *karlin);
