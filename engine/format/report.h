/* Formats search results. The output is the concatenation of the prologue, one chunk per query in
 * input order, and the epilogue. A chunk depends only on the arguments of sb_report_put_query(), so
 * any thread of any rank can format any query. An sb_report is immutable after creation. */
#pragma once

#include "engine/db/database.h"
#include "engine/db/mapped_files.h"
#include "engine/format/search_description.h"
#include "engine/hits/batch.h"
#include "engine/hits/hit.h"

/* Describes the database, or the sequences of -subject. */
typedef struct {
    const char *title, *date;
    uint64_t sequence_count, letter_count;
    const sb_mask_algorithm *mask; /* optional; has an empty name if no masks apply */
} sb_report_database;

/* The PSI-BLAST iteration that a hit list belongs to. Zero-initialized for other programs. */
typedef struct {
    uint32_t number; /* 1-based */
    bool is_last, has_converged;
    const uint32_t *included_oids; /* subjects that the PSSM was built from, ascending */
    size_t included_count;
} sb_iteration_info;

bool sb_iteration_has_included_oid(const sb_iteration_info *iteration, uint32_t oid);

typedef struct sb_report sb_report;

/* Borrows `model` and the strings of `database`. If taxdb is corrupt, returns SB_EDATABASE and sets
 * *out to nullptr. */
sb_status sb_report_create(const sb_scoring_model *model, const sb_search_description *search,
                           sb_report_database database, sb_report **out, sb_error *err);
void sb_report_destroy(sb_report *report); /* accepts nullptr */

/* Returns the size in bytes of the taxdb name data on this host, or 0 if the format needs no
 * taxonomy names or taxdb cannot be opened. */
uint64_t sb_report_get_taxonomy_size(const sb_format *format, const sb_database_options *database);

/* Returns the taxdb files that `report` has opened. */
const sb_file_set *sb_report_get_taxonomy_files(const sb_report *report);

/* Returns newline-terminated warnings for standard error, or "" if there are none. */
const char *sb_report_get_warnings(const sb_report *report);

void sb_report_put_prologue(const sb_report *report, sb_buffer *out);

/* Call it after sb_report_put_prologue. It appends the rest of an archive's prologue, which has the
 * sequences of -subject from `database`; other formats have none. */
sb_status sb_report_put_request(const sb_report *report, const sb_database *database,
                                sb_buffer *out, sb_error *err);

/* Appends one query's output to the spillable buffer `out`. Call it for every record of the query
 * file, even if it is empty or has no hits, and for each of its iterations in order. `hits` must be
 * sorted and truncated to the final hit list size; the hit list filters are applied here. Returns
 * SB_EDATABASE if a subject's header is corrupt. */
sb_status sb_report_put_query(const sb_report *report, const sb_query *query,
                              sb_iteration_info iteration, const sb_hit_list *hits, sb_buffer *out,
                              sb_error *err);

void sb_report_put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out);
