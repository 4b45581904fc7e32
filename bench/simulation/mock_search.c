/* A mock search that takes the calibrated time, and returns lists and hits of the calibrated
 * sizes. */
#include "bench/simulation/costs.h"
#include "bench/simulation/mock.h"
#include "engine/base/hash.h"
#include "engine/db/partition.h"
#include "engine/format/report.h"
#include "engine/search/search.h"

#include <math.h>
#include <mpi.h>

static constexpr double MAX_JITTER = 0.03; /* relative variation of a rank's time for a batch */

/* Each poll is expensive to simulate, so ranks poll less often than in a real search. */
static constexpr double MIN_POLL_INTERVAL = 0.01;
static constexpr double MAX_POLLS_PER_STAGE = 1000;

/* A query's subjects in one fragment. Their E-values are evenly spaced from 0 to 1, and offset by a
 * random `start`. The probe finds the best of them. */
typedef struct {
    sb_subject_counts counts;
    double start;
    double max_scored_evalue; /* the preliminary stage has run on the subjects up to it */
    size_t aligned_count;
} subject_list;

struct sb_search {
    const sb_search_parameters *parameters;
    sb_search_resources resources;
    const sb_batch *batch;
    subject_list *lists;
    double database_fraction, block_letters;
    int rank, block_count;
    sb_search_counts counts;
};

/* Returns a value in [0, 1) that depends only on the rank, `query` and `seed`. */
static double get_random_fraction(const sb_search *search, size_t query, uint64_t seed) {
    uint64_t key[] = {(uint64_t)search->rank, search->batch->queries[query].sequence.record_index};
    return (double)(sb_compute_hash(seed, key, sizeof key) >> 11) / (double)(1ULL << 53);
}

static double interpolate_seconds(sb_cost_kind kind, double block_letters, const sb_batch *batch) {
    double letter_count = 0;
    for (size_t i = 0; i < batch->count; i++) letter_count += batch->queries[i].sequence.length;
    const sb_simulation_model *model = sb_get_simulation_model();
    /* The usual gap between polls is one task, whose length does not depend on the threads. */
    return sb_interpolate_cost(kind, block_letters, letter_count * model->scale) /
           (kind == SB_COST_MEAN_POLL_GAP ? 1 : model->thread_speedup);
}

static void batch_init_on_ranks(sb_batch *batch, const sb_scoring_model *model,
                                const sb_input_options *input, const sb_sequence *sequences,
                                size_t count, int thread_count, const sb_subgroup *) {
    (void)model, (void)input, (void)thread_count;
    *batch = (sb_batch){.count = count, .queries = SB_NEW(sb_query, count)};
    for (size_t i = 0; i < count; i++) batch->queries[i].sequence = sequences[i];
    sb_simulate_delay(interpolate_seconds(SB_COST_PREPARE, 0, batch));
}
SB_MOCK(batch_init_on_ranks);

static void batch_release(sb_batch *batch) { free(batch->queries); }
SB_MOCK(batch_release);

static sb_search *search_create(const sb_search_parameters *parameters, const sb_fragment *fragment,
                                sb_search_resources resources) {
    sb_search *search = SB_NEW(sb_search, 1);
    double database_fraction =
        sb_compute_database_fraction((double)sb_fragment_count_bytes(fragment));
    double letter_count = database_fraction * (double)parameters->model.totals.letter_count;
    int block_count =
        1 + (int)(letter_count /
                  sb_search_estimate_costs(parameters, resources.memory_limit).max_block_letters);
    *search = (sb_search){parameters, resources, .database_fraction = database_fraction,
                          .block_letters = letter_count / block_count,
                          .block_count = letter_count > 0 ? block_count : 0};
    sb_simulate_read(INFINITY);
    MPI_Comm_rank(MPI_COMM_WORLD, &search->rank);
    return search;
}
SB_MOCK(search_create);

static void search_destroy(sb_search *search) {
    free(search->lists);
    free(search);
}
SB_MOCK(search_destroy);

static sb_search_counts search_get_counts(const sb_search *search) { return search->counts; }
SB_MOCK(search_get_counts);

/* Rank 0, the only rank that serves others meanwhile, polls every `interval` seconds. */
static void simulate_work(const sb_search *search, double seconds, double interval) {
    const int poll_count =
        search->rank ? 1 : 1 + (int)(seconds / fmax(interval, MIN_POLL_INTERVAL));
    for (int i = 1; i <= poll_count; i++) {
        sb_simulate_delay(seconds / poll_count);
        search->resources.report_progress(search->resources.progress_state, (double)i / poll_count);
    }
}

/* Simulates a pass over every subject block, each of which takes the time of `kind`. */
static void simulate_pass(const sb_search *search, sb_cost_kind kind) {
    const double block_letters = search->block_letters,
                 jitter_factor = 1 + MAX_JITTER * (2 * get_random_fraction(search, 0, 0) - 1),
                 block_seconds =
                     jitter_factor * interpolate_seconds(kind, block_letters, search->batch),
                 total_seconds = block_seconds * search->block_count;
    if (search->rank) {
        simulate_work(search, total_seconds, INFINITY);
        return;
    }
    const double max_poll_gap =
                     fmin(interpolate_seconds(SB_COST_MAX_POLL_GAP, block_letters, search->batch),
                          block_seconds),
                 poll_interval =
                     fmax(interpolate_seconds(SB_COST_MEAN_POLL_GAP, block_letters, search->batch),
                          total_seconds / MAX_POLLS_PER_STAGE);
    /* Worst case: the longest gap between polls comes first, when the other groups also request
     * batches. */
    for (int i = 0; i < search->block_count; i++) {
        simulate_work(search, max_poll_gap, INFINITY);
        simulate_work(search, block_seconds - max_poll_gap, poll_interval);
    }
}

static void search_begin_batch(sb_search *search, const sb_batch *batch) {
    const sb_costs *costs = sb_get_calibrated_costs();
    search->batch = batch;
    free(search->lists);
    search->lists = SB_NEW(subject_list, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const sb_subject_counts counts =
            costs->subject_counts
                .data[batch->queries[i].sequence.record_index % costs->subject_counts.count];
        search->lists[i] = (subject_list){{counts.probed_count * search->database_fraction,
                                           counts.scored_count * search->database_fraction},
                                          .start = get_random_fraction(search, i, 1)};
    }
}
SB_MOCK(search_begin_batch);

static void search_run_probe(sb_search *search) { simulate_pass(search, SB_COST_PROBE); }
SB_MOCK(search_run_probe);

/* The time of this function and the next is part of SB_COST_SCORE. */
static void search_score_leading_estimates(sb_search *search, const sb_hit_cutoffs *estimates) {
    for (size_t i = 0; i < search->batch->count; i++) {
        subject_list *list = &search->lists[i];
        list->max_scored_evalue = fmin(estimates[i].leading.evalue,
                                       list->counts.probed_count / list->counts.scored_count);
    }
}
SB_MOCK(search_score_leading_estimates);

static void search_score_remaining_estimates(sb_search *, const sb_hit_cutoffs *,
                                             const sb_hit_cutoffs *) {}
SB_MOCK(search_score_remaining_estimates);

static void search_run_preliminary_stage(sb_search *search) {
    for (size_t i = 0; i < search->batch->count; i++) search->lists[i].max_scored_evalue = 1;
    simulate_pass(search, SB_COST_SCORE);
}
SB_MOCK(search_run_preliminary_stage);

static sb_hit_key get_hit_key(const sb_search *search, size_t query, size_t index) {
    const subject_list *list = &search->lists[query];
    return (sb_hit_key){((double)index + list->start) / list->counts.scored_count, 50,
                        (uint32_t)search->rank};
}

/* Returns how many of the first `subject_count` subjects, a real number, this fragment keeps. */
static size_t round_subject_count(const sb_search *search, size_t query, double subject_count) {
    return (size_t)fmin(subject_count + 1 - search->lists[query].start,
                        search->parameters->hits.preliminary_limit);
}

static size_t count_scored_subjects(const sb_search *search, size_t query, double max_evalue) {
    const subject_list *list = &search->lists[query];
    if (!search->block_count) return 0;
    return round_subject_count(
        search, query, list->counts.scored_count * fmin(max_evalue, list->max_scored_evalue));
}

static size_t count_hits(const sb_search *search, size_t query) {
    return SB_MIN(search->lists[query].aligned_count, search->parameters->hits.final_limit);
}

static size_t count_keys(const sb_search *search, sb_search_stage stage, size_t query) {
    switch (stage) {
    case SB_STAGE_PROBE:
        return round_subject_count(search, query, search->lists[query].counts.probed_count);
    case SB_STAGE_PRELIMINARY: return count_scored_subjects(search, query, 1);
    default: return count_hits(search, query);
    }
}

static void search_export_keys(const sb_search *search, sb_search_stage stage, size_t query,
                               sb_buffer *keys) {
    for (size_t index = 0, count = count_keys(search, stage, query); index < count; index++) {
        const sb_hit_key key = get_hit_key(search, query, index);
        sb_put_bytes(keys, &key, sizeof key);
    }
}
SB_MOCK(search_export_keys);

/* Aligns every subject up to last_preliminary, and each gives a hit: upper bounds of the real
 * stage's time and output. */
static void search_run_traceback_stage(sb_search *search, size_t first, size_t count,
                                       const sb_traceback_selection *selections) {
    const sb_result_costs *costs = &sb_get_calibrated_costs()->results;
    size_t pair_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t *aligned_count = &search->lists[first + i].aligned_count;
        const size_t selected_count =
            count_scored_subjects(search, first + i, selections[i].last_preliminary.evalue);
        if (selected_count <= *aligned_count) continue;
        pair_count += selected_count - *aligned_count;
        *aligned_count = selected_count;
    }
    search->counts.final_pairs += pair_count;
    /* Formatting time is added here too: simulated ranks share one thread, so none may sleep inside
     * the formatter's OpenMP loop. */
    const sb_simulation_model *model = sb_get_simulation_model();
    simulate_work(search,
                  (double)pair_count * (costs->align_seconds + costs->format_seconds) *
                      model->scale / model->thread_speedup,
                  0);
}
SB_MOCK(search_run_traceback_stage);

static sb_buffer search_take_hits(sb_search *search, size_t query) {
    const uint32_t size = (uint32_t)(sb_get_calibrated_costs()->results.hit_bytes / 8 + 1) * 8;
    const size_t hit_count = count_hits(search, query);
    sb_buffer hits = {};
    char *records = hit_count ? sb_buffer_extend(&hits, hit_count * size) : nullptr;
    for (size_t index = 0; index < hit_count; index++)
        *(sb_hit *)(records + index * size) =
            (sb_hit){.key = get_hit_key(search, query, index), .size = size};
    return hits;
}
SB_MOCK(search_take_hits);

static sb_status report_put_query(const sb_report *report, const sb_query *query,
                                  sb_iteration_info iteration, const sb_hit_list *hits,
                                  sb_buffer *out, sb_error *err) {
    (void)report, (void)query, (void)iteration, (void)err;
    if (!hits->count) return SB_OK;
    size_t size = (size_t)((double)hits->count * sb_get_calibrated_costs()->results.text_bytes);
    memset(sb_buffer_extend(out, size), '.', size);
    return SB_OK;
}
SB_MOCK(report_put_query);
