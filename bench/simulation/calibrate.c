/* Usage: calibrate SEQUENCES LETTERS BYTES LONGEST THREADS FRAGMENTS... -- PROGRAM -query Q ...
 *
 * Measures the CPU time of real sessions on one thread, with the statistics of a database of the
 * specified size and the default memory of a rank with THREADS threads. For each fragment count it
 * searches a sample of -db as large as one subject block of such a fragment, repeating -db if it is
 * too small. Prints the input of costs.c. Specify the fragment counts in descending order. */
#include "bench/simulation/costs.h"
#include "bench/simulation/mock.h"
#include "engine/base/clock.h"
#include "engine/base/spillable.h"
#include "engine/cli/options.h"
#include "engine/run/fragment_store.h"
#include "engine/run/queries.h"
#include "engine/run/session.h"

#include <math.h>
#include <time.h>

constexpr int SIZE_FIELD_COUNT = 5;
constexpr int SAMPLE_RANGE_COUNT = 64;
constexpr int SAMPLE_PARTITION_COUNT = 1 << 24;

/* Added to a query's subject count in the sample, where 0 does not imply 0 in the whole database.
 */
constexpr double SUBJECT_PSEUDOCOUNT = 0.5;

typedef struct {
    sb_search_setup setup;
    sb_resources resources;
    sb_fragment_store store;
    sb_sequences queries;
    sb_error err;
} calibration_fixture;

/* The measurements of one session with one batch. */
typedef struct {
    sb_batch batch;
    sb_run_statistics statistics;
    double probe_seconds;
    double last_poll_time, max_poll_gap, gap_square_sum; /* gaps are the times between polls */
    sb_subject_counts *subject_counts;                   /* of each query, in the sample */
    double hit_count, hit_bytes, text_bytes;
} batch_measurement;

static batch_measurement measurement; /* global, because the mocks have no state argument */

static double get_monotonic_time(void) { return (double)clock() / CLOCKS_PER_SEC; }
SB_MOCK(get_monotonic_time);

SB_DECLARE_REAL(search_run_probe);
static void search_run_probe(sb_search *search) {
    const double start_time = get_monotonic_time();
    real_search_run_probe(search);
    measurement.probe_seconds = get_monotonic_time() - start_time;
}
SB_MOCK(search_run_probe);

SB_DECLARE_REAL(search_export_keys);
static void search_export_keys(const sb_search *search, sb_search_stage stage, size_t query_index,
                               sb_buffer *keys) {
    real_search_export_keys(search, stage, query_index, keys);
    const double key_count = (double)keys->count / sizeof(sb_hit_key);
    sb_subject_counts *counts = &measurement.subject_counts[query_index];
    if (stage == SB_STAGE_PROBE) counts->probed_count = key_count;
    if (stage == SB_STAGE_PRELIMINARY) counts->scored_count = key_count;
}
SB_MOCK(search_export_keys);

static bool record_poll(void *, double) {
    const double now = get_monotonic_time(), gap = now - measurement.last_poll_time;
    measurement.max_poll_gap = fmax(measurement.max_poll_gap, gap);
    measurement.gap_square_sum += gap * gap;
    measurement.last_poll_time = now;
    return true;
}

static void exit_on_error(sb_status status, const sb_error *err) {
    if (status == SB_OK) return;
    fprintf(stderr, "calibrate: %s\n", err->text);
    exit(EXIT_FAILURE);
}

static void report_failure(void *, sb_status status, const sb_error *err) {
    exit_on_error(status, err);
}

static void format_hits(void *state, size_t first_query, size_t query_count, sb_buffer *hits) {
    calibration_fixture *fixture = state;
    for (size_t i = 0; i < query_count; i++) {
        sb_hit_list list = sb_hit_list_create_index(&hits[i]);
        sb_buffer text = {};
        exit_on_error(sb_report_put_query(fixture->setup.report,
                                          &measurement.batch.queries[first_query + i],
                                          (sb_iteration_info){}, &list, &text, &fixture->err),
                      &fixture->err);
        measurement.hit_count += (double)list.count;
        measurement.hit_bytes += (double)hits[i].count;
        measurement.text_bytes += (double)text.count;
        sb_spillable_free(list.data);
        sb_spillable_free(text.data);
    }
    sb_record_phase_time(&measurement.statistics, SB_PHASE_FORMAT);
}

/* Traceback and formatting cost the same in any layout, so one batch determines them. */
static void print_result_costs(double database_fraction) {
    for (size_t i = 0; i < measurement.batch.count; i++) {
        const sb_subject_counts counts = measurement.subject_counts[i];
        printf("subjects %g %g\n", counts.probed_count / database_fraction,
               (counts.scored_count + SUBJECT_PSEUDOCOUNT) / database_fraction);
    }
    const double *seconds = measurement.statistics.seconds, hit_count = measurement.hit_count,
                 pair_count = (double)measurement.statistics.counters[SB_COUNTER_FINAL_PAIRS];
    printf("results %g %g %g %g\n", seconds[SB_PHASE_ALIGN] / pair_count,
           measurement.hit_bytes / hit_count, seconds[SB_PHASE_FORMAT] / hit_count,
           measurement.text_bytes / hit_count);
}

static sb_fragment sample_database(calibration_fixture *fixture, double letter_count) {
    const sb_database_info *database_info = &fixture->store.database_info;
    double copy_count = ceil(letter_count / (double)database_info->stored_letter_count);
    size_t partitions_per_range =
        (size_t)(letter_count / copy_count / (double)database_info->stored_letter_count *
                 SAMPLE_PARTITION_COUNT / SAMPLE_RANGE_COUNT);
    sb_fragment fragment = {};
    for (uint32_t copy = 0; copy < copy_count; copy++) {
        size_t first_volume = fragment.count;
        for (size_t first = 0; first < SAMPLE_PARTITION_COUNT;
             first += SAMPLE_PARTITION_COUNT / SAMPLE_RANGE_COUNT)
            exit_on_error(sb_database_get_fragment(
                              fixture->store.database, first, first + partitions_per_range,
                              SAMPLE_PARTITION_COUNT, &fragment, &fixture->err),
                          &fixture->err);
        for (size_t i = first_volume; i < fragment.count; i++)
            fragment.data[i].first_oid += copy * (uint32_t)database_info->stored_sequence_count;
    }
    return fragment;
}

/* A sample has whole sequences, so its size differs from the requested one. */
static double count_letters(const sb_fragment *fragment) {
    double letter_count = 0;
    for (size_t i = 0; i < fragment->count; i++)
        for (uint32_t index = 0; index < fragment->data[i].sequence_count; index++)
            letter_count += sb_volume_get_sequence_length(&fragment->data[i], index);
    return letter_count;
}

/* Sets `measurement`, whose batch and subject counts the caller frees. */
static void time_batch(calibration_fixture *fixture, sb_session *session, size_t query_count) {
    double letter_count = 0;
    for (size_t i = 0; i < query_count; i++) letter_count += fixture->queries.data[i].length;
    measurement = (batch_measurement){.statistics = sb_run_statistics_create(),
                                      .subject_counts = SB_NEW(sb_subject_counts, query_count)};
    sb_batch_init(&measurement.batch, &fixture->setup.parameters.model,
                  &fixture->setup.options->input, fixture->queries.data, query_count, 1);
    sb_record_phase_time(&measurement.statistics, SB_PHASE_PREPARE);
    const double start_time = measurement.last_poll_time = get_monotonic_time();
    sb_session_search_batch(session, &measurement.batch);
    const double *seconds = measurement.statistics.seconds, max_gap = measurement.max_poll_gap;
    printf("batch %g %g %g %g %g %g\n", letter_count, seconds[SB_PHASE_PREPARE],
           measurement.probe_seconds, seconds[SB_PHASE_SCORE] - measurement.probe_seconds, max_gap,
           (measurement.gap_square_sum - max_gap * max_gap) / (get_monotonic_time() - start_time));
}

static void time_subject_block(calibration_fixture *fixture, double letter_count,
                               bool with_results) {
    SB_AUTO_FREE sb_fragment fragment = sample_database(fixture, letter_count);
    letter_count = count_letters(&fragment);
    printf("block %g\n", letter_count);
    for (int step = 0; step < SB_BATCH_SIZE_COUNT; step++) {
        sb_session *session = sb_session_create((sb_session_config){
            &fixture->setup, &fixture->resources, &fragment, .group = {.size = 1},
            .subgroup = {.size = 1}, .statistics = &measurement.statistics,
            .callbacks = {format_hits, record_poll, report_failure, fixture}});
        time_batch(fixture, session, SB_MAX(fixture->queries.count >> 2 * step, 1));
        sb_session_destroy(session);
        if (step == 0 && with_results)
            print_result_costs(letter_count / (double)fixture->setup.database_info->letter_count);
        sb_batch_release(&measurement.batch);
        free(measurement.subject_counts);
    }
}

static void read_max_batch(calibration_fixture *fixture) {
    const sb_resources *resources = &fixture->resources;
    static sb_buffer packed;
    sb_batch_limits limits = sb_session_get_batch_limits(&fixture->setup, &resources->memory);
    sb_query_cursor stop = {limits.max_queries, limits.max_letters, UINT64_MAX};
    sb_queries *queries;
    exit_on_error(sb_queries_open(fixture->setup.options, &fixture->setup.parameters.model,
                                  resources, &queries, &fixture->err),
                  &fixture->err);
    exit_on_error(
        sb_queries_read_batch(queries, &(sb_query_cursor){}, stop, &packed, &fixture->err),
        &fixture->err);
    sb_queries_close(queries);
    fixture->queries = sb_queries_unpack_batch(&packed);
}

static void time_subject_blocks(calibration_fixture *fixture, char **fragment_counts, char **end) {
    sb_search_costs planner_costs =
        sb_search_estimate_costs(&fixture->setup.parameters, fixture->resources.memory.search);
    printf("planner %g %g %g\n", planner_costs.per_cell, planner_costs.per_query_letter,
           planner_costs.per_subject_letter);
    for (; fragment_counts < end; fragment_counts++) {
        double letter_count =
            (double)fixture->setup.database_info->letter_count / strtod(*fragment_counts, nullptr);
        bool is_last =
            fragment_counts + 1 == end || letter_count >= planner_costs.max_block_letters;
        time_subject_block(fixture, fmin(letter_count, planner_costs.max_block_letters), is_last);
        if (is_last) return;
    }
}

int main(int argc, char **argv) {
    int end = 1 + SIZE_FIELD_COUNT;
    while (end < argc && strcmp(argv[end], "--") != 0) end++;
    if (end >= argc) return EXIT_FAILURE;
    double size[SIZE_FIELD_COUNT];
    for (int i = 0; i < SIZE_FIELD_COUNT; i++) size[i] = strtod(argv[1 + i], nullptr);
    printf("database %.0f %.0f %.0f %.0f %.0f\n", size[0], size[1], size[2], size[3], size[4]);

    static calibration_fixture fixture;
    static sb_invocation invocation;
    static sb_database_info mock_database;
    const sb_search_options *options = &invocation.search;
    sb_error *err = &fixture.err;
    mock_database = sb_make_mock_database_info(size);
    exit_on_error(sb_options_parse(argc - end, argv + end, &invocation, err), err);
    static sb_signal_state signal_state;
    sb_resources *resources = &fixture.resources;
    *resources = (sb_resources){
        .thread_count = 1,
        .memory = sb_compute_memory_budget(sb_compute_memory_limit(options, (int)size[4], 1), true),
        .signal_state = &signal_state};
    fixture.store = sb_fragment_store_create(&sb_file_backend, options, resources);
    exit_on_error(sb_options_select_isa(&resources->isa, err), err);
    exit_on_error(sb_file_backend.read_info(&fixture.store, err), err);
    exit_on_error(
        sb_search_setup_init(&fixture.setup, options, &mock_database, resources->isa, err), err);
    read_max_batch(&fixture);
    time_subject_blocks(&fixture, argv + 1 + SIZE_FIELD_COUNT, argv + end);
    return 0;
}
