/* A server's in-memory copy of a database or of one fragment, independent of the database files. It
 * is read-only once loaded, so any thread may use it. */
#pragma once

#include "engine/db/partition.h"
#include "engine/db/serialized_fragment.h"
#include "engine/remote/server_options.h"

typedef struct {
    sb_database_info database_info;
    sb_mask_catalog masks;
    bool protein;
    uint32_t fragment_index, fragment_count;
    sb_partition_ranges ranges;
    uint32_t *first_oids; /* of each partition in `ranges`, and of the one after each range */
    sb_fragment_file serialized;
    sb_fragment volumes;
} sb_served_fragment;

/* The caller calls sb_served_fragment_release, also on failure. */
sb_status sb_served_fragment_load(sb_served_fragment *fragment, const sb_serve_options *options,
                                  sb_error *err);
void sb_served_fragment_release(sb_served_fragment *fragment);

/* Appends the volume views of `range` to `volumes`. `range` is untrusted: returns false unless it
 * is non-empty and within one of fragment->ranges. */
bool sb_served_fragment_select_range(const sb_served_fragment *fragment, sb_partition_range range,
                                     sb_fragment *volumes);
