#include "engine/base/memory.h"
#include "kernels/align/sw_scan.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int QUERY_COUNT = 2;
constexpr int TILE_ROW_COUNT = 3;
constexpr int MAX_LENGTH = TILE_ROW_COUNT * SB_SW_TILE_ROWS;
constexpr int TILE_COLUMN_COUNT = 1500;
constexpr int MATCH_SCORE = 5;

typedef struct {
    uint8_t best[QUERY_COUNT][TILE_ROW_COUNT][TILE_COLUMN_COUNT];
} tile_scores;

typedef struct {
    alignas(64) uint8_t workspace[QUERY_COUNT * MAX_LENGTH * SB_SW_ROW_BYTES];
    int8_t matrix[SB_SW_ALPHABET_SIZE][SB_SW_ALPHABET_SIZE];
    uint8_t residues[QUERY_COUNT][MAX_LENGTH];
    sb_sw_query queries[QUERY_COUNT];
    sb_sw_scan scan;
} test_case;

static void record_tile(void *state, sb_sw_tile tile) {
    uint8_t *best =
        &((tile_scores *)state)->best[tile.query_index][tile.tile_row][tile.tile_column];
    *best = SB_MAX(*best, tile.score);
}

static bool should_continue(void *state) { return state != nullptr; }

/* Homologs of the queries are inserted at random positions, so some cross subject boundaries and
 * the boundaries of the lanes' chunks. */
static uint8_t *generate_subject_block(sb_random *random, const test_case *input,
                                       uint32_t mean_subject_tiles) {
    const uint32_t length = input->scan.tile_column_count * SB_SW_TILE_COLUMNS;
    uint8_t *subject_block = SB_NEW(uint8_t, length + SB_SW_PADDING);
    sb_generate_protein(random, subject_block, length);
    for (uint32_t i = 0; i < 12; i++) {
        const sb_sw_query *query = &input->queries[i % QUERY_COUNT];
        const uint32_t position = sb_random_draw_below(random, length);
        sb_generate_protein_homolog(random, query->residues, query->length, 6 * i,
                                    subject_block + position, length - position);
    }
    for (uint32_t position = 0; position < length; position += SB_SW_TILE_COLUMNS) {
        if (position && sb_random_draw_below(random, mean_subject_tiles)) continue;
        subject_block[position] |= SB_SW_SUBJECT_START;
        const uint32_t padding = sb_random_draw_below(random, SB_SW_TILE_COLUMNS);
        if (position) memset(subject_block + position - padding, 0, padding);
    }
    return subject_block;
}

static void generate_test_case(sb_random *random, test_case *input, uint32_t max_tile_columns) {
    for (int i = 0; i < SB_SW_ALPHABET_SIZE; i++)
        for (int j = 0; j < SB_SW_ALPHABET_SIZE; j++)
            input->matrix[i][j] = (int8_t)(!j       ? INT8_MIN
                                           : i == j ? MATCH_SCORE
                                                    : (int)sb_random_draw_below(random, 7) - 5);
    uint32_t max_query_length = 0;
    for (int q = 0; q < QUERY_COUNT; q++) {
        input->queries[q] =
            (sb_sw_query){input->residues[q], 1 + sb_random_draw_below(random, q ? MAX_LENGTH : 30),
                          (uint8_t)(1 + sb_random_draw_below(random, 60))};
        sb_generate_protein(random, input->residues[q], input->queries[q].length);
        max_query_length = SB_MAX(max_query_length, input->queries[q].length);
    }
    const uint32_t extend = 1 + sb_random_draw_below(random, 3);
    input->scan = (sb_sw_scan){
        .matrix = input->matrix,
        .gap_open_extend = (int8_t)(extend + sb_random_draw_below(random, 14)),
        .gap_extend = (int8_t)extend,
        .queries = input->queries,
        .query_count = QUERY_COUNT,
        .tile_column_count = 1 + sb_random_draw_below(random, max_tile_columns),
        .max_alignment_span = max_query_length + max_query_length * MATCH_SCORE / extend,
        .workspace = input->workspace,
        .report_tile = record_tile,
        .should_continue = should_continue};
}

static void run_scan(tile_scores *out, const sb_sw_kernels *kernels, sb_sw_scan scan) {
    *out = (tile_scores){};
    scan.state = out;
    kernels->run_scan(&scan);
}

START_TEST(test_scan_matches_reference) {
    static test_case input;
    static tile_scores expected, actual;
    unsigned saturated_count = 0, unsaturated_count = 0;
    for (uint32_t seed = 0; seed < 36; seed++) {
        sb_random random = {seed};
        generate_test_case(&random, &input, seed % 4 ? TILE_COLUMN_COUNT : 20);
        uint8_t *subject_block =
            generate_subject_block(&random, &input, (uint32_t[]){3, 40, 2000}[seed % 3]);
        input.scan.subject_block = subject_block;
        run_scan(&expected, &sb_sw_kernels_reference, input.scan);
        run_scan(&actual, sb_sw_kernels_select((sb_isa)_i), input.scan);
        free(subject_block);
        ck_assert_msg(!memcmp(&expected, &actual, sizeof actual), "seed %u", seed);
        for (const uint8_t *score = (const uint8_t *)&actual;
             score < (const uint8_t *)(&actual + 1); score++)
            if (*score) ++*(*score == UINT8_MAX ? &saturated_count : &unsaturated_count);
    }
    ck_assert(saturated_count > 500 && unsaturated_count > 500);
}
END_TEST

void sb_add_tests(TCase *tests) { sb_add_variant_test(tests, test_scan_matches_reference); }
