#include "engine/run/driver.h"

#include "engine/base/hash.h"
#include "engine/run/domain_search.h"
#include "engine/run/event_loop.h"
#include "engine/run/identity.h"
#include "engine/run/load.h"
#include "engine/run/output/paths.h"
#include "engine/run/served_subset.h"
#include "engine/run/worker.h"

#include <inttypes.h>

typedef struct {
    sb_search_setup setup;
    sb_domain_search domains;
    sb_comm world;
    sb_fragment_store store;
    sb_served_subset served_subset;
    sb_queries *queries; /* on rank 0 */
    sb_plan plan;
    sb_run_statistics statistics;
} driver_state;

/* Collective. A launcher can start each rank with a different command line. */
static sb_status check_same_search(const sb_comm *world, const sb_search_options *options,
                                   sb_error *err) {
    if (world->size == 1) return SB_OK;
    sb_buffer text = {};
    sb_put_text(&text, options->canonical_text);
    sb_put_format(&text, "%" PRIx64 " %d %d %d %s", sb_identity_hash_build(),
                  options->database.db_load, options->run.writer, options->run.dry_run,
                  options->database.db_servers ? options->database.db_servers : "");
    bool is_same = sb_comm_equals_root_value(
        world, sb_compute_hash(
                   sb_report_get_taxonomy_size(&options->formatting.format, &options->database),
                   text.data, text.count));
    free(text.data);
    if (is_same) return SB_OK;
    return sb_fail(err, SB_EINPUT, "rank %d differs from rank 0 in its options, build or taxdb",
                   world->rank);
}

/* Collective. Each rank opens its own copy of deltablast's -rpsdb. */
static sb_status open_domain_search(driver_state *driver, sb_error *err) {
    const sb_comm *world = &driver->world;
    const sb_search_options *options = driver->store.options;
    sb_domain_search *domains = &driver->domains;
    if (!options->scoring.program->has_domain_search) return SB_OK;
    SB_TRY(sb_comm_reduce_status(
        world, sb_domain_search_open(domains, options, driver->store.resources->isa, err), err));
    sb_status status = world->rank ? SB_OK : sb_check_output_paths(options, domains->database, err);
    if (!sb_comm_equals_root_value(world, domains->setup.database_info->fingerprint))
        status = sb_fail(err, SB_EDATABASE, "rank %d differs from rank 0 in its copy of -rpsdb %s",
                         world->rank, options->psi.rpsdb);
    return sb_comm_reduce_status(world, status, err);
}

static sb_status init_setup(driver_state *driver, sb_error *err) {
    const sb_fragment_store *store = &driver->store;
    if (driver->domains.database) driver->setup.domains = &driver->domains;
    return sb_search_setup_init(&driver->setup, store->options, &store->database_info,
                                store->resources->isa, err);
}

static sb_status init_plan(driver_state *driver, sb_error *err) {
    sb_fragment_store *store = &driver->store;
    SB_TRY(sb_layout_check_options(store->options, driver->world.size, err));
    SB_TRY(store->backend->read_info(store, err));
    SB_TRY(sb_served_subset_read_lists(&driver->served_subset, store->options, err));
    SB_TRY(init_setup(driver, err));
    return sb_plan_init(&driver->setup, store->resources, driver->world.size, &driver->queries,
                        &driver->plan, err);
}

/* Collective. The subset's totals are known only now, so the statistics are set up again. */
static sb_status apply_served_subset(driver_state *driver, sb_error *err) {
    const sb_comm *world = &driver->world;
    sb_served_subset *subset = &driver->served_subset;
    sb_served_subset_broadcast_lists(subset, world);
    if (!subset->filter.lists.count) return SB_OK;
    SB_TRY(
        sb_served_subset_filter_fragments(subset, world, driver->plan.layout, &driver->store, err));
    sb_search_setup_release(&driver->setup);
    driver->setup = (sb_search_setup){};
    return sb_comm_reduce_status(world, init_setup(driver, err), err);
}

static sb_status write_report(driver_state *driver, sb_error *err) {
    const sb_comm *world = &driver->world;
    bool is_requested = driver->store.options->run.report;
    sb_comm_broadcast_value(world, &is_requested, sizeof is_requested);
    if (!is_requested) return SB_OK;
    driver->statistics.counters[SB_BYTES_PEAK_MEMORY] = sb_get_peak_memory();
    sb_run_statistics *rank_statistics =
        sb_comm_allgather(world, &driver->statistics, sizeof driver->statistics);
    sb_status status =
        world->rank ? SB_OK
                    : sb_plan_write_report(&driver->plan, &driver->setup, rank_statistics, err);
    free(rank_statistics);
    return sb_comm_reduce_status(world, status, err);
}

/* Collective. The ranks that hold one fragment each hash a part of it. */
static uint64_t hash_fragments(const driver_state *driver) {
    const sb_comm *world = &driver->world;
    sb_layout layout = driver->plan.layout;
    bool is_needed = !world->rank && sb_identity_needs_fragment_hash(&driver->setup, &driver->plan);
    sb_comm_broadcast_value(world, &is_needed, sizeof is_needed);
    if (!is_needed) return 0;
    uint64_t hash = 0;
    if (sb_layout_get_fragment_index(layout, world->rank) >= 0) {
        int subgroup_rank =
            (world->rank % sb_layout_get_group_size(layout) - layout.has_dedicated_master) %
            layout.subgroup_size;
        int part_index =
            sb_layout_get_group_index(layout, world->rank) * layout.subgroup_size + subgroup_rank;
        hash = sb_identity_hash_fragment(&driver->store.fragment, (size_t)part_index,
                                         (size_t)layout.group_count * (size_t)layout.subgroup_size,
                                         driver->store.resources->thread_count);
    }
    return sb_comm_allreduce_sum(world, hash);
}

static sb_buffer get_next_batch(void *loop) { return sb_event_loop_get_next_batch(loop); }

static void submit_chunk(void *loop, sb_output_chunk chunk, sb_buffer *text) {
    sb_event_loop_submit_chunk(loop, chunk, text);
}

static void save_pssm(void *loop, sb_buffer *file) { sb_event_loop_save_pssm(loop, file); }

static bool poll_events(void *loop, double fraction_done) {
    return sb_event_loop_poll(loop, fraction_done);
}

static void report_failure(void *loop, sb_status status, const sb_error *err) {
    sb_event_loop_report_failure(loop, status, err);
}

static sb_status execute_search(driver_state *driver, sb_error *err) {
    const sb_comm *world = &driver->world;
    sb_fragment_store *store = &driver->store;
    SB_TRY(sb_comm_reduce_status(world, check_same_search(world, store->options, err), err));
    SB_TRY(open_domain_search(driver, err));
    SB_TRY(sb_comm_reduce_status(world, world->rank ? SB_OK : init_plan(driver, err), err));
    if (store->options->run.dry_run) return SB_OK;
    sb_broadcast_database_info(world, store);
    sb_comm_broadcast_value(world, &driver->plan, sizeof driver->plan);
    SB_TRY(sb_comm_reduce_status(world, world->rank ? init_setup(driver, err) : SB_OK, err));
    sb_record_phase_time(&driver->statistics, SB_PHASE_START);

    SB_TRY(sb_load_fragments(world, driver->plan.layout, store, &driver->statistics, err));
    if (store->options->database.db_servers) SB_TRY(apply_served_subset(driver, err));
    uint64_t fragment_hash = hash_fragments(driver);
    sb_record_phase_time(&driver->statistics, SB_PHASE_LOAD);

    sb_event_loop *loop;
    SB_TRY(sb_event_loop_open(world, &driver->setup, &driver->plan, driver->queries,
                              store->resources, fragment_hash, &driver->statistics, &loop, err));
    const sb_worker_io io = {get_next_batch, submit_chunk,   save_pssm,
                             poll_events,    report_failure, loop};
    sb_worker_run(io, world, &driver->setup, &driver->plan, store, &driver->statistics);
    SB_TRY(sb_event_loop_close(loop, err));
    return write_report(driver, err);
}

sb_status sb_run_search(sb_transport *transport, const sb_search_options *options,
                        const sb_resources *resources, sb_error *err) {
    driver_state driver = {.world = sb_comm_get_world(transport),
                           .store = sb_fragment_store_create(
                               options->database.db_servers ? &sb_server_backend : &sb_file_backend,
                               options, resources),
                           .statistics = sb_run_statistics_create()};
    sb_status status = execute_search(&driver, err);
    sb_queries_close(driver.queries);
    sb_search_setup_release(&driver.setup);
    sb_domain_search_release(&driver.domains);
    sb_served_subset_release(&driver.served_subset);
    sb_fragment_store_release(&driver.store);
    return status;
}
