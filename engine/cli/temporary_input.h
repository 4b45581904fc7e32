/* Gives data from an archive or a search strategy a path, so that the readers of files can read it.
 */
#pragma once

#include "engine/cli/options.h"
#include "engine/format/archive_reader.h"

/* Both write an unlinked temporary file, and set *path to a name for it. `invocation` owns the two.
 */
sb_status sb_create_temporary_input(sb_invocation *invocation, const sb_buffer *contents,
                                    const char **path, sb_error *err);
sb_status sb_create_temporary_fasta(sb_invocation *invocation,
                                    const sb_archive_sequences *sequences, bool is_protein,
                                    const char **path, sb_error *err);
