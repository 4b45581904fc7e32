/* Post-processes the formats in which one query's output depends on the results of other queries:
 * SAM, archives and PSI-BLAST's XML; and those with a file per query. The report is written to an
 * intermediate file, which a final pass converts to the output. */
#pragma once

#include "engine/base/status.h"
#include "engine/format/search_description.h"

/* Reads the regular file `intermediate_fd` from offset 0 and writes the output to `out_fd`, which
 * is -out `out_path`. Leaves both descriptors open. Returns false, and sets errno, if I/O fails. */
typedef bool sb_postprocessor(int intermediate_fd, int out_fd, const char *out_path);

/* Returns nullptr if the format needs no post-processing. */
sb_postprocessor *sb_get_postprocessor(const sb_search_description *search, uint64_t query_count);

sb_postprocessor sb_copy_intermediate; /* copies verbatim */
