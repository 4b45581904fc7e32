#include "engine/run/session.h"

#include "engine/base/spillable.h"
#include "engine/hits/filter.h"
#include "engine/run/hit_cutoffs.h"
#include "engine/run/iterations.h"
#include "engine/run/preliminary_filter.h"

static constexpr size_t HIT_BYTES = 400; /* a typical hit without its residues */
/* A rank's hits spill to scratch files only above this multiple of its group's mean. */
static constexpr int MAX_HIT_IMBALANCE = 8;
/* The fractions of a batch's time at which these steps end, for progress */
static constexpr double PROBE_FRACTION = 0.1;
static constexpr double LEADING_FRACTION = 0.15;
static constexpr double ESTIMATES_FRACTION = 0.25;
static constexpr double PRELIMINARY_FRACTION = 0.7;

struct sb_session {
    sb_session_config config;
    sb_search *search;
    const sb_batch *batch;
    double progress_start, progress_span; /* the current stage's range of the batch's progress */
    bool is_cancelled;
};

sb_batch_limits sb_session_get_batch_limits(const sb_search_setup *setup,
                                            const sb_memory_budget *memory) {
    sb_batch_limits limits = sb_search_get_batch_limits(&setup->parameters, memory->search);
    if (!setup->options->scoring.program->is_iterative) return limits;
    return sb_iterations_reduce_batch_limits(setup->options, limits, memory->results);
}

static bool report_progress(void *state, double fraction_done) {
    sb_session *session = state;
    const sb_session_callbacks *callbacks = &session->config.callbacks;
    session->is_cancelled = !callbacks->report_progress(
        callbacks->state, session->progress_start + fraction_done * session->progress_span);
    return !session->is_cancelled;
}

sb_session *sb_session_create(sb_session_config config) {
    sb_session *session = SB_NEW(sb_session, 1);
    session->config = config;
    sb_comm *subgroup = &session->config.subgroup;
    session->search =
        sb_search_create(&config.setup->parameters, config.fragment,
                         (sb_search_resources){.thread_count = config.resources->thread_count,
                                               .memory_limit = config.resources->memory.search,
                                               .report_progress = report_progress,
                                               .progress_state = session,
                                               .subgroup = sb_comm_get_subgroup(subgroup)});
    return session;
}

void sb_session_destroy(sb_session *session) {
    if (!session) return;
    sb_search_counts counts = sb_search_get_counts(session->search);
    session->config.statistics->counters[SB_COUNTER_SCORED_PAIRS] = counts.scored_pairs;
    session->config.statistics->counters[SB_COUNTER_FINAL_PAIRS] = counts.final_pairs;
    sb_search_destroy(session->search);
    free(session);
}

static void check_database(const sb_session *session) {
    if (session->is_cancelled) return;
    sb_error err;
    sb_status status = sb_check_mapped_database(session->config.resources->signal_state, &err);
    if (status != SB_OK)
        session->config.callbacks.report_failure(session->config.callbacks.state, status, &err);
}

static size_t get_hit_size(const void *record) { return ((const sb_hit *)record)->size; }

/* Starts the step that covers the batch's progress from `start` to `end`. Returns false if the
 * session is cancelled. */
static bool begin_step(sb_session *session, double start, double end) {
    session->progress_start = start;
    session->progress_span = end - start;
    return report_progress(session, 0);
}

static sb_hit_cutoffs *merge_cutoffs(sb_session *session, sb_search_stage stage,
                                     sb_item_range queries) {
    const sb_session_config *config = &session->config;
    sb_hit_cutoffs *cutoffs = sb_merge_hit_cutoffs(
        &config->group, &config->setup->parameters,
        session->is_cancelled ? nullptr : session->search, stage, queries,
        config->resources->memory.results / 2, config->resources->thread_count);
    sb_record_phase_time(config->statistics, SB_PHASE_MERGE);
    return cutoffs;
}

/* Aligns the subjects up to `preliminary`'s leading or last key that may sort before the last key
 * of `reported`. Either may be nullptr, for no limit. */
static void align_subjects(sb_session *session, sb_item_range queries,
                           const sb_hit_cutoffs *preliminary, bool is_leading_only,
                           const sb_hit_cutoffs *reported) {
    const size_t query_count = queries.end - queries.first;
    SB_AUTO_FREE sb_traceback_selection *selections = SB_NEW(sb_traceback_selection, query_count);
    for (size_t i = 0; i < query_count; i++) {
        selections[i] = (sb_traceback_selection){SB_HIT_KEY_LAST,
                                                 reported ? reported[i].last : SB_HIT_KEY_LAST};
        if (preliminary)
            selections[i].last_preliminary =
                is_leading_only ? preliminary[i].leading : preliminary[i].last;
    }
    if (!session->is_cancelled)
        sb_search_run_traceback_stage(session->search, queries.first, query_count, selections);
    sb_record_phase_time(session->config.statistics, SB_PHASE_ALIGN);
}

/* Aligns each query's closest homologs, whose scores are the cutoff for the rest of the search. */
static void run_probe(sb_session *session) {
    const sb_item_range queries = {0, session->batch->count};
    if (begin_step(session, 0, PROBE_FRACTION)) sb_search_run_probe(session->search);
    sb_record_phase_time(session->config.statistics, SB_PHASE_SCORE);
    SB_AUTO_FREE sb_hit_cutoffs *estimates = merge_cutoffs(session, SB_STAGE_PROBE, queries);
    if (begin_step(session, PROBE_FRACTION, PROBE_FRACTION))
        sb_search_score_leading_estimates(session->search, estimates);
    sb_record_phase_time(session->config.statistics, SB_PHASE_SCORE);
    begin_step(session, PROBE_FRACTION, LEADING_FRACTION);
    align_subjects(session, queries, nullptr, false, nullptr);
    SB_AUTO_FREE sb_hit_cutoffs *reported = merge_cutoffs(session, SB_STAGE_TRACEBACK, queries);
    begin_step(session, LEADING_FRACTION, ESTIMATES_FRACTION);
    sb_search_score_remaining_estimates(session->search, estimates, reported);
}

/* With lazy alignment, the leading subjects are aligned first, to raise the cutoff for the rest. */
static void run_traceback(sb_session *session, sb_item_range queries,
                          const sb_hit_cutoffs *preliminary) {
    const sb_search_parameters *parameters = &session->config.setup->parameters;
    const double fraction_per_query = (1 - PRELIMINARY_FRACTION) / (double)session->batch->count,
                 start = PRELIMINARY_FRACTION + fraction_per_query * (double)queries.first,
                 end = PRELIMINARY_FRACTION + fraction_per_query * (double)queries.end,
                 middle = parameters->aligns_lazily ? (start + end) / 2 : start;
    SB_AUTO_FREE sb_hit_cutoffs *reported = nullptr;
    if (parameters->aligns_lazily) {
        if (parameters->probe.is_enabled)
            reported = merge_cutoffs(session, SB_STAGE_TRACEBACK, queries);
        begin_step(session, start, middle);
        align_subjects(session, queries, preliminary, true, reported);
        free(reported);
        reported = merge_cutoffs(session, SB_STAGE_TRACEBACK, queries);
    }
    begin_step(session, middle, end);
    align_subjects(session, queries, preliminary, false, reported);
    check_database(session); /* before data read from the database leaves this rank */
}

/* Runs the traceback stage and merges the complete hits, then delivers the queries that this rank
 * owns. */
static void finish_query_range(sb_session *session, size_t first_query, size_t query_count,
                               const sb_hit_cutoffs *cutoffs) {
    const sb_comm *group = &session->config.group;
    run_traceback(session, (sb_item_range){first_query, first_query + query_count}, cutoffs);
    sb_buffer *results = SB_NEW(sb_buffer, query_count);
    for (size_t i = 0; i < query_count && !session->is_cancelled; i++)
        results[i] = sb_search_take_hits(session->search, first_query + i);
    sb_merge_rule rule = {get_hit_size, session->config.setup->parameters.hits.final_limit};
    sb_comm_merge_lists(group, results, query_count, rule, session->config.resources->thread_count);
    sb_record_phase_time(session->config.statistics, SB_PHASE_MERGE);

    sb_item_range owned = sb_comm_get_owned_range(group, query_count);
    const sb_session_callbacks *callbacks = &session->config.callbacks;
    if (owned.first < owned.end)
        callbacks->receive_hits(callbacks->state, first_query + owned.first,
                                owned.end - owned.first, results + owned.first);
    for (size_t i = owned.first; i < owned.end; i++) sb_spillable_free(results[i].data);
    free(results);
}

/* Returns how many queries from `first_query` on have results that fit in the result memory: at
 * least 1, and the same on every rank of the group. */
static size_t count_queries_within_memory(const sb_session *session, size_t first_query,
                                          size_t query_count, const sb_hit_cutoffs *cutoffs) {
    const sb_search_options *options = session->config.setup->options;
    const uint64_t max_bytes = session->config.resources->memory.result_chunk *
                               (uint64_t)SB_MAX(session->config.group.size / MAX_HIT_IMBALANCE, 1);
    uint64_t bytes = 0;
    for (size_t i = 0; i < query_count; i++) {
        uint64_t query_length = session->batch->queries[first_query + i].sequence.length;
        uint64_t hit_count =
            SB_MIN(cutoffs[i].count, session->config.setup->parameters.hits.final_limit);
        bytes += (hit_count + 1) * HIT_BYTES +
                 (options->hits.needs_subject_sequences ? hit_count * 3 * query_length : 0);
        if (bytes > max_bytes) return SB_MAX(i, 1);
    }
    return query_count;
}

static void finish_batch(sb_session *session) {
    const size_t query_count = session->batch->count;
    SB_AUTO_FREE sb_hit_cutoffs *cutoffs =
        merge_cutoffs(session, SB_STAGE_PRELIMINARY, (sb_item_range){0, query_count});
    for (size_t first = 0, count; first < query_count; first += count) {
        count = count_queries_within_memory(session, first, query_count - first, cutoffs + first);
        finish_query_range(session, first, count, cutoffs + first);
    }
}

void sb_session_search_batch(sb_session *session, const sb_batch *batch) {
    session->batch = batch;
    sb_search_begin_batch(session->search, batch);
    const bool has_probe = session->config.setup->parameters.probe.is_enabled;
    if (has_probe) run_probe(session);
    /* A subgroup enters the search even if cancelled, since its ranks must agree on that in a
     * collective call. */
    if (begin_step(session, has_probe ? ESTIMATES_FRACTION : 0, PRELIMINARY_FRACTION) ||
        session->config.subgroup.size > 1)
        sb_search_run_preliminary_stage(session->search);
    sb_record_phase_time(session->config.statistics, SB_PHASE_SCORE);
    if (sb_has_hit_list_filter(&session->config.setup->options->hits))
        sb_filter_preliminary_lists(&session->config.group, &session->config.setup->parameters,
                                    batch, session->is_cancelled ? nullptr : session->search,
                                    session->config.resources->thread_count);
    finish_batch(session);
}
