/* The blastdbcheck command: checks databases for corruption. */
#pragma once

#include "engine/base/buffer.h"

/* nullptr, 0 and false mean that the option was not specified. */
typedef struct {
    const char *db, *dir;
    const char *dbtype; /* "prot", "nucl" or "guess" */
    int verbosity, stride, random, ends;
    bool recursive, full, no_isam, legacy, must_have_taxids;
} sb_blastdbcheck_options;

/* Appends the report to `log`. Returns SB_EINPUT, BLAST+'s exit status, if a check failed. */
sb_status sb_run_blastdbcheck(const sb_blastdbcheck_options *options, sb_buffer *log,
                              sb_error *err);
