/* Benchmarks the diagonal scan on unrelated proteins of typical length. */
#include "bench/kernels/microbenchmark.h"
#include "engine/base/memory.h"
#include "kernels/seed/diagonal_scan.h"
#include "tests/support/random.h"

constexpr int SUBJECT_COUNT = 64;
constexpr int QUERY_LENGTH = 500;
constexpr int SUBJECT_LENGTH = 400;
constexpr int GAP_TRIGGER = 41;

typedef struct {
    int8_t scores[SB_DIAGONAL_ALPHABET_SIZE][SB_DIAGONAL_ALPHABET_SIZE];
    uint8_t residues[QUERY_LENGTH], subjects[SUBJECT_COUNT][SUBJECT_LENGTH];
    uint64_t hit_bits[(QUERY_LENGTH + SUBJECT_LENGTH) / 64 + 1];
    sb_diagonal_range ranges[QUERY_LENGTH + SUBJECT_LENGTH];
    sb_diagonal_query query;
} workload;

static double run_diagonal_scan(sb_isa isa, void *state) {
    workload *w = state;
    const sb_diagonal_kernels *kernels = sb_diagonal_kernels_select(isa);
    kernels->build_profile(&w->query);
    for (size_t i = 0; i < SUBJECT_COUNT; i++)
        kernels->find_diagonals(&w->query, w->subjects[i], SUBJECT_LENGTH, GAP_TRIGGER,
                                (sb_diagonal_hit_set){w->hit_bits, w->ranges});
    return (double)SUBJECT_COUNT * QUERY_LENGTH * SUBJECT_LENGTH;
}

int main(void) {
    workload *w = SB_NEW(workload, 1);
    sb_random random = {1};
    for (int i = 0; i < SB_DIAGONAL_ALPHABET_SIZE; i++)
        for (int j = 0; j < SB_DIAGONAL_ALPHABET_SIZE; j++)
            w->scores[i][j] = (int8_t)(i == j ? 5 : (i + j) % 4 - 3);
    sb_generate_protein(&random, w->residues, QUERY_LENGTH);
    for (size_t i = 0; i < SUBJECT_COUNT; i++)
        sb_generate_protein(&random, w->subjects[i], SUBJECT_LENGTH);
    w->query = (sb_diagonal_query){w->scores, w->residues, QUERY_LENGTH,
                                   sb_pages_alloc(sb_diagonal_get_profile_size(QUERY_LENGTH))};
    /* Per cell: one add and one max. */
    sb_bench_run_kernel("diagonal scan", (sb_bench_cost){"cells", .operations = 2},
                        run_diagonal_scan, w);
    sb_pages_free(w->query.striped_profile, sb_diagonal_get_profile_size(QUERY_LENGTH));
    free(w);
    return 0;
}
