/* Checks the contents of a volume beyond what opening it and searching it require. */
#pragma once

#include "engine/db/volume_set.h"

/* The caller sets the fields up to requires_taxids, and zeroes the rest. */
typedef struct {
    const sb_volume_set *volume_set;
    const sb_volume_entry *volume;
    bool checks_indexes, requires_taxids;

    sb_file_set files;
    sb_bytes id_index; /* mapped on first use */
    sb_defline_list deflines;
    sb_buffer scratch;
} sb_volume_checker;

/* Both return SB_EDATABASE, with the defect in `err`. The first checks the offset tables, the
 * totals and the taxon index. */
sb_status sb_volume_checker_check_tables(const sb_volume_checker *checker, sb_error *err);
sb_status sb_volume_checker_check_sequence(sb_volume_checker *checker, uint32_t index,
                                           sb_error *err);
void sb_volume_checker_release(sb_volume_checker *checker);
