#include "engine/run/coordinator.h"

#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/format/postprocess.h"
#include "engine/run/identity.h"
#include "engine/run/output/pssm_file.h"
#include "engine/run/progress.h"

#include <inttypes.h>

static const double DATABASE_CHECK_INTERVAL = 0.2; /* seconds */

/* Queries not yet dispatched: all of them, or one group's under -schedule static. */
typedef struct {
    sb_query_cursor next, end;
} cursor_range;

typedef struct {
    int group;
    cursor_range queries;
} batch_lease;

struct sb_coordinator {
    const sb_search_setup *setup;
    const sb_plan *plan;
    const sb_resources *resources;
    sb_queries *queries;
    sb_query_totals totals; /* plan->queries, updated as piped queries arrive */
    sb_output *output;
    sb_schedule schedule;
    SB_ARRAY(cursor_range) assignments;
    SB_ARRAY(batch_lease) leases;
    SB_ARRAY(cursor_range) revoked; /* queries of lost groups */
    uint64_t skipped_cost; /* of the queries that an earlier run or a lost group finished */
    sb_progress progress;
    double last_database_check;
    sb_status status;
    sb_error error;
};

static sb_status open_output(sb_coordinator *coordinator, uint64_t fragment_hash,
                             sb_transport *transport, sb_error *err) {
    const sb_search_options *options = coordinator->setup->options;
    sb_print_warnings(coordinator->resources->log,
                      sb_report_get_warnings(coordinator->setup->report));
    sb_buffer prologue = {};
    sb_report_put_prologue(coordinator->setup->report, &prologue);
    sb_status status = sb_report_put_request(
        coordinator->setup->report, coordinator->resources->signal_state->database, &prologue, err);
    const uint64_t max_query_count =
        coordinator->totals.is_partial ? UINT64_MAX : coordinator->totals.count;
    sb_output_request request = {
        .path = options->run.out,
        .scratch_directory = sb_get_temporary_directory(options->run.scratch),
        .resume = options->run.resume,
        .assemble_output = sb_get_postprocessor(&coordinator->setup->description, max_query_count),
        .identity = sb_identity_compute(coordinator->setup, coordinator->plan, fragment_hash),
        .query_count = max_query_count,
        .prologue = &prologue,
        .transport = transport};
    if (status == SB_OK) status = sb_output_open(&request, &coordinator->output, err);
    free(prologue.data);
    if (status == SB_OK)
        sb_print_warnings(coordinator->resources->log, sb_output_get_warning(coordinator->output));
    return status;
}

/* Advances range->next past the queries that the output already has. Sets *end_index to the end of
 * the missing queries that follow. */
static sb_status skip_finished_queries(sb_coordinator *coordinator, cursor_range *range,
                                       uint64_t *end_index, sb_error *err) {
    sb_query_range missing = sb_output_find_missing_queries(coordinator->output, range->next.index);
    sb_query_cursor stop = SB_QUERIES_END;
    stop.index = SB_MIN(missing.first, range->end.index);
    uint64_t initial_cost = range->next.cost;
    SB_TRY(sb_queries_read_batch(coordinator->queries, &range->next, stop, nullptr, err));
    coordinator->skipped_cost += range->next.cost - initial_cost;
    *end_index = SB_MIN(missing.end, range->end.index);
    return SB_OK;
}

static sb_status partition_queries(sb_coordinator *coordinator, sb_error *err) {
    const sb_query_totals *totals = &coordinator->totals;
    cursor_range remaining = {.end = {totals->count, totals->cost, 0}};
    uint64_t unused;
    SB_TRY(skip_finished_queries(coordinator, &remaining, &unused, err));
    bool is_static = coordinator->setup->options->run.schedule == SB_SCHEDULE_STATIC;
    for (int groups_left = is_static ? coordinator->plan->layout.group_count : 1; groups_left > 1;
         groups_left--) {
        sb_query_cursor first = remaining.next, stop = SB_QUERIES_END;
        stop.cost = first.cost + (totals->cost - first.cost) / (uint64_t)groups_left;
        SB_TRY(sb_queries_read_batch(coordinator->queries, &remaining.next, stop, nullptr, err));
        SB_PUSH(coordinator->assignments, (cursor_range){first, remaining.next});
    }
    SB_PUSH(coordinator->assignments, remaining);
    return SB_OK;
}

static double compute_fraction_done(const sb_coordinator *coordinator) {
    double completed_cost =
        (double)coordinator->skipped_cost + sb_schedule_get_completed_cost(&coordinator->schedule);
    return completed_cost / (double)(coordinator->totals.cost + 1);
}

static void destroy_coordinator(sb_coordinator *coordinator) {
    sb_output_close(coordinator->output);
    sb_schedule_release(&coordinator->schedule);
    free(coordinator->assignments.data);
    free(coordinator->leases.data);
    free(coordinator->revoked.data);
    free(coordinator);
}

sb_status sb_coordinator_open(const sb_search_setup *setup, const sb_plan *plan,
                              sb_queries *queries, const sb_resources *resources,
                              uint64_t fragment_hash, sb_transport *transport, sb_coordinator **out,
                              sb_error *err) {
    sb_coordinator *coordinator = SB_NEW(sb_coordinator, 1);
    *coordinator = (sb_coordinator){.setup = setup,
                                    .plan = plan,
                                    .resources = resources,
                                    .queries = queries,
                                    .totals = plan->queries};
    sb_schedule_init(&coordinator->schedule, plan->layout.group_count, plan->batch_sizes);
    sb_status status = open_output(coordinator, fragment_hash, transport, err);
    if (status == SB_OK) status = partition_queries(coordinator, err);
    coordinator->progress = sb_progress_start(setup->options->run.progress, resources,
                                              compute_fraction_done(coordinator));
    if (status != SB_OK) destroy_coordinator(coordinator);
    *out = status == SB_OK ? coordinator : nullptr;
    return status;
}

/* Waits for piped queries, and extends `range` over them. */
static sb_status extend_range(sb_coordinator *coordinator, cursor_range *range, sb_error *err) {
    SB_TRY(sb_queries_read_ahead(coordinator->queries, range->next,
                                 coordinator->plan->batch_sizes.max_cost, err));
    const sb_query_totals totals = coordinator->totals =
        sb_queries_get_totals(coordinator->queries);
    range->end = (sb_query_cursor){totals.count, totals.cost, 0};
    return totals.is_partial ? SB_OK
                             : sb_output_set_query_hash(coordinator->output, totals.hash, err);
}

static bool is_range_finished(const sb_coordinator *coordinator, cursor_range range) {
    return sb_output_find_missing_queries(coordinator->output, range.next.index).first >=
           range.end.index;
}

/* A group requests its next batch while chunks are in flight, so it can hold several leases. */
static void finish_current_batch(sb_coordinator *coordinator, int group, double now) {
    sb_schedule_record_batch(&coordinator->schedule, group, 0, now);
    batch_lease *leases = coordinator->leases.data;
    for (size_t i = coordinator->leases.count; i--;)
        if (leases[i].group == group && is_range_finished(coordinator, leases[i].queries))
            leases[i] = leases[--coordinator->leases.count];
}

void sb_coordinator_revoke_leases(sb_coordinator *coordinator, int group) {
    finish_current_batch(coordinator, group, sb_get_monotonic_time());
    if (coordinator->assignments.count > 1)
        SB_PUSH(coordinator->revoked, coordinator->assignments.data[group]);
    for (size_t i = 0; i < coordinator->leases.count; i++) {
        if (coordinator->leases.data[i].group != group) continue;
        cursor_range queries = coordinator->leases.data[i].queries;
        coordinator->schedule.finished_cost -= queries.end.cost - queries.next.cost;
        SB_PUSH(coordinator->revoked, queries);
    }
}

/* Returns the last revoked range that has unfinished queries, or nullptr. */
static cursor_range *find_revoked_range(sb_coordinator *coordinator) {
    for (; coordinator->revoked.count; coordinator->revoked.count--) {
        cursor_range *range = &coordinator->revoked.data[coordinator->revoked.count - 1];
        if (!is_range_finished(coordinator, *range)) return range;
        coordinator->skipped_cost += range->end.cost - range->next.cost;
    }
    return nullptr;
}

static uint64_t sum_revoked_costs(const sb_coordinator *coordinator) {
    uint64_t cost = 0;
    for (size_t i = 0; i < coordinator->revoked.count; i++)
        cost += coordinator->revoked.data[i].end.cost - coordinator->revoked.data[i].next.cost;
    return cost;
}

static sb_status fill_batch(sb_coordinator *coordinator, int group, sb_buffer *batch,
                            sb_error *err) {
    bool is_shared = coordinator->assignments.count == 1;
    cursor_range *assigned = &coordinator->assignments.data[is_shared ? 0 : group];
    if (coordinator->totals.is_partial) SB_TRY(extend_range(coordinator, assigned, err));
    double now = sb_get_monotonic_time();
    finish_current_batch(coordinator, group, now);
    /* Revoked queries precede shared ones, because later output is buffered behind them. */
    cursor_range *revoked = is_shared || is_range_finished(coordinator, *assigned)
                                ? find_revoked_range(coordinator)
                                : nullptr;
    cursor_range *range = revoked ? revoked : assigned;
    sb_query_cursor stop;
    SB_TRY(skip_finished_queries(coordinator, range, &stop.index, err));
    sb_query_cursor first = range->next;
    uint64_t remaining_cost =
        assigned->end.cost - assigned->next.cost + (revoked ? sum_revoked_costs(coordinator) : 0);
    uint64_t batch_cost =
        is_shared || revoked
            ? sb_schedule_compute_dynamic_batch_size(&coordinator->schedule, group, remaining_cost,
                                                     now)
            : sb_schedule_compute_static_batch_size(&coordinator->schedule, remaining_cost);
    if (coordinator->totals.is_partial) batch_cost = coordinator->plan->batch_sizes.max_cost;
    stop.index = SB_MIN(stop.index, first.index + coordinator->plan->max_batch_queries);
    stop.cost = first.cost + batch_cost;
    stop.offset = first.offset + batch_cost + coordinator->resources->memory.batch_titles;
    SB_TRY(sb_queries_read_batch(coordinator->queries, &range->next, stop, batch, err));
    sb_schedule_record_batch(&coordinator->schedule, group, range->next.cost - first.cost, now);
    if (batch->count) SB_PUSH(coordinator->leases, (batch_lease){group, {first, range->next}});
    return SB_OK;
}

void sb_coordinator_get_next_batch(sb_coordinator *coordinator, int group, sb_buffer *batch) {
    if (coordinator->status == SB_OK)
        coordinator->status = fill_batch(coordinator, group, batch, &coordinator->error);
    if (coordinator->status != SB_OK) batch->count = 0;
}

void sb_coordinator_add_chunk(sb_coordinator *coordinator, sb_output_chunk chunk,
                              const char *text) {
    if (coordinator->status == SB_OK)
        coordinator->status =
            sb_output_add_chunk(coordinator->output, chunk, text, &coordinator->error);
}

void sb_coordinator_add_remote_chunk(sb_coordinator *coordinator, sb_output_chunk chunk,
                                     int writer_rank) {
    if (coordinator->status == SB_OK)
        coordinator->status = sb_output_add_remote_chunk(coordinator->output, chunk, writer_rank,
                                                         &coordinator->error);
}

void sb_coordinator_save_pssm(sb_coordinator *coordinator, const sb_buffer *file) {
    if (coordinator->status == SB_OK)
        coordinator->status =
            sb_pssm_file_write(file, coordinator->setup->options, &coordinator->error);
}

void sb_coordinator_set_progress(sb_coordinator *coordinator, int group, double fraction_done) {
    coordinator->schedule.groups[group].fraction_done = fraction_done;
}

void sb_coordinator_set_failure(sb_coordinator *coordinator, sb_status status,
                                const sb_error *err) {
    if (coordinator->status != SB_OK) return;
    coordinator->status = status;
    coordinator->error = *err;
}

const char *sb_coordinator_get_output_path(const sb_coordinator *coordinator) {
    return sb_output_get_chunk_path(coordinator->output);
}

bool sb_coordinator_is_complete(const sb_coordinator *coordinator) {
    return !coordinator->totals.is_partial &&
           sb_output_get_next_query_index(coordinator->output) == coordinator->totals.count;
}

/* Detects a modified database promptly. Other ranks check only before they send hits, to limit the
 * load on a shared file system. */
static void check_database(sb_coordinator *coordinator, double now) {
    if (now - coordinator->last_database_check < DATABASE_CHECK_INTERVAL ||
        sb_coordinator_is_complete(coordinator))
        return;
    coordinator->status =
        sb_check_mapped_database(coordinator->resources->signal_state, &coordinator->error);
    coordinator->last_database_check = now;
}

sb_status sb_coordinator_poll(sb_coordinator *coordinator, sb_error *err) {
    if (coordinator->status == SB_OK && coordinator->resources->signal_state->stop_requested &&
        !sb_coordinator_is_complete(coordinator))
        coordinator->status =
            sb_fail(&coordinator->error, SB_ESTOPPED,
                    "stopped on request, with %" PRIu64 " of %" PRIu64 " queries written%s",
                    sb_output_get_next_query_index(coordinator->output), coordinator->totals.count,
                    sb_output_can_resume(coordinator->output) && !coordinator->totals.is_partial
                        ? "; -resume continues"
                        : "");
    double now = sb_get_monotonic_time();
    if (coordinator->status == SB_OK) check_database(coordinator, now);
    if (coordinator->status != SB_OK)
        *err = coordinator->error;
    else if (sb_progress_is_due(&coordinator->progress, now))
        sb_progress_print(&coordinator->progress, compute_fraction_done(coordinator), now);
    return coordinator->status;
}

sb_status sb_coordinator_close(sb_coordinator *coordinator, sb_error *err) {
    sb_status status = coordinator->status;
    if (status == SB_OK) {
        sb_buffer epilogue = {};
        sb_report_put_epilogue(coordinator->setup->report, coordinator->totals.count, &epilogue);
        status = sb_output_finish(coordinator->output, &epilogue, err);
        free(epilogue.data);
    } else {
        *err = coordinator->error;
    }
    sb_progress_finish(&coordinator->progress, status == SB_OK);
    destroy_coordinator(coordinator);
    return status;
}
