/* The dustmasker and segmasker commands: find low-complexity ranges in a FASTA file or a
 * database. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/seq/input_options.h"

/* In the order of the choices of -outfmt. */
typedef enum {
    SB_MASK_FORMAT_INTERVAL,
    SB_MASK_FORMAT_FASTA,
    SB_MASK_FORMAT_INFO_BER,
    SB_MASK_FORMAT_INFO_TEXT,
    SB_MASK_FORMAT_INFO_XML,
    SB_MASK_FORMAT_LOCATION_BER,
    SB_MASK_FORMAT_LOCATION_TEXT,
    SB_MASK_FORMAT_LOCATION_XML,
    SB_MASK_FORMAT_TABLE
} sb_mask_format;

typedef struct {
    const char *in, *out;
    const char *infmt; /* "fasta" or "blastdb" */
    sb_mask_format outfmt;
    bool parse_seqids, hard_masking;
    sb_dust_options dust;
    sb_seg_options seg;
} sb_masker_options;

/* Runs segmasker if `protein`, else dustmasker. Appends lines for standard error to `warnings`. */
sb_status sb_run_masker(const sb_masker_options *options, bool protein, sb_buffer *warnings,
                        sb_error *err);
