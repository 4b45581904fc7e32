/* The search loop of one rank: it receives batches, searches them in a session with its group, and
 * formats the queries that it owns. */
#pragma once

#include "engine/run/fragment_store.h"
#include "engine/run/output/journal.h"
#include "engine/run/plan.h"

/* The source of a worker's batches and the destination of its results: the event loop, or the
 * library's caller. Each function has the contract of its namesake in event_loop.h. */
typedef struct {
    sb_buffer (*get_next_batch)(void *state);
    void (*submit_chunk)(void *state, sb_output_chunk chunk, sb_buffer *text);
    void (*save_pssm)(void *state, sb_buffer *file);
    sb_progress_callback *poll;
    void (*report_failure)(void *state, sb_status status, const sb_error *err);
    void *state;
} sb_worker_io;

/* Returns when no batch remains; on an idle rank, immediately. io.get_next_batch may update
 * plan->queries. */
void sb_worker_run(sb_worker_io io, const sb_comm *world, const sb_search_setup *setup,
                   const sb_plan *plan, const sb_fragment_store *store,
                   sb_run_statistics *statistics);
