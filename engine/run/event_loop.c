#include "engine/run/event_loop.h"

#include "engine/base/file.h"
#include "engine/base/spillable.h"
#include "engine/run/output/parallel_writer.h"
#include "engine/run/rank_monitor.h"

#include <unistd.h>

/* In seconds. */
static constexpr double POLL_INTERVAL = 5e-4;
static constexpr double PROGRESS_INTERVAL = 1;
static constexpr double FAILURE_ABORT_TIMEOUT = 3;
static constexpr double STOP_ABORT_TIMEOUT = 30;

constexpr int MAX_UNSENT_BATCH_BYTES = 4 << 20; /* above this, rank 0 prepares no further batch */

typedef enum { GROUP_ACTIVE, GROUP_IDLE, GROUP_LOST } group_status;

/* Rank 0's state after it has sent SB_MESSAGE_EXIT. */
typedef struct {
    sb_status status;
    sb_run_statistics *rank_statistics; /* zero for a rank that has not replied */
    bool *has_replied;
    double deadline;
} exit_state;

struct sb_event_loop {
    const sb_comm *world;
    sb_transport *transport;
    const sb_search_setup *setup;
    const sb_plan *plan;
    const sb_resources *resources;
    sb_run_statistics *statistics;
    sb_layout layout;
    int master_rank; /* negative on an idle rank */
    int writer_rank; /* the rank that receives this rank's output chunks */

    sb_coordinator *coordinator;    /* on rank 0 */
    SB_ARRAY(int) pending_requests; /* on rank 0: FIFO of the groups that wait for a batch */
    group_status *groups;           /* on rank 0 */
    sb_rank_monitor monitor;        /* has ranks only on rank 0 */
    exit_state exit;                /* on rank 0 */
    sb_parallel_writer *writer;     /* on masters, with -writer parallel */

    sb_buffer batch;
    bool has_batch, needs_batch_request, has_forwarded_stop, has_ended, is_exiting;
    int rank_timeout;       /* rank 0's -rank_timeout */
    sb_status write_status; /* the writer's first failure */
    sb_error write_error;
    double last_poll_time, last_progress_time, last_heartbeat_time, abort_deadline;
};

static void send_header(sb_event_loop *loop, int destination, sb_message_kind kind,
                        uint64_t value) {
    sb_transport_send(loop->transport, destination,
                      (sb_message_header){.kind = kind, .value = value}, nullptr);
}

static void send_failure(sb_event_loop *loop, sb_status status, const sb_error *err) {
    if (loop->has_ended) return;
    sb_buffer body = {};
    sb_spillable_append(&body, err, sizeof *err);
    sb_transport_send(loop->transport, 0,
                      (sb_message_header){.kind = SB_MESSAGE_FAILURE, .value = status}, &body);
}

static void dispatch_batches(sb_event_loop *loop) {
    while (loop->pending_requests.count && !loop->has_ended &&
           loop->transport->unsent_bytes[SB_MESSAGE_BATCH] < MAX_UNSENT_BATCH_BYTES) {
        int group = loop->pending_requests.data[0];
        memmove(loop->pending_requests.data, loop->pending_requests.data + 1,
                --loop->pending_requests.count * sizeof group);
        if (loop->groups[group] == GROUP_LOST) continue;
        sb_buffer batch = {};
        sb_coordinator_get_next_batch(loop->coordinator, group, &batch);
        if (!batch.count) { /* the group waits, in case another one is lost */
            loop->groups[group] = GROUP_IDLE;
            free(batch.data);
            continue;
        }
        if (group == 0) { /* rank 0's own batch never spills */
            loop->batch = batch;
            loop->has_batch = true;
            continue;
        }
        sb_spillable_adopt(&batch);
        sb_transport_send(loop->transport, group * sb_layout_get_group_size(loop->layout),
                          (sb_message_header){.kind = SB_MESSAGE_BATCH}, &batch);
    }
}

/* With -writer parallel, a master stores its group's chunk on SB_MESSAGE_CHUNK, and writes it on
 * SB_MESSAGE_CHUNK_OFFSET. */
static void handle_writer_message(sb_event_loop *loop, const sb_message_header *header,
                                  const char *text) {
    if (loop->write_status != SB_OK) return;
    sb_output_chunk chunk = header->chunk;
    sb_error *err = &loop->write_error;
    bool is_chunk = header->kind == SB_MESSAGE_CHUNK;
    loop->write_status =
        is_chunk ? sb_parallel_writer_buffer_chunk(loop->writer, chunk, text, err)
                 : sb_parallel_writer_write_chunk(loop->writer, chunk, header->value, err);
    if (loop->write_status != SB_OK)
        send_failure(loop, loop->write_status, err);
    else if (is_chunk)
        sb_transport_send(loop->transport, 0,
                          (sb_message_header){.kind = SB_MESSAGE_CHUNK_READY, .chunk = chunk},
                          nullptr);
}

/* Returns why the run cannot continue without `group`, or nullptr. */
static const char *find_recovery_obstacle(const sb_event_loop *loop, int group) {
    if (loop->writer) return "-writer parallel needs every rank";
    for (int other = 0; other < loop->layout.group_count; other++)
        if (other != group && loop->groups[other] != GROUP_LOST) return nullptr;
    return loop->has_ended ? nullptr : "no other group remains";
}

static void reassign_batches(sb_event_loop *loop, int lost_group) {
    loop->groups[lost_group] = GROUP_LOST;
    sb_coordinator_revoke_leases(loop->coordinator, lost_group);
    for (int group = 0; group < loop->layout.group_count; group++) {
        if (loop->groups[group] != GROUP_IDLE) continue;
        loop->groups[group] = GROUP_ACTIVE;
        SB_PUSH(loop->pending_requests, group);
    }
}

/* `event` completes the sentence "rank N ...". */
static void handle_lost_rank(sb_event_loop *loop, int rank, const char *event) {
    if (!sb_rank_monitor_record_loss(&loop->monitor, rank) || loop->is_exiting) return;
    int group = sb_layout_get_group_index(loop->layout, rank);
    const char *obstacle = find_recovery_obstacle(loop, group);
    sb_error message;
    if (obstacle) {
        sb_error_set(&message, "rank %d %s, and %s", rank, event, obstacle);
        sb_coordinator_set_failure(loop->coordinator, SB_EENGINE, &message);
    } else if (group < 0 || loop->has_ended) {
        sb_error_set(&message, "rank %d %s; it had no batch", rank, event);
        if (loop->monitor.lost_count == 1) sb_print_warnings(loop->resources->log, message.text);
    } else if (loop->groups[group] != GROUP_LOST) {
        sb_error_set(&message, "rank %d %s; the other groups search the queries of group %d", rank,
                     event, group);
        sb_print_warnings(loop->resources->log, message.text);
        reassign_batches(loop, group);
    }
}

static void handle_timeout(void *state, int rank) {
    sb_event_loop *loop = state;
    sb_error event;
    sb_error_set(&event, "did not respond within -rank_timeout %d", loop->rank_timeout);
    /* No rank sends heartbeats after the end, so they all time out if one does not finish. */
    if (loop->has_ended) sb_error_set(&event, "or another one did not finish in time");
    loop->transport->operations->disconnect(loop->transport, rank);
    handle_lost_rank(loop, rank, event.text);
}

static void handle_coordinator_message(sb_event_loop *loop, int source,
                                       const sb_message_header *header, const sb_buffer *body) {
    sb_coordinator *coordinator = loop->coordinator;
    int group = sb_layout_get_group_index(loop->layout, source);
    bool is_work = header->kind != SB_MESSAGE_STOP && header->kind != SB_MESSAGE_FAILURE;
    if (is_work && loop->groups[group] == GROUP_LOST) return;
    switch (header->kind) {
    case SB_MESSAGE_BATCH_REQUEST: SB_PUSH(loop->pending_requests, group); break;
    case SB_MESSAGE_CHUNK: sb_coordinator_add_chunk(coordinator, header->chunk, body->data); break;
    case SB_MESSAGE_PSSM_FILE: sb_coordinator_save_pssm(coordinator, body); break;
    case SB_MESSAGE_CHUNK_READY:
        sb_coordinator_add_remote_chunk(coordinator, header->chunk, source);
        break;
    case SB_MESSAGE_PROGRESS:
        sb_coordinator_set_progress(coordinator, group, 1e-6 * (double)header->value);
        break;
    case SB_MESSAGE_STOP: loop->resources->signal_state->stop_requested = 1; break;
    default:
        sb_coordinator_set_failure(coordinator, (sb_status)header->value, (sb_error *)body->data);
    }
}

static void handle_message(sb_event_loop *loop, int source, const sb_message_header *header,
                           sb_buffer *body) {
    sb_message_kind kind = header->kind;
    if (kind == SB_MESSAGE_END) {
        loop->has_ended = true;
    } else if (kind == SB_MESSAGE_HEARTBEAT) {
        sb_rank_monitor_record_heartbeat(&loop->monitor, source);
    } else if (kind == SB_MESSAGE_BATCH) {
        sb_spillable_detach(body);
        loop->batch = *body;
        loop->has_batch = true;
        *body = (sb_buffer){};
    } else if (kind == SB_MESSAGE_PSSM_FILE && !loop->coordinator) {
        sb_transport_send(loop->transport, 0, *header, body);
    } else if (loop->writer && (kind == SB_MESSAGE_CHUNK || kind == SB_MESSAGE_CHUNK_OFFSET)) {
        handle_writer_message(loop, header, body->data);
    } else {
        handle_coordinator_message(loop, source, header, body);
    }
}

static void send_statistics(sb_event_loop *loop) {
    loop->statistics->counters[SB_BYTES_PEAK_MEMORY] = sb_get_peak_memory();
    sb_buffer body = {};
    sb_spillable_append(&body, loop->statistics, sizeof *loop->statistics);
    sb_transport_send(loop->transport, 0, (sb_message_header){.kind = SB_MESSAGE_STATISTICS},
                      &body);
}

/* Handles the messages that concern a lost rank, which also arrive after the run has ended. Returns
 * false for any other message. */
static bool handle_loss_message(sb_event_loop *loop, const sb_message *message) {
    static const sb_status success = SB_OK; /* rank 0's status becomes the job's */
    switch (message->header.kind) {
    case SB_MESSAGE_RANK_DIED:
        if (loop->world->rank == 0) handle_lost_rank(loop, message->source, "died");
        return true;
    case SB_MESSAGE_EXIT:
        loop->has_ended = loop->is_exiting = true;
        loop->transport->final_status = &success;
        send_statistics(loop);
        return true;
    case SB_MESSAGE_STATISTICS:
        memcpy(&loop->exit.rank_statistics[message->source], message->body.data,
               message->body.count);
        loop->exit.has_replied[message->source] = true;
        return true;
    default: return false;
    }
}

/* Closes the output first: the other ranks then exit with status 0. */
static void start_exit(sb_event_loop *loop) {
    sb_error err;
    sb_status status = sb_coordinator_close(loop->coordinator, &err);
    if (status != SB_OK) sb_print_error(&err);
    loop->coordinator = nullptr;
    loop->has_ended = loop->is_exiting = true;
    size_t rank_count = (size_t)loop->world->size;
    loop->exit =
        (exit_state){status, SB_NEW(sb_run_statistics, rank_count), SB_NEW(bool, rank_count),
                     sb_get_monotonic_time() + STOP_ABORT_TIMEOUT};
    send_statistics(loop);
    for (int rank = 1; rank < loop->world->size; rank++)
        send_header(loop, rank, SB_MESSAGE_EXIT, 0);
}

/* Once every remaining rank has replied, writes the report and ends rank 0. Aborts the job if a
 * rank would not exit by itself. */
static void complete_exit(sb_event_loop *loop) {
    bool is_waiting = false;
    for (int rank = 0; rank < loop->world->size; rank++)
        is_waiting |= !loop->exit.has_replied[rank] && !loop->monitor.ranks[rank].is_lost;
    if (is_waiting && sb_get_monotonic_time() < loop->exit.deadline) return;
    sb_status status = loop->exit.status;
    if (status == SB_OK && loop->setup->options->run.report) {
        sb_error err;
        status = sb_plan_write_report(loop->plan, loop->setup, loop->exit.rank_statistics, &err);
        if (status != SB_OK) sb_print_error(&err);
    }
    if (is_waiting || loop->monitor.has_timeout) loop->transport->operations->abort_job(status);
    _exit((int)status);
}

/* Rank 0 ends the run when the output is complete or the run has failed. After a failure it aborts
 * the job if a rank does not respond by abort_deadline, as after a fault in a mapped file. */
static void supervise_run(sb_event_loop *loop) {
    sb_rank_monitor_poll(&loop->monitor, sb_get_monotonic_time(), handle_timeout, loop);
    sb_error err;
    sb_status status = sb_coordinator_poll(loop->coordinator, &err);
    bool should_end = status != SB_OK || sb_coordinator_is_complete(loop->coordinator);
    if (should_end && loop->monitor.lost_count) {
        start_exit(loop);
        return;
    }
    if (should_end && !loop->has_ended) {
        loop->has_ended = true;
        for (int rank = 1; rank < loop->layout.rank_count; rank++)
            send_header(loop, rank, SB_MESSAGE_END, 0);
        loop->abort_deadline = sb_get_monotonic_time() +
                               (status == SB_ESTOPPED ? STOP_ABORT_TIMEOUT : FAILURE_ABORT_TIMEOUT);
    }
    if (status != SB_OK && loop->world->size > 1 &&
        sb_get_monotonic_time() > loop->abort_deadline) {
        sb_print_error(&err);
        loop->transport->operations->abort_job(status);
    }
}

static void notify_coordinator(sb_event_loop *loop) {
    if (loop->resources->signal_state->stop_requested && !loop->has_forwarded_stop) {
        loop->has_forwarded_stop = true;
        send_header(loop, 0, SB_MESSAGE_STOP, 0);
    }
    double now = sb_get_monotonic_time();
    if (now - loop->last_heartbeat_time >= loop->monitor.interval &&
        !loop->transport->unsent_bytes[SB_MESSAGE_HEARTBEAT]) {
        loop->last_heartbeat_time = now;
        send_header(loop, 0, SB_MESSAGE_HEARTBEAT, 0);
    }
}

static void service_events(void *state) {
    sb_event_loop *loop = state;
    for (sb_message message; sb_transport_take_message(loop->transport, &message);) {
        if (!handle_loss_message(loop, &message) && !loop->has_ended)
            handle_message(loop, message.source, &message.header, &message.body);
        sb_spillable_free(message.body.data);
    }
    if (loop->coordinator) {
        supervise_run(loop);
        dispatch_batches(loop);
    } else if (!loop->has_ended) {
        notify_coordinator(loop);
    } else if (loop->is_exiting && loop->world->rank == 0) {
        complete_exit(loop);
    } else if (loop->is_exiting && loop->transport->is_fault_tolerant &&
               !loop->transport->unsent_bytes[SB_MESSAGE_STATISTICS]) {
        _exit(SB_OK); /* without fault tolerance, this would make the launcher report an error */
    }
}

sb_buffer sb_event_loop_get_next_batch(sb_event_loop *loop) {
    if (loop->needs_batch_request && !loop->has_ended)
        send_header(loop, 0, SB_MESSAGE_BATCH_REQUEST, 0);
    loop->needs_batch_request = true; /* only the first batch is sent without a request */
    for (service_events(loop); !loop->has_batch && !loop->has_ended;)
        sb_transport_wait(loop->transport);
    sb_buffer batch = loop->batch;
    loop->batch = (sb_buffer){};
    loop->has_batch = false;
    return batch;
}

/* The transfer overlaps the next computation. Only one chunk is in flight at a time, to limit
 * memory. */
void sb_event_loop_submit_chunk(sb_event_loop *loop, sb_output_chunk chunk, sb_buffer *text) {
    sb_transport_flush(loop->transport, SB_MESSAGE_CHUNK);
    if (loop->has_ended) return;
    sb_transport_send(loop->transport, loop->writer_rank,
                      (sb_message_header){.kind = SB_MESSAGE_CHUNK, .chunk = chunk}, text);
    service_events(loop);
}

void sb_event_loop_save_pssm(sb_event_loop *loop, sb_buffer *file) {
    if (loop->has_ended) return;
    if (loop->coordinator) {
        sb_coordinator_save_pssm(loop->coordinator, file);
        return;
    }
    sb_spillable_adopt(file);
    sb_transport_send(loop->transport, loop->writer_rank,
                      (sb_message_header){.kind = SB_MESSAGE_PSSM_FILE}, file);
    service_events(loop);
}

bool sb_event_loop_poll(sb_event_loop *loop, double fraction_done) {
    double now = sb_get_monotonic_time();
    if (now - loop->last_poll_time < POLL_INTERVAL) return !loop->has_ended;
    /* A group's last rank reports, because it always holds a fragment. */
    bool reports_progress =
        loop->world->rank == loop->master_rank + sb_layout_get_group_size(loop->layout) - 1;
    if (reports_progress && !loop->has_ended &&
        (loop->coordinator || now - loop->last_progress_time > PROGRESS_INTERVAL)) {
        send_header(loop, 0, SB_MESSAGE_PROGRESS, (uint64_t)(1e6 * fraction_done));
        loop->last_progress_time = now;
    }
    sb_transport_poll(loop->transport);
    sb_transport_flush(loop->transport,
                       SB_MESSAGE_BATCH); /* whole groups are idle until these arrive */
    loop->last_poll_time = sb_get_monotonic_time();
    return !loop->has_ended;
}

static void wait_for_end(sb_event_loop *loop) {
    for (service_events(loop); !loop->has_ended;) sb_transport_wait(loop->transport);
}

void sb_event_loop_report_failure(sb_event_loop *loop, sb_status status, const sb_error *err) {
    send_failure(loop, status, err);
    wait_for_end(loop);
}

static void choose_writer_rank(sb_event_loop *loop) {
    const sb_search_options *options = loop->setup->options;
    if (options->run.writer != SB_WRITER_PARALLEL || !loop->transport->operations) return;
    const char *path =
        loop->coordinator ? sb_coordinator_get_output_path(loop->coordinator) : nullptr;
    if (sb_parallel_writer_open(loop->world, loop->world->rank == loop->master_rank, path,
                                sb_get_temporary_directory(options->run.scratch), &loop->writer))
        loop->writer_rank = loop->master_rank;
    else
        sb_print_warnings(
            loop->resources->log,
            "not every group's master can open -out through MPI-IO, so rank 0 writes it alone");
}

static sb_status close_output(sb_event_loop *loop, sb_error *err) {
    const sb_comm *world = loop->world;
    bool has_writer = loop->writer;
    sb_status status = sb_parallel_writer_close(loop->writer, err);
    if (loop->write_status != SB_OK) {
        status = loop->write_status;
        *err = loop->write_error;
    }
    status = sb_comm_reduce_status(world, status, err);
    if (loop->coordinator && has_writer)
        sb_refresh_nfs_cache(sb_coordinator_get_output_path(loop->coordinator));
    if (loop->coordinator && status != SB_OK)
        sb_coordinator_set_failure(loop->coordinator, status, err);
    status = loop->coordinator ? sb_coordinator_close(loop->coordinator, err) : SB_OK;

    return sb_comm_reduce_status(world, status, err);
}

sb_status sb_event_loop_open(const sb_comm *world, const sb_search_setup *setup,
                             const sb_plan *plan, sb_queries *queries,
                             const sb_resources *resources, uint64_t fragment_hash,
                             sb_run_statistics *statistics, sb_event_loop **out, sb_error *err) {
    sb_coordinator *coordinator = nullptr;
    sb_status status = SB_OK;
    if (world->rank == 0)
        status = sb_coordinator_open(setup, plan, queries, resources, fragment_hash,
                                     world->transport, &coordinator, err);
    SB_TRY(sb_comm_reduce_status(world, status, err));
    sb_event_loop *loop = *out = SB_NEW(sb_event_loop, 1);
    *loop = (sb_event_loop){world,
                            world->transport,
                            setup,
                            plan,
                            resources,
                            statistics,
                            plan->layout,
                            .master_rank = sb_layout_get_group_index(plan->layout, world->rank) *
                                           sb_layout_get_group_size(plan->layout),
                            .coordinator = coordinator,
                            .rank_timeout = setup->options->run.rank_timeout,
                            .last_progress_time = sb_get_monotonic_time()};
    sb_comm_broadcast_value(world, &loop->rank_timeout, sizeof loop->rank_timeout);
    loop->monitor = sb_rank_monitor_create(coordinator ? world->size : 0,
                                           (double)loop->rank_timeout / SB_HEARTBEATS_PER_TIMEOUT,
                                           sb_get_monotonic_time());
    if (coordinator) loop->groups = SB_NEW(group_status, (size_t)loop->layout.group_count);
    choose_writer_rank(loop);
    /* A rank that does not service events yet exits when another dies, so rank 0 starts last. */
    loop->transport->state = loop;
    if (world->rank) loop->transport->service_events = service_events;
    sb_comm_arrive_at_root(world);
    loop->transport->service_events = service_events;
    for (int group = 0; coordinator && group < loop->layout.group_count; group++)
        SB_PUSH(loop->pending_requests, group);
    dispatch_batches(loop);
    sb_transport_flush(loop->transport, SB_MESSAGE_BATCH);
    return SB_OK;
}

sb_status sb_event_loop_close(sb_event_loop *loop, sb_error *err) {
    wait_for_end(loop);
    for (sb_message_kind kind = 0; kind < SB_MESSAGE_KIND_COUNT; kind++)
        sb_transport_flush(loop->transport, kind);
    sb_comm_barrier(loop->world); /* after it, every message has been accepted */
    while (loop->is_exiting) sb_transport_wait(loop->transport);
    loop->transport->service_events = nullptr;
    sb_record_phase_time(loop->statistics, SB_PHASE_WAIT);
    sb_status status = close_output(loop, err);
    sb_record_phase_time(loop->statistics, SB_PHASE_WRITE);
    sb_rank_monitor_release(&loop->monitor);
    free(loop->groups);
    free(loop->pending_requests.data);
    free(loop->batch.data);
    free(loop);
    return status;
}
