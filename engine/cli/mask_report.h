/* The output formats of dustmasker and segmasker. */
#pragma once

#include "engine/cli/masker.h"
#include "engine/db/defline.h"
#include "engine/seq/range.h"

typedef struct {
    const sb_masker_options *options;
    bool protein;
    sb_writer writer;
    bool has_locations; /* a sequence had masks */
    sb_buffer label;    /* the current sequence's defline or encoded ID */
} sb_mask_report;

/* This and the next two functions append to `out`, which may be flushed between the calls. */
void sb_mask_report_begin(sb_mask_report *report, const sb_masker_options *options, bool protein,
                          sb_buffer *out);

/* `letters` holds the codes of alphabet.h; `ranges` may overlap. */
void sb_mask_report_add_sequence(sb_mask_report *report, const sb_defline *defline,
                                 sb_bytes letters, const sb_ranges *ranges);
void sb_mask_report_end(sb_mask_report *report);
void sb_mask_report_release(sb_mask_report *report); /* accepts a zeroed report */
