/* Converts a scoremat to the rows that a profile database stores. */
#pragma once

#include "engine/db/profile_files.h"
#include "engine/pssm/scoremat.h"

/* Fills the arrays of `profile` that `content` requires, and all else but its word threshold. A
 * scoremat without scores is scored at `scale` with `model`. Fails with SB_EINPUT. Call
 * sb_stored_profile_release() even on failure. */
sb_status sb_stored_profile_init(sb_stored_profile *profile, const char *file_name,
                                 const sb_scoremat *scoremat, sb_profile_content content,
                                 const sb_scoring_model *model, int32_t scale, sb_error *err);
void sb_stored_profile_release(sb_stored_profile *profile);

/* Returns SB_EINPUT if `scoremat` lacks a list that `content` requires, or exceeds a limit. */
sb_status sb_scoremat_check_content(const char *file_name, const sb_scoremat *scoremat,
                                    sb_profile_content content, sb_error *err);
