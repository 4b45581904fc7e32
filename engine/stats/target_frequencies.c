/* The solution has the form row_i * column_j * ratio_ij ^ power. For a fixed power, matrix
 * balancing finds the row and column factors; a secant search finds the power that yields
 * TARGET_ENTROPY. */
#include "engine/stats/target_frequencies.h"

#include "engine/base/memory.h"

#include <math.h>

#define TARGET_ENTROPY 0.44

/* Scores are about 100 times the log ratios, so an error of this size changes one score in a
 * million. */
#define PRECISION 5e-9

constexpr int CELL_COUNT = SB_REAL_RESIDUE_COUNT * SB_REAL_ROW_SIZE;
constexpr int MAX_POWER = 40;
constexpr int MAX_STEPS = 40;
constexpr int MAX_ITERATIONS = 20000;

typedef struct {
    const sb_real_kernels *kernels;
    const sb_real_matrix *logs;
    sb_real_matrix powers; /* ratio ^ power */
    sb_real_marginal rows, columns;
    sb_real_row row_logs, column_logs; /* logs of the balancing factors */
    double marginal_entropy;           /* sum of the two compositions' entropies */
    int remaining_iterations;
} solver_state;

static void init_marginal(sb_real_marginal *marginal, const double *frequency) {
    for (size_t i = 0; i < SB_REAL_ROW_SIZE; i++)
        marginal->target_sums.values[i] = i < SB_REAL_RESIDUE_COUNT ? frequency[i] : 1;
    marginal->factors = marginal->target_sums;
}

/* Balances the matrix for `power` to within `tolerance`, and returns its relative entropy. */
static double compute_relative_entropy(solver_state *solver, double power, double tolerance) {
    const sb_real_kernels *kernels = solver->kernels;
    kernels->compute_exp(solver->powers.values, solver->logs->values, power, CELL_COUNT);
    solver->remaining_iterations -= kernels->balance_matrix(
        &solver->powers, &solver->rows, &solver->columns, tolerance, solver->remaining_iterations);
    kernels->compute_log(solver->row_logs.values, solver->rows.factors.values, SB_REAL_ROW_SIZE);
    kernels->compute_log(solver->column_logs.values, solver->columns.factors.values,
                         SB_REAL_ROW_SIZE);

    sb_real_matrix weighted;
    sb_real_row column_sums;
    kernels->multiply_arrays(weighted.values, solver->powers.values, solver->logs->values,
                             CELL_COUNT);
    kernels->combine_rows(&column_sums, &weighted, solver->rows.factors.values);
    return power * sb_compute_weighted_sum(column_sums.values, solver->columns.factors.values) +
           solver->marginal_entropy +
           sb_compute_weighted_sum(solver->rows.target_sums.values, solver->row_logs.values) +
           sb_compute_weighted_sum(solver->columns.target_sums.values, solver->column_logs.values);
}

/* Returns the power that yields TARGET_ENTROPY, or 0 on failure. The entropy is roughly quadratic
 * in the power, so the secant search uses its square root and starts from the origin. The balancing
 * tolerance shrinks with the step size. */
static double find_power(solver_state *solver) {
    double power = 1, last_power = 0, last_residual = -sqrt(TARGET_ENTROPY), tolerance = 1e-2;
    sb_real_row last_logs;
    for (int step_count = 0;
         step_count < MAX_STEPS && solver->remaining_iterations > 0 && power < MAX_POWER;
         step_count++) {
        double residual =
            sqrt(fabs(compute_relative_entropy(solver, power, tolerance))) - sqrt(TARGET_ENTROPY);
        double slope = (residual - last_residual) / (power - last_power);
        double step = -residual / (slope > 0 ? slope : sqrt(TARGET_ENTROPY) / power);
        if (fabs(step) < PRECISION && tolerance <= PRECISION)
            return solver->remaining_iterations > 0 ? power : 0;
        step = SB_MIN(SB_MAX(step, -power / 2), power);

        /* Extrapolate the column factors from their last change, as the next starting point. */
        double extrapolation = SB_MIN(SB_MAX(step / (power - last_power), -1), 1);
        if (step_count > 0) {
            for (size_t j = 0; j < SB_REAL_ROW_SIZE; j++)
                last_logs.values[j] =
                    solver->column_logs.values[j] +
                    extrapolation * (solver->column_logs.values[j] - last_logs.values[j]);
            solver->kernels->compute_exp(solver->columns.factors.values, last_logs.values, 1,
                                         SB_REAL_ROW_SIZE);
        }
        last_logs = solver->column_logs;
        tolerance = SB_MAX(SB_MIN(tolerance / 10, fabs(step) * 1e-3), PRECISION);
        last_power = power;
        last_residual = residual;
        power += fabs(step) > 1e-12 ? step : 1e-12;
    }
    return 0;
}

bool sb_compute_target_ratios(sb_log_ratios *logs, const sb_frequency_ratios *ratios,
                              const double *query, const double *subject, sb_isa isa) {
    solver_state solver;
    solver.kernels = sb_real_kernels_select(isa);
    solver.logs = &ratios->standard_logs;
    solver.remaining_iterations = MAX_ITERATIONS;
    init_marginal(&solver.rows, query);
    init_marginal(&solver.columns, subject);
    sb_real_row query_logs, subject_logs;
    solver.kernels->compute_log(query_logs.values, solver.rows.target_sums.values,
                                SB_REAL_ROW_SIZE);
    solver.kernels->compute_log(subject_logs.values, solver.columns.target_sums.values,
                                SB_REAL_ROW_SIZE);
    solver.marginal_entropy = -sb_compute_weighted_sum(query, query_logs.values) -
                              sb_compute_weighted_sum(subject, subject_logs.values);

    double power = find_power(&solver);
    if (power == 0) return false;

    double column_ratio[SB_REAL_RESIDUE_COUNT], column_log[SB_REAL_RESIDUE_COUNT];
    for (size_t j = 0; j < SB_REAL_RESIDUE_COUNT; j++) {
        column_ratio[j] = solver.columns.factors.values[j] / subject[j];
        column_log[j] = solver.column_logs.values[j] - subject_logs.values[j];
    }
    for (size_t i = 0; i < SB_REAL_RESIDUE_COUNT; i++) {
        double row_ratio = solver.rows.factors.values[i] / query[i],
               row_log = solver.row_logs.values[i] - query_logs.values[i];
        for (size_t j = 0; j < SB_REAL_RESIDUE_COUNT; j++) {
            logs->values[i][j] =
                row_log + column_log[j] + power * solver.logs->values[i * SB_REAL_ROW_SIZE + j];
            solver.powers.values[i * SB_REAL_ROW_SIZE + j] *= row_ratio * column_ratio[j];
        }
    }
    sb_fill_ambiguous_ratios(logs, &solver.powers, query, subject, isa);
    return true;
}
