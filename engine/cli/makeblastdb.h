/* The makeblastdb command: writes a database from FASTA or FASTQ files, or from other databases. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/db/write/mask_writer.h"

#include <stdint.h>

/* input_type, dbtype and blastdb_version are required. Elsewhere nullptr, 0 and false mean that the
 * option was not specified. */
typedef struct {
    const char *in;         /* whitespace-separated paths, or one existing path; default "-" */
    const char *input_type; /* "fasta" or "blastdb" */
    const char *dbtype;     /* "prot" or "nucl" */
    const char *out, *title, *logfile, *taxid_map, *metadata_output_prefix;
    sb_mask_sources masks;
    bool parse_seqids;
    bool hash_index; /* ignored: BLAST+ uses that index only for lookup by sequence */
    int blastdb_version, oid_masks, taxid;
    int fragments;         /* number of volumes of about equal total length */
    int64_t max_file_sz;   /* bytes */
    bool verbose_warnings; /* include the warnings that BLAST+ does not print */
} sb_makeblastdb_options;

/* Logs to standard output or the log file, and appends lines for standard error to `warnings`. */
sb_status sb_run_makeblastdb(const sb_makeblastdb_options *options, sb_buffer *warnings,
                             sb_error *err);
