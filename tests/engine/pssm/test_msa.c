#include "engine/pssm/msa.h"
#include "engine/seq/alphabet.h"
#include "tests/support/suite.h"

#define QUERY "MKRISTTITTQITIAGNGAGWHCYDEFLVP"
#define HOMOLOG "LKRLSTSITEQVTLAGDGSGWYCYDKFIVP"
#define EMPTY "                              "

constexpr int LENGTH = sizeof QUERY - 1;
constexpr int ROW_COUNT = 2;

/* A space represents SB_CELL_UNALIGNED. */
static const struct {
    const char *input[ROW_COUNT], *expected[ROW_COUNT];
} cases[] = {
    {{QUERY, HOMOLOG}, {EMPTY, HOMOLOG}},
    {{"MKRISTTITTQ  LAGDGSGWYCYDKFIVP", EMPTY}, {"             LAGDGSGWYCYDKFIVP", EMPTY}},
    {{"MKRISTTITTQITIAGXGAGWHCYDEFLVP", EMPTY}, {EMPTY, EMPTY}},
    /* One mismatch in 30 columns is above the 94% identity threshold; two are below it. */
    {{HOMOLOG, "AKRLSTSITEQVTLAGDGSGWYCYDKFIVP"}, {HOMOLOG, EMPTY}},
    {{HOMOLOG, "A-RLSTSITEQVTLAGDGSGWYCYDKFIVP"}, {HOMOLOG, "A-RLSTSITEQVTLAGDGSGWYCYDKFIVP"}},
    /* Columns in which only one row is aligned count as mismatches. */
    {{HOMOLOG, "     TSITEQVTLAGDGSGWYCYDKFIVP"}, {HOMOLOG, "     TSITEQVTLAGDGSGWYCYDKFIVP"}},
    {{"LKRLSTSITE     GDGSGWYCYDKFIVP", "LKRLSTSITE     AAAAAWYCYDKFIVP"},
     {"LKRLSTSITE     GDGSGWYCYDKFIVP", "               AAAAAWYCYDKFIVP"}},
};

static uint8_t *encode_row(const char *text, uint8_t *cells) {
    static const char letters[] = SB_RESIDUE_LETTERS;
    for (size_t i = 0; i < LENGTH; i++)
        cells[i] =
            (uint8_t)(text[i] == ' ' ? SB_CELL_UNALIGNED : strchr(letters, text[i]) - letters);
    return cells;
}

START_TEST(test_purge_removes_redundant_ranges) {
    uint8_t cells[LENGTH];
    sb_msa msa = sb_msa_create(encode_row(QUERY, cells), LENGTH);
    for (size_t row = 0; row < ROW_COUNT; row++)
        encode_row(cases[_i].input[row], sb_msa_add_row(&msa));
    sb_msa_purge(&msa);
    for (size_t row = 0; row < ROW_COUNT; row++)
        ck_assert_mem_eq(sb_msa_get_row(&msa, row + 1), encode_row(cases[_i].expected[row], cells),
                         LENGTH);
    free(msa.cells.data);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_purge_removes_redundant_ranges, 0, countof(cases));
}
