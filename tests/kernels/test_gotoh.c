#include "engine/base/memory.h"
#include "kernels/align/gotoh.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_LENGTH = 300;
constexpr int ROW_SIZE = MAX_LENGTH + 1 + SB_GOTOH_PADDING;

typedef struct {
    int16_t scores[SB_XDROP_ALPHABET_SIZE][SB_XDROP_ALPHABET_SIZE];
    sb_xdrop_scoring scoring;
    uint8_t query[MAX_LENGTH];
    uint32_t subject[ROW_SIZE];
    sb_gotoh_pass pass;
} test_case;

typedef struct {
    sb_max_cells max_cells;
    int32_t h_row[ROW_SIZE], f_row[ROW_SIZE];
} pass_result;

static int32_t draw_below(sb_random *random, int32_t limit) {
    return (int32_t)sb_random_draw_below(random, (uint32_t)limit);
}

/* At scale 2000, the score of a homolog overflows 16 bits, as do some gap costs. */
static void generate_test_case(test_case *input, uint32_t seed, int32_t score_floor) {
    sb_random random = {seed};
    const int32_t scale = (int32_t[]){1, 32, 2000}[seed % 3],
                  query_length = 1 + draw_below(&random, MAX_LENGTH);
    *input = (test_case){};
    for (int i = 0; i < SB_XDROP_ALPHABET_SIZE; i++)
        for (int j = 0; j < SB_XDROP_ALPHABET_SIZE; j++)
            input->scores[i][j] = (int16_t)(scale * (!j       ? -1
                                                     : i == j ? 5
                                                              : draw_below(&random, 6) - 4));
    input->scoring = (sb_xdrop_scoring){.scores16 = input->scores,
                                        .gap_open = scale * draw_below(&random, 20),
                                        .gap_extend = scale * (1 + draw_below(&random, 3))};
    uint8_t subject[MAX_LENGTH];
    sb_generate_protein(&random, input->query, (size_t)query_length);
    sb_generate_protein(&random, subject, MAX_LENGTH);
    const int32_t subject_length = draw_below(&random, seed % 5 ? MAX_LENGTH : 40),
                  step = seed % 4 ? 1 : -1;
    const int32_t shift = draw_below(&random, subject_length / 2 + 1);
    sb_generate_protein_homolog(&random, input->query, (size_t)query_length, seed % 60,
                                subject + shift, (size_t)(subject_length - shift));
    for (int32_t i = 0; i < subject_length; i++)
        input->subject[i + 1] = sb_gotoh_encode_residue(subject[i]);
    input->pass =
        (sb_gotoh_pass){.scoring = &input->scoring,
                        .query = step > 0 ? input->query : input->query + query_length - 1,
                        .step = step,
                        .query_length = query_length,
                        .subject_length = subject_length,
                        .score_floor = score_floor,
                        .min_score = 1 + scale * draw_below(&random, 40),
                        .stop_score = seed % 7 ? INT32_MAX : 100 * scale,
                        .subject = input->subject};
}

static void run_pass(const sb_gotoh_kernels *kernels, sb_gotoh_pass pass, pass_result *out) {
    for (int32_t i = 0; i < ROW_SIZE; i++) out->h_row[i] = out->f_row[i] = pass.score_floor;
    for (int32_t i = 0; pass.score_floor && i <= pass.subject_length; i++) out->h_row[i] = -i;
    pass.h_row = out->h_row;
    pass.f_row = out->f_row;
    ck_assert(
        !posix_memalign(&pass.workspace, 64, sb_gotoh_get_workspace_size(pass.subject_length)));
    memset(pass.workspace, 0x75, sb_gotoh_get_workspace_size(pass.subject_length));
    out->max_cells = kernels->fill_matrix(&pass);
    free(pass.workspace);
}

static void check_passes(const sb_gotoh_kernels *kernels, int32_t score_floor) {
    unsigned count_16_bit = 0, count_32_bit = 0;
    for (uint32_t seed = 0; seed < 400; seed++) {
        test_case input;
        pass_result expected, actual;
        generate_test_case(&input, seed, score_floor);
        run_pass(&sb_gotoh_kernels_reference, input.pass, &expected);
        run_pass(kernels, input.pass, &actual);
        ck_assert_msg(!memcmp(&expected.max_cells, &actual.max_cells, sizeof actual.max_cells),
                      "seed %u", seed);
        const size_t compared_size =
            score_floor ? ((size_t)input.pass.subject_length + 1) * sizeof *actual.h_row : 0;
        ck_assert_msg(!memcmp(expected.h_row, actual.h_row, compared_size), "seed %u", seed);
        ck_assert_msg(!memcmp(expected.f_row, actual.f_row, compared_size), "seed %u", seed);
        if (expected.max_cells.best.score)
            ++*(expected.max_cells.best.score > UINT16_MAX ? &count_32_bit : &count_16_bit);
    }
    ck_assert(count_16_bit > 100 && count_32_bit > 30);
}

START_TEST(test_local_pass_matches_reference) {
    check_passes(sb_gotoh_kernels_select((sb_isa)_i), 0);
}
END_TEST

START_TEST(test_global_pass_matches_reference) {
    check_passes(sb_gotoh_kernels_select((sb_isa)_i), SB_GOTOH_SCORE_MIN);
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_local_pass_matches_reference);
    sb_add_variant_test(tests, test_global_pass_matches_reference);
}
