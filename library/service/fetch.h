/* Reads one sequence of a handle's database, with blastdbcmd's lookup. */
#pragma once

#include "engine/run/fragment_store.h"
#include "library/scatterblast.h"

/* Appends the id, title and letters at `location`, each with its NUL. Returns SB_EINPUT if there is
 * no such sequence or range. */
sb_status sb_fetch_sequence(const sb_fragment_store *store, scatterblast_location location,
                            sb_buffer *out, sb_error *err);
