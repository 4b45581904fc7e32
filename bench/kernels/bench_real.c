/* Benchmarks the floating-point kernels at the size of a composition-adjusted matrix. */
#include "bench/kernels/microbenchmark.h"
#include "kernels/math/elementary.h"
#include "kernels/math/real.h"

constexpr int CELL_COUNT = SB_REAL_RESIDUE_COUNT * SB_REAL_ROW_SIZE;
constexpr int ITERATION_COUNT = 20;
constexpr int TAP_COUNT = 32;
constexpr int DOUBLE_SIZE = sizeof(double);

typedef struct {
    sb_real_matrix input, output;
} workload;

static double run_exp(sb_isa isa, void *state) {
    workload *w = state;
    sb_real_kernels_select(isa)->compute_exp(w->output.values, w->input.values, 0.9, CELL_COUNT);
    return CELL_COUNT;
}

static double run_log(sb_isa isa, void *state) {
    workload *w = state;
    sb_real_kernels_select(isa)->compute_log(w->output.values, w->input.values, CELL_COUNT);
    return CELL_COUNT;
}

static double run_balance(sb_isa isa, void *state) {
    workload *w = state;
    sb_real_marginal rows, columns;
    for (size_t i = 0; i < SB_REAL_ROW_SIZE; i++)
        rows.target_sums.values[i] = rows.factors.values[i] = w->input.values[i];
    columns = rows;
    return sb_real_kernels_select(isa)->balance_matrix(&w->input, &rows, &columns, -1,
                                                       ITERATION_COUNT);
}

static double run_correlation(sb_isa isa, void *state) {
    workload *w = state;
    sb_real_kernels_select(isa)->compute_correlation(
        w->output.values, w->input.values, CELL_COUNT - TAP_COUNT, w->input.values, TAP_COUNT);
    return (CELL_COUNT - TAP_COUNT) * TAP_COUNT;
}

int main(void) {
    static workload w;
    for (int row = 0; row < SB_REAL_RESIDUE_COUNT; row++)
        for (int i = 0; i < SB_REAL_ROW_SIZE; i++)
            w.input.values[row * SB_REAL_ROW_SIZE + i] = 1 + row * i / 100.0;
    /* Per value: a multiply and an add per term, and about ten operations for range reduction. */
    sb_bench_run_kernel(
        "exp", (sb_bench_cost){"values", .operations = DOUBLE_SIZE * (2 * SB_EXP_TERMS + 10)},
        run_exp, &w);
    sb_bench_run_kernel(
        "log", (sb_bench_cost){"values", .operations = DOUBLE_SIZE * (2 * SB_LOG_TERMS + 10)},
        run_log, &w);
    /* Per iteration: a multiply and an add per cell, once for the rows and once for the columns. */
    sb_bench_run_kernel(
        "balance",
        (sb_bench_cost){"iterations", .operations = DOUBLE_SIZE * 4 * SB_REAL_RESIDUE_COUNT *
                                                    SB_REAL_RESIDUE_COUNT},
        run_balance, &w);
    sb_bench_run_kernel("correlate", (sb_bench_cost){"terms", .operations = DOUBLE_SIZE * 2},
                        run_correlation, &w);
}
