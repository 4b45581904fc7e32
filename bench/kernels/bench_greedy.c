/* Benchmarks greedy extension with megablast's scores and final X-drop, on DNA with 90%
 * identity. */
#include "bench/kernels/microbenchmark.h"
#include "engine/base/memory.h"
#include "kernels/align/greedy.h"
#include "tests/support/random.h"

constexpr int LENGTH = 8000;
constexpr int PADDED_LENGTH = LENGTH + SB_XDROP_PADDING;
constexpr int WORKSPACE_SIZE = 1 << 24;

typedef struct {
    sb_greedy_scoring scoring;
    sb_xdrop_extension extension;
} workload;

static double run_extension(sb_isa isa, void *state) {
    workload *work = state;
    sb_greedy_match_run longest_run;
    return sb_greedy_kernels_select(isa)->extend(work->scoring, &work->extension, &longest_run)
               ? work->extension.query_extent
               : 0;
}

int main(void) {
    static uint8_t query[PADDED_LENGTH], subject[PADDED_LENGTH];
    sb_random random = {1};
    sb_generate_dna(&random, query, LENGTH);
    sb_generate_dna_homolog(&random, query, LENGTH, 12, subject);
    for (size_t i = LENGTH; i < PADDED_LENGTH; i++) subject[i] = UINT8_MAX;
    workload work = {sb_greedy_make_scoring(1, -2, 0, 0, 54),
                     {.query = query,
                      .subject = subject,
                      .step = 1,
                      .query_length = LENGTH,
                      .subject_length = LENGTH,
                      .workspace = sb_pages_alloc(WORKSPACE_SIZE),
                      .workspace_size = WORKSPACE_SIZE}};
    /* Each difference adds a wavefront of about 40 diagonals. A diagonal costs four 32-bit
     * operations per state, and one comparison of 8 bases. */
    const double cells_per_base = 0.1 * 40;
    sb_bench_run_kernel("greedy, linear gaps",
                        (sb_bench_cost){"bases", .operations = cells_per_base * (16 + 8)},
                        run_extension, &work);
    work.scoring = sb_greedy_make_scoring(1, -2, 2, 2, 52);
    sb_bench_run_kernel("greedy, affine gaps",
                        (sb_bench_cost){"bases", .operations = cells_per_base * (3 * 16 + 8)},
                        run_extension, &work);
    sb_pages_free(work.extension.workspace, WORKSPACE_SIZE);
}
