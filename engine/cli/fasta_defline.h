/* The header line of blastdbcmd's FASTA output. */
#pragma once

#include "engine/cli/entry_format.h"

/* Appends the id with its type prefix: ref|NP_1.2|, lcl|s1 or gnl|BL_ORD_ID|7. */
void sb_put_long_id(sb_buffer *out, const sb_defline *defline, bool with_gi);

/* Appends the header line, including its '>', without a newline. */
void sb_put_fasta_defline(sb_buffer *out, const sb_blastdbcmd_options *options,
                          const sb_defline_list *deflines, sb_entry_range range);
