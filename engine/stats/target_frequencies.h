/* The target frequencies for two compositions (Yu and Altschul, 2005): those nearest to the
 * matrix's target frequencies that have the compositions as marginals and a relative entropy of
 * 0.44 nats. */
#pragma once

#include "engine/stats/frequency_ratios.h"

/* Sets `logs` for the standard residues, B, Z and J. All frequencies in `query` and `subject` must
 * be positive. Returns false if there is no solution, as when a sequence is nearly all one
 * residue. */
bool sb_compute_target_ratios(sb_log_ratios *logs, const sb_frequency_ratios *ratios,
                              const double *query, const double *subject, sb_isa isa);
