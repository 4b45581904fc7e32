/* The makeprofiledb command: writes a profile database from a list of scoremat files. */
#pragma once

#include "engine/base/buffer.h"

typedef struct {
    const char *in, *out, *title, *logfile, *taxid_map;
    const char *dbtype; /* "rps" or "delta" */
    int blastdb_version, max_smp_vol, taxid;
    bool index;
    double threshold;
    bool force; /* `threshold` overrides that of each scoremat */
    /* For scoremats that lack them. Gap costs of 0 select the matrix's. */
    const char *matrix;
    int gap_open, gap_extend;
    double scale;
    double obsr_threshold;
    bool exclude_invalid;
} sb_makeprofiledb_options;

/* Logs to standard output or the log file, and appends lines for standard error to `warnings`. */
sb_status sb_run_makeprofiledb(const sb_makeprofiledb_options *options, sb_buffer *warnings,
                               sb_error *err);
