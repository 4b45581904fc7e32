/* The interface of a search method (protein, nucleotide, exact or domain): how query-subject pairs
 * are found, scored and aligned. search.c handles hit lists, cutoffs and traceback scheduling. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/base/parallel.h"
#include "engine/db/volume.h"
#include "engine/hits/batch.h"
#include "engine/hits/estimate_list.h"
#include "engine/hits/preliminary_hit_list.h"

/* The largest useful batch. `max_letters` counts the letters in the query file, before
 * translation. */
typedef struct {
    size_t max_letters, max_queries;
} sb_batch_limits;

/* Approximate seconds on one core, used to plan the rank layout and batch sizes. Letters are
 * counted before translation. bench/scaling.py compares these with measurements. */
typedef struct {
    double per_cell;           /* for each query letter x subject letter */
    double per_query_letter;   /* incurred for every subject block */
    double per_subject_letter; /* incurred for every batch */
    double max_block_letters;  /* a longer fragment is split into equal subject blocks */
} sb_search_costs;

/* Cumulative pair counts of the two stages, for -report. */
typedef struct {
    uint64_t scored_pairs, final_pairs;
} sb_search_counts;

/* In place of a minimum score: the probe has found all of the query's hits. */
constexpr int32_t SB_SKIP_MAIN_PASS = INT32_MAX;

/* The inputs and counters that a method borrows from its sb_search. */
typedef struct {
    const sb_search_parameters *parameters;
    const sb_fragment *fragment;
    size_t memory_limit;
    sb_parallel_context parallel; /* no phase has begun when the preliminary stage starts */
    sb_search_counts counts;
    /* After a probe, the final score that a further hit of each query needs; otherwise nullptr. */
    const int32_t *min_scores;
} sb_search_context;

/* What a method provides if its parameters have aligns_lazily or a probe. Threads call all but
 * run_probe concurrently. */
typedef struct {
    /* Adds the close homologs of each query to its list. */
    void (*run_probe)(void *state, const sb_batch *batch, sb_estimate_list *lists);

    /* Runs the preliminary stage on subjects that run_probe found for a query. */
    void (*score_subjects)(void *state, size_t query_index, const sb_estimate *subjects,
                           size_t count, sb_preliminary_hit_list *hit_list);

    /* Sets `estimate` to the lowest one of a hit with the final `score`, or to 0 if the probe may
     * miss that hit. Returns false if the probe omits the query. */
    bool (*predict_min_estimate)(void *state, size_t query_index, int32_t score,
                                 uint32_t *estimate);

    /* Returns the best key that the traceback stage is likely to give `entry`. */
    sb_hit_key (*predict_best_key)(void *state, const sb_query *query,
                                   const sb_preliminary_entry *entry);
} sb_cutoff_method;

typedef struct {
    sb_batch_limits (*get_batch_limits)(const sb_search_parameters *parameters,
                                        size_t memory_limit);
    sb_search_costs (*estimate_costs)(const sb_search_parameters *parameters, size_t memory_limit);
    void *(*create_state)(sb_search_context *context);
    void (*destroy_state)(void *state);

    /* Adds each subject of the fragment that has a preliminary HSP to its query's hit list,
     * once. */
    void (*run_preliminary_stage)(void *state, const sb_batch *batch,
                                  sb_preliminary_hit_list *hit_lists);

    /* Appends at most one sb_hit to `hits` for each entry. Threads call it concurrently. */
    void (*run_traceback_stage)(void *state, const sb_query *query,
                                const sb_preliminary_entry *entries, size_t entry_count,
                                sb_buffer *hits);

    size_t list_memory_eighths; /* eighths of `memory_limit` reserved for the hit lists */
    const sb_cutoff_method *cutoffs;
} sb_search_method;

extern const sb_search_method sb_protein_method, sb_nucleotide_method, sb_exact_method,
    sb_domain_method;
