/* Rebuilds hit records from an archive's alignments and the subject sequences. */
#pragma once

#include "engine/align/subject.h"
#include "engine/db/database.h"
#include "engine/db/subject_ranges.h"
#include "engine/format/archive_reader.h"
#include "engine/run/search_setup.h"

typedef struct {
    const char *file_name; /* for error messages */
    const sb_archive *archive;
    const sb_search_setup *setup;
    sb_fragment volumes;
    sb_subject_ref *subjects; /* for each of archive->subject_ids */
    size_t next_hsp_index;
    sb_subject reader;
} sb_archive_hits;

/* Fills in the queries of an archive that has only their ids. Returns SB_EINPUT if one is not in
 * `database`. */
sb_status sb_archive_load_queries(sb_archive *archive, const char *file_name,
                                  const sb_database *database, sb_error *err);

/* Finds the archive's subjects in `database`. The caller sets the first three fields, and calls
 * sb_archive_hits_release even on failure. */
sb_status sb_archive_hits_find_subjects(sb_archive_hits *hits, const sb_database *database,
                                        sb_error *err);
void sb_archive_hits_release(sb_archive_hits *hits);

/* Appends the sb_hit records of `query`, in the archive's order. Call it for each `query_index` in
 * turn. Returns SB_EINPUT if an alignment does not fit its sequences. */
sb_status sb_archive_hits_build(sb_archive_hits *hits, const sb_query *query, uint32_t query_index,
                                sb_buffer *records, sb_error *err);
