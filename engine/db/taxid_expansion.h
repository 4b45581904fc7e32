/* Finds the descendants of taxa in NCBI's taxonomy4blast.sqlite3. */
#pragma once

#include "engine/db/id_list_filter.h"

/* Adds all descendants of the taxa in `list` to it, and the file to `files`. If the file is not in
 * the search path or is unusable, appends a line to `warnings` instead. */
void sb_expand_taxids(sb_id_list_filter *list, sb_file_set *files, sb_buffer *warnings);
