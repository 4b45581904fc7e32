/* Writes the binary GI and id lists of blastdb_aliastool. id_list_filter.h reads them. */
#pragma once

#include "engine/cli/aliastool.h"

/* The input may be text or binary. *gi_count is the number of distinct GIs. */
sb_status sb_convert_gi_list(const char *input_path, const char *output_path, size_t *gi_count,
                             sb_error *err);

/* Converts options->seqid_file_in. With options->seqid_db, omits the ids that it lacks. */
sb_status sb_convert_id_list(const sb_aliastool_options *options, const char *output_path,
                             sb_error *err);

/* Appends the header fields of a binary id list to `out`. */
sb_status sb_describe_id_list(const char *path, sb_buffer *out, sb_error *err);
