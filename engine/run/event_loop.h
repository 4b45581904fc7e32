/* Connects one rank's worker to the coordinator, which runs on rank 0. Rank 0 serves requests
 * between the steps of its own search.
 *
 * Every failure is sent to rank 0, which sends SB_MESSAGE_END to all ranks. They then cancel their
 * batches and complete their group's remaining collectives with empty data, so that no rank
 * blocks.
 *
 * If a rank is lost, the other groups search its group's queries. The rest of that group, which may
 * include rank 0, blocks in a collective and only serves events. No collective of all ranks can
 * complete either, so every process then exits from within the event loop. */
#pragma once

#include "engine/run/coordinator.h"

typedef struct sb_event_loop sb_event_loop;

/* Collective; all ranks return the same status and message. Borrows its arguments. On rank 0 it
 * passes them to sb_coordinator_open; `queries` is unused on the others. */
sb_status sb_event_loop_open(const sb_comm *world, const sb_search_setup *setup,
                             const sb_plan *plan, sb_queries *queries,
                             const sb_resources *resources, uint64_t fragment_hash,
                             sb_run_statistics *statistics, sb_event_loop **out, sb_error *err);

/* Collective. Waits for the end of the run, finishes the output and frees `loop`. */
sb_status sb_event_loop_close(sb_event_loop *loop, sb_error *err);

/* Returns the group's next batch, which is empty once the run has ended. Only a master calls it. */
sb_buffer sb_event_loop_get_next_batch(sb_event_loop *loop);

/* May take ownership of `text`, a spillable buffer, and leave it zero-initialized. */
void sb_event_loop_submit_chunk(sb_event_loop *loop, sb_output_chunk chunk, sb_buffer *text);

/* May take ownership of `file`, a heap buffer (pssm_file.h). It reaches the coordinator before any
 * chunk that is submitted later. */
void sb_event_loop_save_pssm(sb_event_loop *loop, sb_buffer *file);

/* Reports `fraction_done` of the batch; call it often. Returns false once the run has ended: chunks
 * from any rank are then discarded. */
bool sb_event_loop_poll(sb_event_loop *loop, double fraction_done);

/* Ends the run, and returns once sb_event_loop_poll would return false. */
void sb_event_loop_report_failure(sb_event_loop *loop, sb_status status, const sb_error *err);
