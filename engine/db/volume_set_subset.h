#pragma once

#include "engine/db/subset_filter.h"
#include "engine/db/volume_set.h"

/* Marks the sequences that the alias files and `subset` select, and updates volume_set->totals. */
sb_status sb_volume_set_select_subset(sb_volume_set *volume_set, const sb_subset *subset,
                                      sb_error *err);

/* The steps of sb_volume_set_select_subset, for a database that is available only as fragments. */

/* Reads the lists of `subset` and expands their taxa. Adds its files and warnings to `volume_set`.
 * Release `filter` even after a failure. */
sb_status sb_read_option_lists(sb_subset_filter *filter, const sb_subset *subset,
                               sb_volume_set *volume_set, sb_error *err);

/* Narrows the selection of `fragment`, which then points into `storage`. Sets `matched` in the
 * lists of `filter`, and *size to the totals for statistics. */
sb_status sb_fragment_select_subset(sb_fragment *fragment, uint32_t version,
                                    const sb_subset_filter *filter, sb_volume_set *storage,
                                    sb_database_size *size, sb_error *err);

/* Reports a taxon list that matched nothing, and an empty subset. */
sb_status sb_check_subset_result(const sb_subset_filter *filter, uint64_t sequence_count,
                                 sb_buffer *warnings, sb_error *err);
