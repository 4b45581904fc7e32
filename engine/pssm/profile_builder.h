/* Converts a PSSM to the sb_profile that a search uses. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/hits/batch.h"
#include "engine/pssm/pssm.h"

/* Appends a profile to `out`, whose length must be a multiple of 8 and remains one. `query_letters`
 * is the hard-masked query, and overwrites the letters of `pssm`. */
void sb_profile_build(sb_pssm *pssm, const uint8_t *query_letters, const sb_scoring_model *model,
                      sb_buffer *out);

/* Builds the profile of `pssm` in the empty `storage`, and makes the only context of `query`, which
 * must be the PSSM's sequence, use it. */
void sb_profile_attach_to_query(sb_pssm *pssm, const sb_scoring_model *model, sb_query *query,
                                sb_buffer *storage);
