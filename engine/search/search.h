/* The search pipeline on one database fragment, with OpenMP threads.
 *
 * For each batch, call sb_search_begin_batch, then the stages in order. Between stages, the caller
 * merges the keys of all fragments into each query's global cutoffs; run/session.c has the
 * sequence. Call the stages from one thread, outside any parallel region. */
#pragma once

#include "engine/align/method.h"
#include "engine/hits/hit_list_filter.h"

typedef struct {
    int thread_count;
    size_t memory_limit; /* bytes for indexes, seed hits, hit lists and mapped sequences */
    /* Optional. Called often, on the calling thread, with the completed fraction of the current
     * stage. Returning false cancels the batch, whose results are then incomplete. */
    sb_progress_callback *report_progress;
    void *progress_state;
    /* These ranks run the preliminary stage together; each pair goes to one rank's hit list. */
    sb_subgroup subgroup;
} sb_search_resources;

sb_batch_limits sb_search_get_batch_limits(const sb_search_parameters *parameters,
                                           size_t memory_limit);

/* Returns the part of `memory_limit` that is reserved for the hit lists. */
size_t sb_search_get_list_memory(const sb_search_parameters *parameters, size_t memory_limit);

sb_search_costs sb_search_estimate_costs(const sb_search_parameters *parameters,
                                         size_t memory_limit);

typedef struct sb_search sb_search;

/* Borrows `parameters` and `fragment`. */
sb_search *sb_search_create(const sb_search_parameters *parameters, const sb_fragment *fragment,
                            sb_search_resources resources);
void sb_search_destroy(sb_search *search); /* accepts nullptr */

/* Borrows `batch` until the next call. */
void sb_search_begin_batch(sb_search *search, const sb_batch *batch);

typedef enum { SB_STAGE_PROBE, SB_STAGE_PRELIMINARY, SB_STAGE_TRACEBACK } sb_search_stage;

sb_list_limits sb_search_get_list_limits(const sb_search_parameters *parameters,
                                         sb_search_stage stage);

/* Appends the sorted keys that `stage` has given a query in this fragment to the spillable buffer
 * `keys`. May be called concurrently. */
void sb_search_export_keys(const sb_search *search, sb_search_stage stage, size_t query_index,
                           sb_buffer *keys);

/* Only if the parameters have a probe: estimates the similarity of each query's close homologs. */
void sb_search_run_probe(sb_search *search);

/* Runs the preliminary stage on the leading subjects of the probe's `estimates`. */
void sb_search_score_leading_estimates(sb_search *search, const sb_hit_cutoffs *estimates);

/* Given the cutoffs of the traceback of those subjects, `reported`, decides whether the probe has
 * found all hits of each query that may enter its list. If so, runs the preliminary stage on them.
 * If not, leaves the query to the main pass. */
void sb_search_score_remaining_estimates(sb_search *search, const sb_hit_cutoffs *estimates,
                                         const sb_hit_cutoffs *reported);

/* The main pass. Finds and scores the preliminary HSPs of every query, and builds its hit list. */
void sb_search_run_preliminary_stage(sb_search *search);

/* With -culling_limit or -best_hit_*, sb_search_run_preliminary_stage does not truncate the hit
 * lists. The caller exports each query's sb_preliminary_hit records to the spillable buffer
 * `records`, filters them, and passes back the sorted `ids` of the HSPs to keep. Both functions may
 * be called concurrently for different queries. */
void sb_search_export_hits(sb_search *search, size_t query_index, sb_buffer *records);
void sb_search_retain_hsps(sb_search *search, size_t query_index, const sb_hsp_id *ids,
                           size_t id_count);

/* Selects the subjects of one query for traceback. */
typedef struct {
    sb_hit_key last_preliminary; /* subjects whose preliminary keys sort after it are not aligned */
    sb_hit_key last_reported;    /* nor those whose final keys are likely to sort after this */
} sb_traceback_selection;

/* For each i below `query_count`, aligns query first_query + i with the subjects of selections[i]
 * that are not yet aligned. The search keeps the query's best hits.final_limit hits. */
void sb_search_run_traceback_stage(sb_search *search, size_t first_query, size_t query_count,
                                   const sb_traceback_selection *selections);

/* Returns a query's sb_hit records, in order, as a spillable buffer that the caller then owns. */
sb_buffer sb_search_take_hits(sb_search *search, size_t query_index);

sb_search_counts sb_search_get_counts(const sb_search *search);
