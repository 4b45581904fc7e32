/* Benchmarks the two kernels of -exact: the Smith-Waterman scan of a query against many unrelated
 * proteins, and the Gotoh pass against one homolog. */
#include "bench/kernels/microbenchmark.h"
#include "engine/base/memory.h"
#include "kernels/align/gotoh.h"
#include "kernels/align/sw_scan.h"
#include "tests/support/random.h"

#include <stdio.h>
#include <string.h>

constexpr int MAX_QUERY_LENGTH = 4000;
constexpr int SUBJECT_LENGTH = 360;
constexpr int BLOCK_LENGTH = 1 << 20;
constexpr int COLUMNS = SUBJECT_LENGTH + 1 + SB_GOTOH_PADDING;

typedef struct {
    alignas(64) uint8_t workspace[MAX_QUERY_LENGTH * SB_SW_ROW_BYTES];
    uint8_t query[MAX_QUERY_LENGTH], subject_block[BLOCK_LENGTH + SB_SW_PADDING];
    int8_t scores8[SB_SW_ALPHABET_SIZE][SB_SW_ALPHABET_SIZE];
    int16_t scores16[SB_XDROP_ALPHABET_SIZE][SB_XDROP_ALPHABET_SIZE];
    alignas(64) uint32_t homolog[COLUMNS];
    uint32_t query_length;
    int32_t score_floor;
} workload;

static void ignore_tile(void *state, sb_sw_tile tile) { (void)state, (void)tile; }
static bool should_continue(void *state) { return state != nullptr; }

static double run_sw_scan(sb_isa isa, void *state) {
    workload *w = state;
    const uint32_t letter_count = isa == SB_ISA_REFERENCE ? BLOCK_LENGTH / 64 : BLOCK_LENGTH;
    const sb_sw_query query = {w->query, w->query_length, 60};
    sb_sw_kernels_select(isa)->run_scan(&(sb_sw_scan){
        w->scores8, 12, 1, &query, 1, w->subject_block, letter_count / SB_SW_TILE_COLUMNS,
        6 * w->query_length, w->workspace, ignore_tile, should_continue, w});
    return (double)letter_count * w->query_length;
}

static double run_gotoh(sb_isa isa, void *state) {
    workload *w = state;
    alignas(64) int32_t h_row[COLUMNS] = {}, f_row[COLUMNS] = {};
    const sb_xdrop_scoring scoring = {.scores16 = w->scores16, .gap_open = 11, .gap_extend = 1};
    sb_gotoh_kernels_select(isa)->fill_matrix(
        &(sb_gotoh_pass){&scoring, w->query, 1, SUBJECT_LENGTH, SUBJECT_LENGTH, w->score_floor, 60,
                         INT32_MAX, w->homolog, h_row, f_row, .workspace = w->workspace});
    return SUBJECT_LENGTH * SUBJECT_LENGTH;
}

int main(void) {
    workload *w = sb_pages_alloc(sizeof *w);
    sb_random random = {1};
    sb_generate_protein(&random, w->query, MAX_QUERY_LENGTH);
    sb_generate_protein(&random, w->subject_block, BLOCK_LENGTH);
    for (size_t position = 0; position < BLOCK_LENGTH; position += SB_SW_TILE_COLUMNS)
        if (!sb_random_draw_below(&random, SUBJECT_LENGTH / SB_SW_TILE_COLUMNS))
            w->subject_block[position] |= SB_SW_SUBJECT_START;
    for (int i = 0; i < SB_SW_ALPHABET_SIZE; i++)
        for (int j = 0; j < SB_SW_ALPHABET_SIZE; j++)
            w->scores16[i][j] = w->scores8[i][j] = (int8_t)(!j       ? INT8_MIN
                                                            : i == j ? 5
                                                                     : (i + j) % 4 - 3);
    for (w->query_length = MAX_QUERY_LENGTH / 100; w->query_length <= MAX_QUERY_LENGTH;
         w->query_length *= 10) {
        char name[32];
        snprintf(name, sizeof name, "SW scan, %u rows", w->query_length);
        sb_bench_run_kernel(name, sb_bench_get_affine_cell_cost(1, 0), run_sw_scan, w);
    }

    uint8_t homolog[SUBJECT_LENGTH] = {};
    sb_generate_protein_homolog(&random, w->query, SUBJECT_LENGTH, 50, homolog, SUBJECT_LENGTH);
    for (size_t i = 0; i < SUBJECT_LENGTH; i++)
        w->homolog[i + 1] = sb_gotoh_encode_residue(homolog[i]);
    sb_bench_run_kernel("gotoh, 16 bits", sb_bench_get_affine_cell_cost(2, 0), run_gotoh, w);
    w->score_floor = SB_GOTOH_SCORE_MIN;
    sb_bench_run_kernel("gotoh, 32 bits", sb_bench_get_affine_cell_cost(4, 1), run_gotoh, w);
    sb_pages_free(w, sizeof *w);
    return 0;
}
