/* The blastdbcmd command: lists databases, or prints one's summary or its entries. */
#pragma once

#include "engine/db/database.h"

/* A string that has no default is nullptr if not specified. */
typedef struct {
    const char *db;
    const char *dbtype; /* "prot", "nucl" or "guess" */
    const char *entry, *entry_batch, *ipg, *ipg_batch, *taxids, *taxidlist;
    const char *list, *list_outfmt, *metadata_output_prefix;
    const char *range;  /* "start-stop" or "start-", 1-based */
    const char *strand; /* "plus" or "minus" */
    const char *outfmt, *out;
    const char *mask_sequence_with; /* nullptr if not specified */
    int line_length;
    bool info, exact_length, metadata, tax_info, show_blastdb_search_path;
    bool recursive, remove_redundant_dbs;
    bool no_taxid_expansion, get_dups, target_only, ctrl_a, long_seqids;
} sb_blastdbcmd_options;

/* Appends lines for standard error to `warnings`, also on failure. While the database is open,
 * *active_database points to it, so that a signal handler can diagnose faults caused by changes to
 * its mapped files. */
sb_status sb_run_blastdbcmd(const sb_blastdbcmd_options *options,
                            const sb_database *volatile *active_database, sb_buffer *warnings,
                            sb_error *err);
