#include "engine/hits/batch.h"
#include "engine/hits/link.h"
#include "engine/hits/purge.h"
#include "engine/stats/sum_statistics.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

constexpr int QUERY_LENGTH = 500;
constexpr int SUBJECT_LENGTH = 3000;
constexpr int HSP_LENGTH = 30;

typedef struct {
    sb_search_options options;
    sb_batch batch;
    sb_link_parameters parameters;
} link_fixture;

static void init_fixture(link_fixture *fixture, bool ungapped) {
    uint8_t residues[QUERY_LENGTH];
    sb_generate_protein(&(sb_random){1}, residues, QUERY_LENGTH);
    fixture->options = sb_test_get_default_options("tblastn");
    fixture->options.scoring.ungapped = ungapped;
    fixture->options.scoring.composition = SB_COMPOSITION_OFF;
    const sb_scoring_model *model =
        sb_test_build_scoring_model(&fixture->options, 3000000, 300, SB_ISA_REFERENCE);
    sb_batch_init(&fixture->batch, model, sb_test_get_input_options(),
                  &(sb_sequence){"q", residues, QUERY_LENGTH, 0}, 1, 1);
    fixture->parameters =
        (sb_link_parameters){model, fixture->batch.queries[0].contexts,
                             fixture->batch.queries[0].context_count, SUBJECT_LENGTH, 1};
}

static sb_hsp make_hsp(int32_t score, int32_t query_start, int32_t subject_start, int frame) {
    return (sb_hsp){.score = score,
                    .query_start = query_start,
                    .query_end = query_start + HSP_LENGTH,
                    .subject_start = subject_start,
                    .subject_end = subject_start + HSP_LENGTH,
                    .subject_frame = (int8_t)frame};
}

/* Returns the linked_count of an HSP that is followed by a second one, in subject `frame`, after
 * `query_gap` and `subject_gap` residues. */
static int compute_linked_count(const link_fixture *fixture, int32_t query_gap, int32_t subject_gap,
                                int frame) {
    sb_hsp hsps[] = {make_hsp(80, 100, 100, 1), make_hsp(70, 100 + HSP_LENGTH + query_gap,
                                                         100 + HSP_LENGTH + subject_gap, frame)};
    sb_hsps_set_evalues(&fixture->parameters, hsps, 2);
    ck_assert((hsps[0].linked_count == 2) == (hsps[0].evalue == hsps[1].evalue));
    return hsps[0].linked_count;
}

START_TEST(test_neighbors_link_within_gap_and_overlap_limits) {
    link_fixture fixture;
    init_fixture(&fixture, false);
    ck_assert_int_eq(compute_linked_count(&fixture, SB_LINK_GAP, SB_LINK_GAP, 3), 2);
    ck_assert_int_eq(compute_linked_count(&fixture, -SB_LINK_OVERLAP, -SB_LINK_OVERLAP, 1), 2);
    ck_assert_int_eq(compute_linked_count(&fixture, SB_LINK_GAP + 1, 0, 1), 1);
    ck_assert_int_eq(compute_linked_count(&fixture, 0, SB_LINK_GAP + 1, 1), 1);
    ck_assert_int_eq(compute_linked_count(&fixture, 0, -SB_LINK_OVERLAP - 1, 1), 1);
    ck_assert_int_eq(compute_linked_count(&fixture, 0, 0, -1), 1);
    sb_batch_release(&fixture.batch);
}
END_TEST

START_TEST(test_set_grows_in_both_directions_while_evalue_improves) {
    link_fixture fixture;
    init_fixture(&fixture, false);
    sb_hsp hsps[] = {make_hsp(60, 0, 0, 1), make_hsp(90, 40, 40, 2), make_hsp(70, 80, 80, 3),
                     make_hsp(10, 120, 120, 1)};
    sb_hsps_set_evalues(&fixture.parameters, hsps, 4);
    sb_hsps_sort_by_score(hsps, 4);
    const sb_scoring_model *model = fixture.parameters.model;
    const double normalized_score =
        220 * model->gapped_karlin.lambda - 3 * model->gapped_karlin.log_k;
    const double evalue = sb_compute_linked_evalue(model, fixture.parameters.contexts, 3,
                                                   normalized_score, SUBJECT_LENGTH);
    for (int i = 0; i < 3; i++) ck_assert_double_eq_tol(hsps[i].evalue, evalue, evalue * 1e-9);
    ck_assert_double_eq(
        hsps[3].evalue,
        sb_compute_single_hsp_evalue(model, fixture.parameters.contexts, 10, SUBJECT_LENGTH));
    sb_batch_release(&fixture.batch);
}
END_TEST

START_TEST(test_collinear_ungapped_hsps_chain_at_any_distance) {
    link_fixture fixture;
    init_fixture(&fixture, true);
    ck_assert_int_eq(compute_linked_count(&fixture, 0, 0, 2), 2);
    ck_assert_int_eq(compute_linked_count(&fixture, 200, 2000, 2), 2);
    ck_assert_int_eq(compute_linked_count(&fixture, 200, -100, 2), 1);
    ck_assert_int_eq(compute_linked_count(&fixture, 0, 0, -2), 1);
    sb_batch_release(&fixture.batch);
}
END_TEST

constexpr int RANDOM_HSP_COUNT = 120;

static int compare_query_starts(const void *a, const void *b) {
    return SB_COMPARE(((const sb_hsp *)a)->query_start, ((const sb_hsp *)b)->query_start);
}

/* Returns the E-value of the union of sets `a` and `b`, or INFINITY if they cannot be linked. An
 * HSP's script_offset is used as its set id. */
static double compute_union_evalue(const link_fixture *fixture, const sb_hsp *hsps, uint32_t a,
                                   uint32_t b) {
    sb_hsp members[RANDOM_HSP_COUNT];
    uint32_t size = 0;
    for (int i = 0; i < RANDOM_HSP_COUNT; i++)
        if (hsps[i].script_offset == a || hsps[i].script_offset == b) members[size++] = hsps[i];
    qsort(members, size, sizeof *members, compare_query_starts);
    double normalized_score = sb_normalize_score(fixture->parameters.model,
                                                 fixture->parameters.contexts, members[0].score);
    for (uint32_t i = 1; i < size; i++) {
        const int32_t query_gap = members[i].query_start - members[i - 1].query_end,
                      subject_gap = members[i].subject_start - members[i - 1].subject_end;
        if (SB_MIN(query_gap, subject_gap) < -SB_LINK_OVERLAP ||
            SB_MAX(query_gap, subject_gap) > SB_LINK_GAP)
            return INFINITY;
        normalized_score += sb_normalize_score(fixture->parameters.model,
                                               fixture->parameters.contexts, members[i].score);
    }
    return sb_compute_linked_evalue(fixture->parameters.model, fixture->parameters.contexts, size,
                                    normalized_score, SUBJECT_LENGTH);
}

/* Merges the set of hsps[seed] with the best other set, found by exhaustive search. Returns false
 * if no merge lowers the E-value. */
static bool merge_best_set(const link_fixture *fixture, sb_hsp *hsps, int seed) {
    const uint32_t set = hsps[seed].script_offset;
    uint32_t best_set = set;
    double best_evalue = hsps[seed].evalue;
    for (int i = 0; i < RANDOM_HSP_COUNT; i++) {
        if (hsps[i].script_offset == set) continue;
        const double evalue = compute_union_evalue(fixture, hsps, set, hsps[i].script_offset);
        if (evalue >= best_evalue || evalue >= hsps[i].evalue) continue;
        best_evalue = evalue;
        best_set = hsps[i].script_offset;
    }
    if (best_set == set) return false;
    for (sb_hsp *hsp = hsps; hsp < hsps + RANDOM_HSP_COUNT; hsp++) {
        if (hsp->script_offset != set && hsp->script_offset != best_set) continue;
        hsp->script_offset = set;
        hsp->evalue = best_evalue;
        hsp->linked_count = 2;
    }
    return true;
}

START_TEST(test_linked_sets_match_exhaustive_reference) {
    link_fixture fixture;
    init_fixture(&fixture, false);
    sb_random random = {(uint64_t)_i + 1};
    sb_hsp actual[RANDOM_HSP_COUNT], expected[RANDOM_HSP_COUNT];
    for (int i = 0; i < RANDOM_HSP_COUNT; i++) { /* distinct scores, in descending order */
        const int32_t query_start =
            (int32_t)sb_random_draw_below(&random, QUERY_LENGTH - HSP_LENGTH);
        actual[i] = make_hsp(RANDOM_HSP_COUNT + 10 - i, query_start,
                             (int32_t)sb_random_draw_below(&random, 500), 1);
        actual[i].script_offset = (uint32_t)i;
        expected[i] = actual[i];
        expected[i].evalue = sb_compute_single_hsp_evalue(
            fixture.parameters.model, fixture.parameters.contexts, actual[i].score, SUBJECT_LENGTH);
    }
    sb_hsps_set_evalues(&fixture.parameters, actual, RANDOM_HSP_COUNT);
    for (int i = 0; i < RANDOM_HSP_COUNT; i++)
        for (bool is_growing = !expected[i].linked_count; is_growing;)
            is_growing = merge_best_set(&fixture, expected, i);
    for (int i = 0; i < RANDOM_HSP_COUNT; i++)
        ck_assert_double_eq_tol(actual[i].evalue / expected[i].evalue, 1, 1e-9);
    sb_batch_release(&fixture.batch);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_linked_sets_match_exhaustive_reference, 0, 20);
    tcase_add_test(tests, test_neighbors_link_within_gap_and_overlap_limits);
    tcase_add_test(tests, test_set_grows_in_both_directions_while_evalue_improves);
    tcase_add_test(tests, test_collinear_ungapped_hsps_chain_at_any_distance);
}
