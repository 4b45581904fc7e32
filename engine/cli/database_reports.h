/* The reports of blastdbcmd that describe whole databases. Each appends its text to `out`. */
#pragma once

#include "engine/cli/blastdbcmd.h"

/* -tax_info: a line in `format` for each taxon. */
sb_status sb_put_taxon_report(const sb_database *database, const char *format, sb_buffer *out,
                              sb_error *err);

/* -list. A database that cannot be opened gets a line in `warnings`; the others are still listed,
 * and the result is SB_EDATABASE. */
sb_status sb_put_database_list(const sb_blastdbcmd_options *options, sb_buffer *out,
                               sb_buffer *warnings, sb_error *err);

void sb_put_search_path_report(sb_buffer *out); /* -show_blastdb_search_path */
