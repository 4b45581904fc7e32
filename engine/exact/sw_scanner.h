/* Computes the Smith-Waterman score of every cell for a set of queries and a range of subjects, and
 * returns the candidate regions. Masked query residues, including soft-masked ones, score as X or
 * N. An sb_sw_scanner is one thread's workspace. */
#pragma once

#include "engine/base/parallel.h"
#include "engine/exact/candidate_regions.h"

typedef struct {
    const sb_query *queries;
    size_t query_count;
    sb_subject_range subjects;
    size_t block_length; /* subject residues to load at a time */
    sb_parallel_context *parallel_context;
    size_t task_index, task_count; /* for progress reporting */
} sb_sw_scan_task;

typedef struct sb_sw_scanner sb_sw_scanner;

sb_sw_scanner *sb_sw_scanner_create(const sb_exact_scoring *scoring); /* borrows scoring */
void sb_sw_scanner_destroy(sb_sw_scanner *scanner);                   /* accepts nullptr */

/* Returns the regions, sorted by pair. The caller may modify them; they are valid until the next
 * call. */
sb_candidate_regions *sb_sw_scanner_run(sb_sw_scanner *scanner, const sb_sw_scan_task *task);
