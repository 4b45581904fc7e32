#include "engine/pssm/weights.h"
#include "tests/support/random_msa.h"
#include "tests/support/suite.h"

constexpr int MAX_ROWS = 16;

typedef struct {
    const uint8_t *data[MAX_ROWS];
    size_t count;
} row_list;

static bool are_all_aligned(const row_list *rows, uint32_t column) {
    for (size_t r = 0; r < rows->count; r++)
        if (rows->data[r][column] == SB_CELL_UNALIGNED) return false;
    return true;
}

/* Computes the weighted frequencies of `column` directly from their definition, into `expected`.
 * Returns the number of rows aligned in that column. */
static size_t compute_reference_frequencies(const sb_msa *msa, uint32_t column, double *expected) {
    row_list rows = {};
    for (size_t r = 0; r < msa->row_count; r++)
        if (sb_msa_get_row(msa, r)[column] != SB_CELL_UNALIGNED)
            rows.data[rows.count++] = sb_msa_get_row(msa, r);
    uint32_t start = column, end = column;
    while (start > 0 && are_all_aligned(&rows, start - 1)) start--;
    while (end < msa->length && are_all_aligned(&rows, end)) end++;
    for (uint32_t i = start; i < end && rows.count > 1; i++) {
        int counts[SB_RESIDUE_CODE_COUNT] = {}, distinct_count = 0;
        for (size_t r = 0; r < rows.count; r++) distinct_count += !counts[rows.data[r][i]]++;
        for (size_t r = 0; r < rows.count; r++)
            expected[rows.data[r][column]] +=
                1.0 / distinct_count / counts[rows.data[r][i]] / (end - start);
    }
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        expected[sb_standard_residue_codes[i]] +=
            expected[SB_CELL_GAP] * sb_background_frequencies[i];
    expected[SB_CELL_GAP] = 0;
    return rows.count;
}

START_TEST(test_weighted_frequencies_match_reference) {
    sb_random random = {(uint64_t)_i + 1};
    uint32_t length = 1 + sb_random_draw_below(&random, 100);
    sb_msa msa = sb_generate_msa(&random, length, (size_t)_i % MAX_ROWS);
    sb_pssm *pssm = sb_pssm_create(sb_msa_get_row(&msa, 0), length);
    sb_column_statistics *statistics = SB_NEW(sb_column_statistics, length);
    sb_compute_weighted_frequencies(&msa, pssm, statistics);
    for (uint32_t i = 0; i < length; i++) {
        double expected[SB_RESIDUE_CODE_COUNT] = {};
        size_t row_count = compute_reference_frequencies(&msa, i, expected);
        ck_assert_uint_eq((size_t)pssm->columns[i].row_count, row_count);
        ck_assert(statistics[i].is_weighted == (row_count > 1));
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
            ck_assert_double_eq_tol(pssm->columns[i].observed_frequencies[code], expected[code],
                                    1e-12);
    }
    free(statistics);
    free(pssm);
    free(msa.cells.data);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_weighted_frequencies_match_reference, 0, 48);
}
