/* The coordinator, one per run, dispatches query batches and collects output chunks. Its first
 * failure ends the run: it then returns no more batches and discards the chunks that it
 * receives. */
#pragma once

#include "engine/run/output/output.h"
#include "engine/run/plan.h"

typedef struct sb_coordinator sb_coordinator;

/* Opens the output, so call it only after all other validation. Borrows its arguments.
 * `fragment_hash` is as for sb_identity_compute. On failure *out is nullptr. */
sb_status sb_coordinator_open(const sb_search_setup *setup, const sb_plan *plan,
                              sb_queries *queries, const sb_resources *resources,
                              uint64_t fragment_hash, sb_transport *transport, sb_coordinator **out,
                              sb_error *err);

/* Records that `group` has finished its previous batch, and appends its next to `batch`; appends
 * nothing if there is none. The group has a lease on the batch until all its chunks arrive. */
void sb_coordinator_get_next_batch(sb_coordinator *coordinator, int group, sb_buffer *batch);

/* Makes the unfinished queries of a lost `group` available to the others, also to those that have
 * received an empty batch. The caller must discard the group's later chunks and requests. */
void sb_coordinator_revoke_leases(sb_coordinator *coordinator, int group);

/* As sb_output_add_chunk and sb_output_add_remote_chunk. */
void sb_coordinator_add_chunk(sb_coordinator *coordinator, sb_output_chunk chunk, const char *text);
void sb_coordinator_add_remote_chunk(sb_coordinator *coordinator, sb_output_chunk chunk,
                                     int writer_rank);

/* Writes a serialized PSSM file (pssm_file.h). Call it before adding the chunk of its query. */
void sb_coordinator_save_pssm(sb_coordinator *coordinator, const sb_buffer *file);

void sb_coordinator_set_progress(sb_coordinator *coordinator, int group, double fraction_done);
void sb_coordinator_set_failure(sb_coordinator *coordinator, sb_status status, const sb_error *err);

/* Prints progress, and detects a stop request or a modified database; call it often. Returns the
 * first failure. */
sb_status sb_coordinator_poll(sb_coordinator *coordinator, sb_error *err);

const char *sb_coordinator_get_output_path(
    const sb_coordinator *coordinator); /* see sb_output_get_chunk_path */
bool sb_coordinator_is_complete(const sb_coordinator *coordinator);

/* Finishes the output, frees the coordinator and returns the run's status. Call it after every
 * chunk is written or the run has failed. */
sb_status sb_coordinator_close(sb_coordinator *coordinator, sb_error *err);
