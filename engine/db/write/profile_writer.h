/* Writes the profile files (profile_files.h) of one staged volume. */
#pragma once

#include "engine/db/profile_files.h"
#include "engine/db/write/staging.h"

typedef SB_ARRAY(uint32_t) sb_uint32_array;

/* The caller sets the fields up to profile_count, and zeroes the rest. */
typedef struct {
    const sb_staging *staging;
    size_t volume_index;
    sb_profile_content content;
    sb_profile_parameters parameters;
    uint32_t profile_count; /* that will be added */

    sb_uint32_array row_offsets, observation_offsets;
    sb_uint32_array *word_hits; /* SB_LOOKUP_CELL_COUNT lists */
    uint64_t hit_count;
    sb_buffer auxiliary_text, observations, scratch;
} sb_profile_writer;

sb_status sb_profile_writer_open(sb_profile_writer *writer, sb_error *err);
sb_status sb_profile_writer_add_profile(sb_profile_writer *writer, const sb_stored_profile *profile,
                                        sb_error *err);
sb_status sb_profile_writer_finish(sb_profile_writer *writer, sb_error *err);
void sb_profile_writer_release(sb_profile_writer *writer); /* leaves it zeroed */
