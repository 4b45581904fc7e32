#include "engine/run/worker.h"

#include "engine/base/file.h"
#include "engine/base/spillable.h"
#include "engine/pssm/profile_builder.h"
#include "engine/run/domain_search.h"

static constexpr double PAGE_RELEASE_INTERVAL = 1e-3; /* seconds */

typedef struct {
    sb_worker_io io;
    const sb_search_setup *setup;
    const sb_resources *resources;
    const sb_fragment *fragment;
    sb_run_statistics *statistics;
    sb_comm group;
    const sb_plan *plan;
    sb_session *session;
    sb_batch batch;
    sb_buffer input_profile;   /* of the batch of tblastn -in_pssm */
    sb_iterations *iterations; /* nullptr except for psiblast and deltablast */
    double last_release_time;
    bool is_fragment_large;
} worker_state;

/* Hits are scattered over the fragment, so aligning them would eventually make all of it
 * resident. */
static void release_database_pages(const void *state) {
    const worker_state *worker = state;
    if (sb_is_near_memory_limit(&worker->resources->memory))
        for (size_t i = 0; i < worker->fragment->count; i++)
            sb_volume_release_pages(&worker->fragment->data[i]);
}

static bool report_progress(void *state, double fraction_done) {
    worker_state *worker = state;
    if (worker->is_fragment_large &&
        sb_get_monotonic_time() - worker->last_release_time > PAGE_RELEASE_INTERVAL) {
        release_database_pages(worker);
        worker->last_release_time = sb_get_monotonic_time();
    }
    if (worker->iterations)
        fraction_done = sb_iterations_get_progress(worker->iterations, fraction_done);
    return worker->io.poll(worker->io.state, fraction_done);
}

static void report_failure(void *state, sb_status status, const sb_error *err) {
    const sb_worker_io *io = &((worker_state *)state)->io;
    io->report_failure(io->state, status, err);
}

/* Replaces each query's hits in `results` with its formatted text, which is empty for psiblast
 * because the iterations defer it. */
static void format_queries(const worker_state *worker, size_t first_query, size_t query_count,
                           sb_buffer *results) {
    sb_status failure = SB_OK;
    sb_error failure_error;
#pragma omp parallel for schedule(dynamic) num_threads(worker->resources->thread_count)
    for (size_t i = 0; i < query_count; i++) {
        sb_hit_list hits = sb_hit_list_create_index(&results[i]);
        sb_buffer text = {};
        sb_error err;
        sb_status status =
            worker->iterations
                ? sb_iterations_process_hits(worker->iterations, first_query + i, &hits, &err)
                : sb_report_put_query(worker->setup->report,
                                      &worker->batch.queries[first_query + i],
                                      (sb_iteration_info){}, &hits, &text, &err);
        if (status != SB_OK) {
#pragma omp critical(sb_report_failure) /* the unnamed lock is shared with the library's caller */
            {
                failure = status;
                failure_error = err;
            }
        }
        sb_spillable_free(hits.data);
        sb_spillable_free(results[i].data);
        results[i] = text;
    }
    if (failure != SB_OK) worker->io.report_failure(worker->io.state, failure, &failure_error);
}

static void submit_output(worker_state *worker, size_t first_query, size_t query_count,
                          sb_buffer *texts) {
    sb_buffer text = {};
    size_t size = 0;
    for (size_t i = 0; i < query_count; i++) size += texts[i].count;
    if (query_count > 1) SB_SPILLABLE_RESERVE(text, size);
    for (size_t i = 0; i < query_count; i++) sb_spillable_move(&text, &texts[i]);
    uint64_t first_index = worker->batch.queries[first_query].sequence.record_index;
    sb_output_chunk chunk = {first_index, first_index + query_count, size,
                             sb_spillable_compute_hash(text.data, size)};
    worker->statistics->counters[SB_BYTES_FORMATTED] += size;
    sb_record_phase_time(worker->statistics, SB_PHASE_FORMAT);
    worker->io.submit_chunk(worker->io.state, chunk, &text);
    sb_spillable_free(text.data);
    sb_record_phase_time(worker->statistics, SB_PHASE_WRITE);
}

static void receive_hits(void *state, size_t first_query, size_t query_count, sb_buffer *hits) {
    worker_state *worker = state;
    format_queries(worker, first_query, query_count, hits);
    sb_record_phase_time(worker->statistics, SB_PHASE_FORMAT);
    if (!worker->iterations) submit_output(worker, first_query, query_count, hits);
}

static void run_iterations(worker_state *worker) {
    const sb_comm *group = &worker->group;
    while (sb_iterations_get_batch(worker->iterations)->count) {
        sb_session_search_batch(worker->session, sb_iterations_get_batch(worker->iterations));
        sb_iterations_advance(worker->iterations);
        sb_record_phase_time(worker->statistics, SB_PHASE_MERGE);
    }
    sb_buffer *texts = SB_NEW(sb_buffer, worker->batch.count);
    sb_pssm_files files = {};
    sb_iterations_finish(worker->iterations, worker->resources->thread_count, texts, &files);
    worker->iterations = nullptr;
    sb_record_phase_time(worker->statistics, SB_PHASE_MERGE);
    for (size_t i = 0; i < files.count; i++) {
        worker->io.save_pssm(worker->io.state, &files.data[i]);
        free(files.data[i].data);
    }
    sb_item_range owned = sb_comm_get_owned_range(group, worker->batch.count);
    if (owned.first < owned.end)
        submit_output(worker, owned.first, owned.end - owned.first, texts + owned.first);
    free(files.data);
    free(texts);
}

/* Returns false if there are no more batches. */
static bool receive_batch(worker_state *worker, const sb_session_config *config) {
    const sb_comm *group = &worker->group;
    sb_buffer packed = group->rank ? (sb_buffer){} : worker->io.get_next_batch(worker->io.state);
    sb_comm_broadcast(group, &packed);
    sb_record_phase_time(worker->statistics, SB_PHASE_WAIT);
    sb_sequences sequences = sb_queries_unpack_batch(&packed);
    const sb_subgroup ranks = sb_comm_get_subgroup(&worker->group);
    if (sequences.count)
        sb_batch_init_on_ranks(&worker->batch, &worker->setup->parameters.model,
                               &worker->setup->input, sequences.data, sequences.count,
                               worker->resources->thread_count, &ranks);
    sb_pssm *input_pssm = sequences.count ? sb_queries_copy_pssm(&packed) : nullptr;
    if (sequences.count && worker->setup->options->scoring.program->is_iterative)
        worker->iterations = sb_iterations_create(worker->setup, group, &worker->batch, input_pssm,
                                                  worker->plan->queries.count);
    else if (input_pssm)
        sb_profile_attach_to_query(input_pssm, &worker->setup->parameters.model,
                                   worker->batch.queries, &worker->input_profile);
    free(input_pssm);
    if (sequences.count && worker->setup->domains)
        sb_domain_search_run(config, sequences.data, worker->iterations);
    worker->statistics->counters[SB_COUNTER_BATCHES] += sequences.count > 0;
    for (size_t i = 0; i < sequences.count; i++)
        worker->statistics->counters[SB_COUNTER_QUERY_LETTERS] += sequences.data[i].length;
    free(sequences.data);
    free(packed.data);
    sb_record_phase_time(worker->statistics, SB_PHASE_PREPARE);
    return sequences.count > 0;
}

static void run_batches(worker_state *worker, const sb_comm *subgroup) {
    const sb_session_config config = {worker->setup,
                                      worker->resources,
                                      worker->fragment,
                                      worker->group,
                                      *subgroup,
                                      worker->statistics,
                                      {receive_hits, report_progress, report_failure, worker}};
    worker->session = sb_session_create(config);
    while (receive_batch(worker, &config)) {
        if (worker->iterations)
            run_iterations(worker);
        else
            sb_session_search_batch(worker->session, &worker->batch);
        sb_batch_release(&worker->batch);
        worker->input_profile.count = 0;
    }
    sb_session_destroy(worker->session);
    free(worker->input_profile.data);
}

void sb_worker_run(sb_worker_io io, const sb_comm *world, const sb_search_setup *setup,
                   const sb_plan *plan, const sb_fragment_store *store,
                   sb_run_statistics *statistics) {
    const int group_size = sb_layout_get_group_size(plan->layout);
    const int master_rank = sb_layout_get_group_index(plan->layout, world->rank) * group_size;
    if (master_rank < 0) return;
    const sb_memory_budget *memory = &store->resources->memory;
    worker_state worker = {
        io,
        setup,
        store->resources,
        &store->fragment,
        statistics,
        .group = sb_comm_get_slice(world, (sb_rank_range){master_rank, master_rank + group_size}),
        .plan = plan,
        .is_fragment_large = sb_fragment_count_bytes(&store->fragment) > memory->large_fragment};
    sb_rank_range subgroup_ranks = sb_layout_get_subgroup(plan->layout, world->rank);
    sb_comm subgroup = subgroup_ranks.end ? sb_comm_get_slice(&worker.group, subgroup_ranks)
                                          : (sb_comm){.size = 1};
    sb_spillable_limits limits = {
        .directory = sb_get_temporary_directory(setup->options->run.scratch),
        .heap_bytes =
            sb_search_get_list_memory(&setup->parameters, memory->search) + memory->results,
        .mapped_bytes = memory->mapped_spill,
        .release_other_pages = release_database_pages,
        .state = &worker};
    sb_spillable_configure(limits);

    sb_transport *transport = world->transport;
    transport->collective_bytes_sent = transport->collective_bytes_received = 0;
    run_batches(&worker, &subgroup);
    statistics->counters[SB_BYTES_MERGE_SENT] = transport->collective_bytes_sent;
    statistics->counters[SB_BYTES_MERGE_RECEIVED] = transport->collective_bytes_received;

    limits.release_other_pages = nullptr; /* output is still pending, so the other limits remain */
    limits.state = nullptr;
    sb_spillable_configure(limits);
}
