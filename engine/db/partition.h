/* Divides a database into fragments, identically for every rank and server that has a copy. */
#pragma once

#include "engine/db/database.h"

/* Every database is divided into this many partitions of whole sequences, whatever the layout. Some
 * may be empty. */
constexpr int SB_PARTITION_COUNT = 1 << 16;

typedef struct {
    uint32_t first, end; /* partition indexes */
} sb_partition_range;

typedef SB_ARRAY(sb_partition_range) sb_partition_ranges;

/* Returns the partitions of fragment `fragment_index` in ascending order; the caller frees the
 * result's data. Fragments are interleaved for load balance, because homologs are adjacent in a
 * database and aligning them is much of the work. */
sb_partition_ranges sb_compute_partition_ranges(uint64_t database_letters, int fragment_index,
                                                int fragment_count);

/* Appends the volume views of fragment `fragment_index`, which borrow from `database`. */
sb_status sb_database_map_fragment(const sb_database *database, int fragment_index,
                                   int fragment_count, sb_fragment *fragment, sb_error *err);

uint64_t sb_fragment_count_bytes(const sb_fragment *fragment);

/* Returns SB_EDATABASE if the fingerprints differ. The message names `location`, where `other` is
 * stored. */
sb_status sb_compare_database_copies(const sb_database_info *first, const sb_database_info *other,
                                     const char *name, const char *location, sb_error *err);
sb_status sb_set_copy_mismatch_error(const char *name, const char *location, sb_error *err);
