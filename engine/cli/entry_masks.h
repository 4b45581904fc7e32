/* The masks of a database entry in blastdbcmd: -mask_sequence_with and the %m field. */
#pragma once

#include "engine/db/mask_catalog.h"

/* Returns SB_EINPUT unless `catalog` has `algorithm`, an ID or a name from option_name. */
sb_status sb_entry_masks_check_algorithm(const sb_mask_catalog *catalog, sb_bytes algorithm,
                                         const char *option_name, sb_error *err);

/* Returns the masks that `algorithm` has for sequence `index`. */
sb_subject_masks sb_entry_masks_get(const sb_mask_catalog *catalog, sb_bytes algorithm,
                                    const sb_volume *volume, uint32_t index);

/* Converts the masked letters to lowercase. `letters` holds positions [start, start + length) of
 * the sequence, in reverse order if `is_reversed`. */
void sb_entry_masks_apply(sb_subject_masks masks, uint32_t start, uint32_t length, bool is_reversed,
                          char *letters);

/* Appends "start-end;" for each 0-based, half-open range, or "none". */
void sb_entry_masks_put_ranges(sb_buffer *out, sb_subject_masks masks);
