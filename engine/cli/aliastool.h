/* The blastdb_aliastool command: writes alias files, and converts id lists to binary form. */
#pragma once

#include "engine/base/buffer.h"

/* nullptr and 0 mean that the option was not specified. The dbtypes always have a value. */
typedef struct {
    const char *db, *dblist, *dblist_file, *dbtype, *title, *out;
    const char *gilist, *seqidlist, *taxidlist;
    int num_volumes, oid_masks;
    const char *gi_file_in, *gi_file_out;
    const char *seqid_file_in, *seqid_file_out, *seqid_title, *seqid_db, *seqid_dbtype;
    const char *seqid_file_info;
} sb_aliastool_options;

/* Appends text for standard output to `out` and for standard error to `log`, also on failure. */
sb_status sb_run_aliastool(const sb_aliastool_options *options, sb_buffer *out, sb_buffer *log,
                           sb_error *err);
