/* Buffered text output of makeblastdb and blastdbcmd, to a file or standard output. Failures return
 * SB_EOUTPUT. */
#pragma once

#include "engine/base/buffer.h"

#include <stdio.h>

typedef struct {
    sb_buffer text; /* not yet written */
    FILE *file;
    const char *name;
} sb_text_output;

/* Borrows `path`; nullptr and "-" select standard output. */
sb_status sb_text_output_open(sb_text_output *output, const char *path, sb_error *err);
sb_status sb_text_output_flush(sb_text_output *output, sb_error *err);

/* Flushes and closes `output`, which may be zeroed. Returns `status` if that is an error, otherwise
 * the status of closing. */
sb_status sb_text_output_close(sb_text_output *output, sb_status status, sb_error *err);
