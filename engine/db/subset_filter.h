/* The criteria by which one alias file, or the command line, selects database sequences. */
#pragma once

#include "engine/db/alias.h"
#include "engine/db/id_list_filter.h"
#include "engine/db/subset.h"

/* A zero-initialized filter passes every sequence. */
typedef struct {
    uint64_t first_oid, last_oid; /* 1-based, inclusive, in the whole database; 0 if unbounded */
    bool has_oid_mask;
    sb_bytes oid_mask; /* one bit per sequence of the volume */
    uint64_t mask_bit_count, membership_bit;
    bool hides_predicted; /* hide deflines with a predicted RefSeq accession (XM_, XP_, XR_) */
    SB_ARRAY(sb_id_list_filter) lists;
} sb_subset_filter;

/* Both functions add the files that they read to `files`. Release `filter` even if they fail. An
 * OIDLIST that is not in the directory of `path` is read from that of `first_volume`. */
sb_status sb_subset_filter_init_from_alias(sb_subset_filter *filter, const sb_alias *alias,
                                           const char *path, const char *first_volume,
                                           sb_file_set *files, sb_error *err);
sb_status sb_subset_filter_init_from_options(sb_subset_filter *filter, const sb_subset *subset,
                                             sb_file_set *files, sb_error *err);
void sb_subset_filter_release(sb_subset_filter *filter);

bool sb_subset_filter_passes_oid(const sb_subset_filter *filter, uint32_t index_in_volume,
                                 uint32_t oid);

static inline bool sb_subset_filter_needs_deflines(const sb_subset_filter *filter) {
    return filter->membership_bit || filter->hides_predicted || filter->lists.count;
}

/* Returns whether MEMB_BIT or OID_MASK_TYPE hides the defline. */
bool sb_subset_filter_hides_defline(const sb_subset_filter *filter, const sb_defline *defline);

bool sb_subset_filter_passes_all_lists(sb_subset_filter *filter, const sb_defline *defline,
                                       sb_buffer *scratch);
bool sb_subset_filter_passes_any_list(sb_subset_filter *filter, const sb_defline *defline,
                                      sb_buffer *scratch);
