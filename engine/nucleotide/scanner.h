/* Finds the ungapped HSPs of a nucleotide query batch in a range of the database. An sb_scanner is
 * one thread's workspace. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/nucleotide/gapped_prefilter.h"
#include "engine/nucleotide/kmer_index.h"

/* A long subject is seeded in chunks of this many bases, counted from its start. A chunk owns the
 * seeds that start in it; their extensions may cross its boundaries. */
constexpr int SB_SUBJECT_CHUNK_LENGTH = 1 << 20;

/* Either whole subjects with at most about SB_SUBJECT_CHUNK_LENGTH bases in total, or one chunk of
 * a long subject. */
typedef struct {
    const sb_volume *volume;
    uint32_t first_subject, end_subject;
    int32_t chunk_start; /* 0 for whole subjects */
} sb_scan_task;

/* Read-only data shared by all scanners of a batch. */
typedef struct {
    const sb_search_parameters *parameters;
    const sb_scoring_model *model; /* &parameters->model */
    const sb_batch *batch;
    sb_nucleotide_word word;
    int64_t subject_base_count; /* approximate number of bases to scan */
    sb_strands strands;
    sb_kmer_index indexes[SB_MAX_KMER_TABLES]; /* all cover the same query range */
    bool uses_ungapped_filter;                 /* the scores are within that kernel's range */
    sb_ungapped_filter_scoring filter_scoring;
} sb_scan_plan;

/* The k-mer indexes stay empty until sb_scan_plan_build_indexes is called. */
void sb_scan_plan_init(sb_scan_plan *plan, const sb_search_parameters *parameters,
                       const sb_batch *batch, const sb_fragment *fragment, int thread_count);
void sb_scan_plan_release(sb_scan_plan *plan);

/* Indexes the strands from `start` toward `end`, both chunk boundaries, covering about
 * `max_positions` positions at most. Returns the end of the indexed range. */
int64_t sb_scan_plan_build_indexes(sb_scan_plan *plan, int64_t start, int64_t end,
                                   int64_t max_positions, int thread_count);

typedef struct sb_scanner sb_scanner;

sb_scanner *sb_scanner_create(sb_nucleotide_extender *extender); /* borrows `extender` */
void sb_scanner_destroy(sb_scanner *scanner);                    /* accepts nullptr */

/* Appends to `hsps` the ungapped HSPs that pass the gapped prefilter and whose seeds start within
 * both `task` and the indexed query range. */
void sb_scanner_find_hsps(sb_scanner *scanner, const sb_scan_plan *plan, const sb_scan_task *task,
                          sb_ungapped_hsps *hsps);
