/* Estimates a PSSM from a multiple alignment, with column-specific pseudocounts (Altschul et al.,
 * 2009). */
#pragma once

#include "engine/pssm/msa.h"
#include "engine/pssm/psi_options.h"
#include "engine/pssm/pssm.h"

/* Purges `msa` in place first. Returns a PSSM that the caller frees with free(), or nullptr if its
 * scores have no Karlin-Altschul parameters. */
sb_pssm *sb_pssm_estimate_from_msa(sb_msa *msa, const sb_scoring_model *model,
                                   const sb_psi_options *psi);

/* Completes `pssm`, whose observed_frequencies are counts of independent observations, or all 0 in
 * a column without any. Returns false if its scores have no Karlin-Altschul parameters. */
bool sb_pssm_estimate_from_counts(sb_pssm *pssm, const sb_scoring_model *model);
