/* Builds the PSSM of a query from the profiles that it aligns with (Boratyn et al., 2012). */
#pragma once

#include "engine/db/database.h"
#include "engine/hits/hit.h"
#include "engine/pssm/pssm.h"
#include "engine/stats/context.h"

/* `hits` are those of `query` in `database`, which was opened with SB_PROFILES_OBSERVATIONS. Only
 * alignments below `inclusion_evalue` count. Returns a PSSM on the scale of `model` that the caller
 * frees with free(), or nullptr if its scores have no Karlin-Altschul parameters. */
sb_pssm *sb_compute_domain_pssm(const sb_database *database, const sb_hit_list *hits,
                                double inclusion_evalue, const sb_context *query,
                                const sb_scoring_model *model);
