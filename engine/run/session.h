/* Searches query batches against a database whose fragments are on the ranks of a group. Each rank
 * searches its own fragment, and the group merges the results: after each stage the hit keys, to
 * select the subjects for the next, and finally the complete hits. The worker and the library both
 * search through a session. */
#pragma once

#include "engine/run/comm.h"
#include "engine/run/resources.h"
#include "engine/run/search_setup.h"
#include "engine/search/search.h"

/* The callbacks run on the thread that called sb_session_search_batch. */
typedef struct {
    /* Receives the sb_hit records of `query_count` queries that this rank owns, in spillable
     * buffers. The session frees whatever `hits` holds afterward. */
    void (*receive_hits)(void *state, size_t first_query, size_t query_count, sb_buffer *hits);
    sb_progress_callback *report_progress; /* of the batch; returning false cancels the session */
    void (*report_failure)(void *state, sb_status status, const sb_error *err);
    void *state;
} sb_session_callbacks;

typedef struct {
    const sb_search_setup *setup;
    const sb_resources *resources; /* the memory budget must be equal on all ranks of `group` */
    const sb_fragment *fragment;
    sb_comm group;
    sb_comm subgroup; /* the ranks of `group` that hold this fragment */
    sb_run_statistics *statistics;
    sb_session_callbacks callbacks;
} sb_session_config;

typedef struct sb_session sb_session;

sb_batch_limits sb_session_get_batch_limits(const sb_search_setup *setup,
                                            const sb_memory_budget *memory);

sb_session *sb_session_create(sb_session_config config); /* borrows what `config` points to */
void sb_session_destroy(sb_session *session);            /* accepts nullptr */

/* Collective on the group. Borrows `batch` until the next call. */
void sb_session_search_batch(sb_session *session, const sb_batch *batch);
