#include "engine/base/memory.h"
#include "kernels/align/greedy.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_LENGTH = 400;
constexpr int PADDING = SB_XDROP_PADDING;
constexpr int WORKSPACE_SIZE = 1 << 24;

typedef struct {
    int32_t reward, penalty, open, extend;
} scoring_params;

static const scoring_params scoring_cases[] = {
    {1, -2, 0, 0}, {2, -3, 0, 0}, {1, -2, 2, 2}, {2, -3, 5, 2}, {1, -3, 0, 2}};

typedef struct {
    uint8_t query[MAX_LENGTH + 2 * PADDING], subject[MAX_LENGTH + 2 * PADDING];
    sb_xdrop_extension extension;
} test_case;

static void generate_test_case(uint32_t seed, void *workspace, test_case *input) {
    sb_random random = {seed};
    const int32_t query_length = (int32_t)sb_random_draw_below(&random, MAX_LENGTH),
                  subject_length =
                      seed % 3 ? (int32_t)sb_random_draw_below(&random, MAX_LENGTH) : query_length;
    const int32_t step = seed % 2 ? 1 : -1, first = step > 0 ? PADDING : PADDING + MAX_LENGTH - 1;
    uint8_t query[MAX_LENGTH], subject[MAX_LENGTH];
    sb_generate_dna(&random, query, MAX_LENGTH);
    for (size_t i = 3; seed % 7 == 0 && i < MAX_LENGTH; i++) query[i] = query[i - 3];
    sb_generate_dna_homolog(&random, query, MAX_LENGTH, seed % 40, subject);
    memset(input->query, 0, sizeof input->query);
    memset(input->subject, 16, sizeof input->subject);
    for (int32_t i = 0; i < query_length; i++) input->query[first + step * i] = query[i];
    for (int32_t i = 0; i < subject_length; i++) input->subject[first + step * i] = subject[i];
    input->extension = (sb_xdrop_extension){.query = input->query,
                                            .subject = input->subject + first,
                                            .query_offset = first,
                                            .step = step,
                                            .query_length = query_length,
                                            .subject_length = subject_length,
                                            .workspace = workspace,
                                            .workspace_size = WORKSPACE_SIZE};
}

static int32_t compute_gap_cost(scoring_params params, int32_t length) {
    return params.extend ? 2 * (params.open + length * params.extend)
                         : length * (params.reward - 2 * params.penalty);
}

static int32_t get_pair_score(scoring_params params, const sb_xdrop_extension *extension,
                              int32_t row, int32_t column) {
    return 2 * (extension->query[extension->query_offset + extension->step * row] ==
                        extension->subject[extension->step * column]
                    ? params.reward
                    : params.penalty);
}

static void check_edit_script(scoring_params params, const sb_xdrop_extension *extension,
                              const uint32_t *edit_ops, size_t count) {
    int32_t row = 0, column = 0, score = 0;
    while (count-- > 0) {
        const int32_t op_type = (int32_t)(edit_ops[count] & 3),
                      length = (int32_t)(edit_ops[count] >> 2);
        for (int32_t i = 0; op_type == SB_XDROP_OP_MATCH && i < length; i++)
            score += get_pair_score(params, extension, row + i, column + i);
        score -= op_type == SB_XDROP_OP_MATCH ? 0 : compute_gap_cost(params, length);
        row += op_type == SB_XDROP_OP_DELETION ? 0 : length;
        column += op_type == SB_XDROP_OP_INSERTION ? 0 : length;
    }
    ck_assert(row == extension->query_extent && column == extension->subject_extent &&
              score == extension->score);
}

START_TEST(test_extension_and_traceback_match_reference) {
    void *workspace = sb_pages_alloc(WORKSPACE_SIZE);
    for (uint32_t seed = 1; seed <= 600; seed++) {
        const scoring_params params = scoring_cases[seed % countof(scoring_cases)];
        const sb_greedy_scoring scoring = sb_greedy_make_scoring(
            params.reward, params.penalty, params.open, params.extend, (int32_t)(seed % 61));
        struct {
            sb_greedy_match_run longest_run;
            uint32_t edit_ops[2 * MAX_LENGTH];
        } results[2] = {};
        for (int i = 0; i < 2; i++) {
            test_case input;
            generate_test_case(seed, workspace, &input);
            ck_assert(sb_greedy_kernels_select(i ? (sb_isa)_i : SB_ISA_REFERENCE)
                          ->extend(scoring, &input.extension, &results[i].longest_run));
            check_edit_script(params, &input.extension, results[i].edit_ops,
                              sb_greedy_trace_back(scoring, &input.extension, results[i].edit_ops));
        }
        ck_assert_msg(memcmp(&results[0], &results[1], sizeof *results) == 0, "seed %u", seed);
    }
    sb_pages_free(workspace, WORKSPACE_SIZE);
}
END_TEST

/* Returns the best score of an alignment from the origin, by Gotoh's recurrence over the full
 * matrix. */
static int32_t compute_optimal_score(scoring_params params, const sb_xdrop_extension *extension) {
    const int32_t open_extend = compute_gap_cost(params, 1),
                  extend = compute_gap_cost(params, 2) - open_extend;
    int32_t h_row[MAX_LENGTH + 1], f_row[MAX_LENGTH + 1], best = 0;
    for (int32_t j = 0; j <= extension->subject_length; j++)
        h_row[j] = j ? -compute_gap_cost(params, j) : 0, f_row[j] = SB_GREEDY_UNREACHABLE;
    for (int32_t i = 0; i < extension->query_length; i++)
        for (int32_t j = 0, e_score = SB_GREEDY_UNREACHABLE, match_score = SB_GREEDY_UNREACHABLE;
             j <= extension->subject_length; j++) {
            f_row[j] = SB_MAX(f_row[j] - extend, h_row[j] - open_extend);
            const int32_t score = SB_MAX(match_score, SB_MAX(f_row[j], e_score));
            match_score = h_row[j] + get_pair_score(params, extension, i, j);
            e_score = SB_MAX(e_score - extend, score - open_extend);
            h_row[j] = score;
            best = SB_MAX(best, score);
        }
    return best;
}

START_TEST(test_large_xdrop_is_optimal_and_small_workspace_fails) {
    void *workspace = sb_pages_alloc(WORKSPACE_SIZE);
    for (uint32_t seed = 1; seed <= 60; seed++) {
        const scoring_params params = scoring_cases[seed % countof(scoring_cases)];
        const sb_greedy_scoring scoring =
            sb_greedy_make_scoring(params.reward, params.penalty, params.open, params.extend, 200);
        test_case input;
        sb_greedy_match_run longest_run;
        generate_test_case(seed, workspace, &input);
        ck_assert(
            sb_greedy_kernels_select((sb_isa)_i)->extend(scoring, &input.extension, &longest_run));
        ck_assert_int_eq(input.extension.score, compute_optimal_score(params, &input.extension));
        input.extension.workspace_size = 4096;
        if (seed % 40 >= 20 && input.extension.query_length > 100 &&
            input.extension.subject_length > 100) /* high divergence */
            ck_assert(!sb_greedy_kernels_select((sb_isa)_i)
                           ->extend(scoring, &input.extension, &longest_run));
    }
    sb_pages_free(workspace, WORKSPACE_SIZE);
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_extension_and_traceback_match_reference);
    sb_add_variant_test(tests, test_large_xdrop_is_optimal_and_small_workspace_fails);
}
