#include "engine/stats/romberg.h"

#include <math.h>

constexpr int MAX_HALVINGS = 19;

static double integrate_midpoint(sb_integrand integrand, double from, double to,
                                 int interval_count) {
    double step = (to - from) / interval_count, sum = 0;
    for (int i = 0; i < interval_count; i++)
        sum += integrand.evaluate(from + (i + 0.5) * step, integrand.state);
    return sum * step;
}

/* Replaces `row`, the previous row of the Romberg tableau, with row `level`, whose first entry is
 * `trapezoid_sum`. */
static void extrapolate_row(double *row, int level, double trapezoid_sum) {
    double entry = trapezoid_sum;
    for (int order = 0; order < level; order++) {
        double above = row[order];
        row[order] = entry;
        entry += (entry - above) / (ldexp(4, 2 * order) - 1);
    }
    row[level] = entry;
}

double sb_integrate_romberg(sb_integrand integrand, double from, double to, double tolerance,
                            int min_halvings) {
    double row[MAX_HALVINGS + 1] = {
        (integrand.evaluate(from, integrand.state) + integrand.evaluate(to, integrand.state)) *
        (to - from) / 2};
    for (int level = 1;; level++) {
        extrapolate_row(row, level,
                        (row[0] + integrate_midpoint(integrand, from, to, 1 << (level - 1))) / 2);
        bool converged = level >= min_halvings &&
                         fabs(row[level] - row[level - 1]) <= tolerance * fabs(row[level]);
        if (converged || level == MAX_HALVINGS) return row[level];
    }
}
