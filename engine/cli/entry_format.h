/* Formats one database entry according to blastdbcmd's -outfmt. */
#pragma once

#include "engine/cli/blastdbcmd.h"
#include "engine/db/defline.h"
#include "engine/db/taxonomy.h"
#include "engine/db/volume.h"

typedef struct {
    uint32_t start, end; /* 0-based, half-open; end == 0 selects the whole sequence */
    bool is_minus_strand;
    const char *mask_algorithm; /* from -entry_batch; overrides -mask_sequence_with */
} sb_entry_range;

typedef struct {
    const sb_blastdbcmd_options *options;
    bool is_fasta;
    bool uses_deflines; /* if false, a merged entry prints one line, not one per defline */
    sb_taxonomy taxonomy;
    const sb_mask_catalog *masks;
    sb_buffer sequence;
} sb_entry_format;

/* Returns SB_EINPUT for an unknown specifier. The caller releases `format`, also on failure. */
sb_status sb_entry_format_init(sb_entry_format *format, const sb_blastdbcmd_options *options,
                               sb_error *err);

/* Borrows `masks`. Returns SB_EINPUT unless it has the algorithms of -mask_sequence_with and %m. */
sb_status sb_entry_format_set_masks(sb_entry_format *format, const sb_mask_catalog *masks,
                                    sb_error *err);
void sb_entry_format_release(sb_entry_format *format); /* accepts a zeroed format */

void sb_entry_print(sb_entry_format *format, const sb_volume *volume, uint32_t index,
                    const sb_defline_list *deflines, sb_entry_range range, sb_buffer *out);

/* Appends the name that %S, %L, %B or %K selects, or N/A. */
void sb_put_taxon_name(sb_buffer *out, const sb_taxonomy *taxonomy, uint32_t taxid, char specifier);
