#include "engine/db/volume_builder.h"
#include "engine/protein/seed/exhaustive_scan.h"
#include "engine/protein/seed/seeder.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

constexpr int QUERY_COUNT = 14;
constexpr int LENGTH = 260;
constexpr int HOMOLOGS_PER_QUERY = 10;
constexpr int SUBJECT_COUNT = 2 * QUERY_COUNT * HOMOLOGS_PER_QUERY;

/* Database sizes in letters that select each of the three seed shapes. */
static const uint64_t database_sizes[] = {1900000, 20000000, 200000000};

/* Subject s is a homolog of query s % QUERY_COUNT if s < SUBJECT_COUNT / 2, and random
 * otherwise. */
typedef struct {
    sb_search_options options;
    sb_seed_plan plan;
    sb_batch batch;
    sb_volume_builder builder;
    sb_volume volume;
} seeder_fixture;

static void init_fixture(seeder_fixture *fixture, uint64_t letter_count) {
    fixture->options = sb_test_get_default_options("blastp");
    const sb_scoring_model *model = sb_test_build_scoring_model(
        &fixture->options, letter_count, letter_count / 300, sb_isa_get_fastest());
    sb_seed_plan_init(&fixture->plan, sb_test_get_parameters(), SB_SEEDING_SPACED);

    sb_random random = {letter_count};
    uint8_t queries[QUERY_COUNT][LENGTH], subject[LENGTH];
    sb_sequence sequences[QUERY_COUNT];
    for (size_t q = 0; q < QUERY_COUNT; q++) {
        sb_generate_protein(&random, queries[q], LENGTH);
        sequences[q] = (sb_sequence){.title = "", .letters = queries[q], .length = LENGTH};
    }
    sb_batch_init(&fixture->batch, model, sb_test_get_input_options(), sequences, QUERY_COUNT, 1);

    sb_volume_builder_init(&fixture->builder, true);
    for (size_t s = 0; s < SUBJECT_COUNT; s++) {
        size_t length = 1 + sb_random_draw_below(&random, LENGTH);
        if (s < SUBJECT_COUNT / 2)
            length = sb_generate_protein_homolog(&random, queries[s % QUERY_COUNT], LENGTH, 50,
                                                 subject, LENGTH);
        else
            sb_generate_protein(&random, subject, length);
        sb_sequence sequence = {.title = "", .letters = subject, .length = (uint32_t)length};
        ck_assert(sb_volume_builder_add_sequence(&fixture->builder, (sb_bytes){subject, 1},
                                                 &sequence, UINT32_MAX));
    }
    fixture->volume = sb_volume_builder_get_index(&fixture->builder).volume;
}

static void release_fixture(seeder_fixture *fixture) {
    sb_batch_release(&fixture->batch);
    sb_volume_builder_release(&fixture->builder);
}

/* The best candidate of each pair; its filter score is 0 if the pair has none. */
typedef struct {
    uint32_t first_query, first_subject;
    sb_candidate best_candidates[QUERY_COUNT][SUBJECT_COUNT];
} seeder_results;

static void record_candidates(void *state, sb_candidate *candidates, size_t count) {
    seeder_results *results = state;
    for (size_t i = 0; i < count; i++) {
        if (i) ck_assert_int_lt(sb_compare_candidates(&candidates[i - 1], &candidates[i]), 0);
        sb_candidate candidate = candidates[i];
        candidate.query += results->first_query;
        candidate.index += results->first_subject;
        ck_assert_msg(
            !results->best_candidates[candidate.query][candidate.index].anchor.filter_score,
            "a pair was delivered twice");
        results->best_candidates[candidate.query][candidate.index] = candidate;
    }
}

typedef struct {
    uint32_t batch_size, fragment_size; /* in queries; in subjects */
    int thread_count;
    size_t memory_limit;
} search_layout;

static seeder_results *run_seeder(const seeder_fixture *fixture, search_layout layout) {
    seeder_results *results = SB_NEW(seeder_results, 1);
    for (uint32_t q = 0; q < QUERY_COUNT; q += layout.batch_size) {
        for (uint32_t s = 0; s < SUBJECT_COUNT; s += layout.fragment_size) {
            sb_volume subrange = sb_volume_get_slice(&fixture->volume, s, layout.fragment_size);
            sb_fragment fragment = {&subrange, 1, 1};
            sb_batch batch = {.count = layout.batch_size, .queries = fixture->batch.queries + q};
            sb_parallel_context parallel_context = {.thread_count = layout.thread_count};
            results->first_query = q;
            results->first_subject = s;
            sb_seeder_run(&(sb_seeder){&fixture->plan, &fragment, layout.memory_limit,
                                       record_candidates, results, nullptr},
                          &batch, &parallel_context);
        }
    }
    return results;
}

static const search_layout default_layout = {QUERY_COUNT, SUBJECT_COUNT, 1, 1 << 28};

START_TEST(test_passes_homologs_and_rejects_unrelated) {
    seeder_fixture fixture;
    init_fixture(&fixture, database_sizes[_i]);
    seeder_results *results = run_seeder(&fixture, default_layout);
    size_t unrelated_count = 0;
    for (size_t q = 0; q < QUERY_COUNT; q++) {
        for (size_t s = 0; s < SUBJECT_COUNT; s++) {
            if (s < SUBJECT_COUNT / 2 && s % QUERY_COUNT == q)
                ck_assert_uint_gt(results->best_candidates[q][s].anchor.filter_score, 0);
            else
                unrelated_count += results->best_candidates[q][s].anchor.filter_score > 0;
        }
    }
    ck_assert_uint_lt(unrelated_count, QUERY_COUNT * SUBJECT_COUNT / 20);
    free(results);
    release_fixture(&fixture);
}
END_TEST

/* Whether the first `query_count` queries use a subject scan rather than a seed index. */
static bool uses_subject_scan(const seeder_fixture *fixture, uint32_t query_count,
                              size_t memory_limit) {
    sb_query_block queries;
    sb_batch batch = {.count = query_count, .queries = fixture->batch.queries};
    sb_query_block_init(&queries, &fixture->plan, &batch, nullptr, 0);
    sb_seed_source source = sb_seed_source_select(&queries, memory_limit, &(sb_page_buffer){},
                                                  &(sb_parallel_context){.thread_count = 1});
    const bool is_scan = source.kind != SB_SEED_SOURCE_INDEX;
    sb_seed_source_release(&source);
    sb_query_block_release(&queries);
    return is_scan;
}

START_TEST(test_candidates_are_independent_of_layout) {
    const search_layout layouts[] = {
        {1, SUBJECT_COUNT, 1, 1 << 28},           /* short batch: subject scan */
        {QUERY_COUNT, SUBJECT_COUNT, 1, 1 << 20}, /* no memory for queues: seed index */
        {2, SUBJECT_COUNT, 2, 1 << 28},           {QUERY_COUNT, SUBJECT_COUNT / 7, 3, 1 << 28},
        {QUERY_COUNT, SUBJECT_COUNT, 2, 1 << 17}, /* several blocks, split queries, full bins */
    };
    seeder_fixture fixture;
    init_fixture(&fixture, database_sizes[_i]);
    ck_assert(uses_subject_scan(&fixture, 1, default_layout.memory_limit / 8) &&
              !uses_subject_scan(&fixture, QUERY_COUNT, 1 << 20));
    seeder_results *expected = run_seeder(&fixture, default_layout);
    for (size_t i = 0; i < countof(layouts); i++) {
        seeder_results *actual = run_seeder(&fixture, layouts[i]);
        for (size_t q = 0; q < QUERY_COUNT; q++)
            for (size_t s = 0; s < SUBJECT_COUNT; s++)
                ck_assert_msg(!sb_compare_candidates(&expected->best_candidates[q][s],
                                                     &actual->best_candidates[q][s]),
                              "layout %zu, query %zu, subject %zu", i, q, s);
        free(actual);
    }
    free(expected);
    release_fixture(&fixture);
}
END_TEST

typedef struct {
    size_t total, max_per_call;
} candidate_counts;

static void accumulate_counts(void *state, sb_candidate *candidates, size_t candidate_count) {
    (void)candidates;
    candidate_counts *counts = state;
    counts->total += candidate_count;
    counts->max_per_call = SB_MAX(counts->max_per_call, candidate_count);
}

/* Every query and every subject is the same protein of SHORT_LENGTH residues. */
static void init_identical_fixture(seeder_fixture *fixture, double evalue, size_t query_count,
                                   size_t subject_count) {
    constexpr int SHORT_LENGTH = 30;
    fixture->options = sb_test_get_default_options("blastp");
    fixture->options.scoring.evalue = evalue;
    const sb_scoring_model *model =
        sb_test_build_scoring_model(&fixture->options, 20000000, 60000, sb_isa_get_fastest());
    sb_seed_plan_init(&fixture->plan, sb_test_get_parameters(), SB_SEEDING_SPACED);
    uint8_t residues[SHORT_LENGTH];
    sb_generate_protein(&(sb_random){1}, residues, SHORT_LENGTH);
    const sb_sequence sequence = {.title = "", .letters = residues, .length = SHORT_LENGTH};
    sb_sequence *queries = SB_NEW(sb_sequence, query_count);
    for (size_t q = 0; q < query_count; q++) queries[q] = sequence;
    sb_batch_init(&fixture->batch, model, sb_test_get_input_options(), queries, query_count, 1);
    free(queries);
    sb_volume_builder_init(&fixture->builder, true);
    for (size_t s = 0; s < subject_count; s++)
        sb_volume_builder_add_sequence(&fixture->builder, (sb_bytes){residues, 1}, &sequence,
                                       UINT32_MAX);
    fixture->volume = sb_volume_builder_get_index(&fixture->builder).volume;
}

static candidate_counts count_candidates(seeder_fixture *fixture, size_t memory_limit) {
    candidate_counts counts = {};
    sb_seeder seeder = {&fixture->plan, &(sb_fragment){&fixture->volume, 1, 1},
                        memory_limit,   accumulate_counts,
                        &counts,        nullptr};
    sb_seeder_run(&seeder, &fixture->batch, &(sb_parallel_context){.thread_count = 1});
    return counts;
}

START_TEST(test_large_family_respects_memory_limit) {
    constexpr int FAMILY_QUERY_COUNT = 40;
    constexpr int FAMILY_SUBJECT_COUNT = 2000;
    constexpr int MEMORY_LIMIT = 2 << 20;
    seeder_fixture fixture;
    init_identical_fixture(&fixture, 10, FAMILY_QUERY_COUNT, FAMILY_SUBJECT_COUNT);
    const candidate_counts counts = count_candidates(&fixture, MEMORY_LIMIT);
    ck_assert_uint_eq(counts.total, FAMILY_QUERY_COUNT * FAMILY_SUBJECT_COUNT);
    ck_assert_uint_lt(counts.max_per_call * sizeof(sb_candidate), MEMORY_LIMIT / 4);
    release_fixture(&fixture);
}
END_TEST

/* The E-value doubles until the gap trigger has fallen to 1. */
START_TEST(test_finds_identical_subject_at_any_evalue) {
    int32_t min_gap_trigger = INT32_MAX;
    for (int doublings = 0; doublings < 34; doublings++) {
        seeder_fixture fixture;
        init_identical_fixture(&fixture, (double)(1ULL << doublings), 1, 1);
        candidate_counts scan_counts = {};
        const sb_exhaustive_scan scan = {sb_test_get_parameters(),
                                         &(sb_fragment){&fixture.volume, 1, 1}, accumulate_counts,
                                         &scan_counts};
        sb_exhaustive_scan_run(&scan, &fixture.batch, &(sb_parallel_context){.thread_count = 1});
        const bool is_applicable =
            sb_select_seeding_kind(fixture.plan.parameters, fixture.batch.queries) ==
            SB_SEEDING_SPACED;
        ck_assert(is_applicable || doublings);
        ck_assert_uint_eq(count_candidates(&fixture, default_layout.memory_limit).total,
                          is_applicable);
        ck_assert_int_ne(scan_counts.total > 0, is_applicable);
        min_gap_trigger = SB_MIN(min_gap_trigger, fixture.batch.queries->contexts->gap_trigger);
        release_fixture(&fixture);
    }
    ck_assert_int_le(min_gap_trigger, 1);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_large_family_respects_memory_limit);
    tcase_add_test(tests, test_finds_identical_subject_at_any_evalue);
    tcase_add_loop_test(tests, test_passes_homologs_and_rejects_unrelated, 0,
                        countof(database_sizes));
    tcase_add_loop_test(tests, test_candidates_are_independent_of_layout, 0,
                        countof(database_sizes));
}
