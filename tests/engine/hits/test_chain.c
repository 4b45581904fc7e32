/* Compares sb_hsps_link_chains with a reference that repeats the quadratic dynamic program after
 * each chain that it removes. */
#include "engine/hits/batch.h"
#include "engine/hits/chain.h"
#include "engine/stats/sum_statistics.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

constexpr int QUERY_LENGTH = 1000;
constexpr int MAX_HSPS = 160;
constexpr int MAX_TRIM = 5;
constexpr int MAX_SMALL_GAP = 50;

typedef struct {
    int head, size;
    int successors[MAX_HSPS];
    double evalue;
} reference_chain;

static int32_t get_trim(const sb_hsp *hsp) {
    return SB_MIN((hsp->query_end - hsp->query_start) / 4, MAX_TRIM);
}

static bool can_follow(const sb_hsp *first, const sb_hsp *second, int32_t max_gap) {
    const int32_t trim = get_trim(first) + get_trim(second),
                  query_gap = second->query_start - first->query_end + trim,
                  subject_gap = second->subject_start - first->subject_end + trim;
    return SB_MIN(query_gap, subject_gap) > 0 && SB_MAX(query_gap, subject_gap) <= max_gap;
}

/* An HSP with a nonzero linked_count has been removed. Ties go to the higher index. */
static reference_chain find_best_chain(const sb_link_parameters *parameters, const sb_hsp *hsps,
                                       int hsp_count, sb_chain_cutoffs cutoffs,
                                       bool has_small_gaps) {
    const int32_t cutoff = has_small_gaps ? cutoffs.small_gap : cutoffs.large_gap;
    reference_chain best = {.head = -1};
    int weights[MAX_HSPS], sizes[MAX_HSPS];
    double normalized_scores[MAX_HSPS];
    for (int i = 0; i < hsp_count; i++) {
        if (hsps[i].linked_count) continue;
        int next = -1;
        for (int j = 0; j < i && hsps[i].score > cutoff; j++)
            if (!hsps[j].linked_count && weights[j] >= (next < 0 ? 1 : weights[next]) &&
                can_follow(&hsps[i], &hsps[j], has_small_gaps ? MAX_SMALL_GAP : INT32_MAX))
                next = j;
        best.successors[i] = next;
        weights[i] = (next < 0 ? 0 : weights[next]) + hsps[i].score - cutoff;
        sizes[i] = (next < 0 ? 0 : sizes[next]) + 1;
        normalized_scores[i] =
            (next < 0 ? 0 : normalized_scores[next]) +
            sb_normalize_score(parameters->model, parameters->contexts, hsps[i].score);
        if (best.head < 0 || weights[i] >= weights[best.head]) best.head = i;
    }
    if (best.head < 0) abort(); /* the caller passes at least one HSP */
    best.size = sizes[best.head];
    best.evalue =
        best.size == 1
            ? sb_single_chain_evalue(parameters->model, parameters->contexts,
                                     normalized_scores[best.head])
            : sb_get_chain_choice_factor(cutoffs) *
                  (has_small_gaps ? sb_compute_linked_evalue : sb_compute_large_gap_evalue)(
                      parameters->model, parameters->contexts, (uint32_t)best.size,
                      normalized_scores[best.head], parameters->subject_length);
    return best;
}

static void chain_by_reference(const sb_link_parameters *parameters, sb_hsp *hsps, int hsp_count) {
    const sb_chain_cutoffs cutoffs =
        sb_compute_chain_cutoffs(parameters->model, parameters->contexts, parameters->context_count,
                                 parameters->subject_length);
    for (int remaining = hsp_count; remaining;) {
        reference_chain best = find_best_chain(parameters, hsps, hsp_count, cutoffs, false);
        if (cutoffs.small_gap) {
            const reference_chain small_gap_chain =
                find_best_chain(parameters, hsps, hsp_count, cutoffs, true);
            if (small_gap_chain.evalue <= best.evalue) best = small_gap_chain;
        }
        for (int i = best.head; i >= 0; i = best.successors[i], remaining--) {
            hsps[i].evalue = best.evalue;
            hsps[i].linked_count = (uint16_t)best.size;
        }
    }
}

/* A large `step` and a small `score_range` produce ties, as in a tandem repeat. */
static sb_hsp generate_hsp(sb_random *random, uint32_t step, uint32_t score_range) {
    const int32_t length = 3 + (int32_t)sb_random_draw_below(random, 30),
                  query_start = (int32_t)(step * sb_random_draw_below(random, 600 / step)),
                  subject_start = (int32_t)(step * sb_random_draw_below(random, 600 / step));
    return (sb_hsp){.score = 60 - (int32_t)sb_random_draw_below(random, score_range),
                    .query_start = query_start,
                    .query_end = query_start + length,
                    .subject_start = subject_start,
                    .subject_end = subject_start + length,
                    .subject_frame = (int8_t)(1 + sb_random_draw_below(random, 3))};
}

START_TEST(test_chains_match_quadratic_reference) {
    static const uint32_t steps[] = {1, 7, 40, 200}, score_ranges[] = {1, 3, 45},
                          subject_lengths[] = {20, 700, 100000, 1000000};
    sb_random random = {(uint64_t)_i + 1};
    uint8_t residues[QUERY_LENGTH];
    sb_generate_protein(&random, residues, QUERY_LENGTH);
    sb_search_options options = sb_test_get_default_options("tblastn");
    options.scoring.ungapped = true;
    options.scoring.composition = SB_COMPOSITION_OFF;
    const sb_scoring_model *model =
        sb_test_build_scoring_model(&options, 3000000, 300, SB_ISA_REFERENCE);
    sb_batch batch;
    sb_batch_init(&batch, model, sb_test_get_input_options(),
                  &(sb_sequence){"q", residues, QUERY_LENGTH, 0}, 1, 1);
    const sb_link_parameters parameters = {model, batch.queries->contexts, 1,
                                           subject_lengths[_i % 4], 1};

    for (int trial = 0; trial < 48; trial++) {
        const int hsp_count = 1 + (int)sb_random_draw_below(&random, MAX_HSPS);
        sb_hsp actual[MAX_HSPS], expected[MAX_HSPS];
        for (int i = 0; i < hsp_count; i++)
            actual[i] = generate_hsp(&random, steps[trial % 4], score_ranges[trial % 3]);
        sb_hsps_link_chains(&parameters, actual, (size_t)hsp_count);
        for (int i = 0; i < hsp_count; i++) {
            ck_assert(i == 0 || actual[i].query_start <= actual[i - 1].query_start);
            expected[i] = actual[i];
            expected[i].linked_count = 0;
        }
        chain_by_reference(&parameters, expected, hsp_count);
        for (int i = 0; i < hsp_count; i++)
            ck_assert_msg(actual[i].linked_count == expected[i].linked_count &&
                              actual[i].evalue == expected[i].evalue,
                          "trial %d, HSP %d: size %d and E-value %g, expected %d and %g", trial, i,
                          actual[i].linked_count, actual[i].evalue, expected[i].linked_count,
                          expected[i].evalue);
    }
    sb_batch_release(&batch);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_chains_match_quadratic_reference, 0, 8);
}
