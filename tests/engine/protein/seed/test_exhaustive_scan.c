#include "engine/db/volume_builder.h"
#include "engine/protein/seed/exhaustive_scan.h"
#include "engine/protein/seed/thresholds.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

/* The short queries fill more than one query group. The last query is too long to be grouped. */
constexpr int QUERY_COUNT = 90;
constexpr int SUBJECT_COUNT = 150;
constexpr int MAX_LENGTH = 200;

typedef struct {
    uint8_t residues[MAX_LENGTH];
    uint32_t length;
} protein;

static int compute_max_segment_score(const sb_scoring_model *model, const protein *query,
                                     const protein *subject) {
    int max_score = 0;
    for (int64_t offset = -(int64_t)query->length; offset < subject->length; offset++) {
        int sum = 0;
        for (int64_t i = SB_MAX(-offset, 0); i < query->length && i + offset < subject->length;
             i++) {
            sum = SB_MAX(sum, 0) + model->matrix[query->residues[i]][subject->residues[i + offset]];
            max_score = SB_MAX(max_score, sum);
        }
    }
    return max_score;
}

static void count_pair_deliveries(void *state, sb_candidate *candidates, size_t count) {
    int (*delivery_counts)[SUBJECT_COUNT] = state;
    for (size_t i = 0; i < count; i++)
        if (!i || !sb_is_same_pair(&candidates[i - 1], &candidates[i]))
            delivery_counts[candidates[i].query][candidates[i].index]++;
}

static sb_sequence make_protein(sb_random *random, uint32_t length, protein *out) {
    sb_generate_protein(random, out->residues, out->length = length);
    return (sb_sequence){.title = "", .letters = out->residues, .length = length};
}

START_TEST(test_reports_each_triggering_pair_once) {
    static protein queries[QUERY_COUNT], subjects[SUBJECT_COUNT];
    static int delivery_counts[QUERY_COUNT][SUBJECT_COUNT];
    memset(delivery_counts, 0, sizeof delivery_counts);
    const sb_search_options options = sb_test_get_default_options("blastp");
    const sb_scoring_model *model =
        sb_test_build_scoring_model(&options, 200000, 1000, sb_isa_get_fastest());
    sb_random random = {(uint64_t)_i + 1};
    sb_sequence sequences[QUERY_COUNT];
    for (size_t q = 0; q < QUERY_COUNT; q++)
        sequences[q] = make_protein(
            &random, q + 1 < QUERY_COUNT ? 5 + sb_random_draw_below(&random, 30) : MAX_LENGTH,
            &queries[q]);
    sb_batch batch;
    sb_batch_init(&batch, model, sb_test_get_input_options(), sequences, QUERY_COUNT, 1);
    sb_volume_builder builder;
    sb_volume_builder_init(&builder, true);
    for (size_t s = 0; s < SUBJECT_COUNT; s++) {
        const sb_sequence subject =
            make_protein(&random, 1 + sb_random_draw_below(&random, MAX_LENGTH), &subjects[s]);
        ck_assert(sb_volume_builder_add_sequence(&builder, (sb_bytes){subject.letters, 1}, &subject,
                                                 UINT32_MAX));
    }
    sb_volume volume = sb_volume_builder_get_index(&builder).volume;

    const sb_exhaustive_scan scan = {sb_test_get_parameters(), &(sb_fragment){&volume, 1, 1},
                                     count_pair_deliveries, delivery_counts};
    sb_exhaustive_scan_run(&scan, &batch, &(sb_parallel_context){.thread_count = 1 + _i});
    size_t expected_count = 0, extra_count = 0;
    for (size_t q = 0; q < QUERY_COUNT; q++) {
        ck_assert(sb_select_seeding_kind(sb_test_get_parameters(), &batch.queries[q]) ==
                  SB_SEEDING_EXHAUSTIVE);
        for (size_t s = 0; s < SUBJECT_COUNT; s++) {
            const bool is_expected = q + 1 == QUERY_COUNT ||
                                     compute_max_segment_score(model, &queries[q], &subjects[s]) >=
                                         batch.queries[q].contexts->gap_trigger;
            ck_assert(delivery_counts[q][s] == 1 || (!delivery_counts[q][s] && !is_expected));
            expected_count += is_expected;
            extra_count += delivery_counts[q][s] && !is_expected;
        }
    }
    ck_assert_uint_gt(expected_count, 2 * SUBJECT_COUNT);
    ck_assert_uint_lt(extra_count, (QUERY_COUNT * SUBJECT_COUNT - expected_count) * 2 / 3);
    sb_volume_builder_release(&builder);
    sb_batch_release(&batch);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_reports_each_triggering_pair_once, 0, 3);
}
