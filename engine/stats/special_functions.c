#include "engine/stats/special_functions.h"

#include "engine/base/memory.h"
#include "kernels/math/elementary.h"

#define LOG_SQRT_2PI 0.9189385332046727

/* Returns the Mills ratio: the normal tail probability divided by the density. Multiplied by x + 4,
 * it is smooth in (x - 4) / (x + 4); the polynomial interpolates that at Chebyshev nodes to
 * 3e-15. */
static double compute_mills_ratio(double x) {
    static const double coefficients[] = {
        1.893219063308483,       -1.5237709108199833,     0.970409554868127,
        -0.4675409629983191,     0.15139176229082396,     -0.018900450862729047,
        -0.008722294934670206,   0.004087855699923973,    0.00033424187000875746,
        -0.0005792694653014752,  -4.770245141370666e-06,  8.8096507875331e-05,
        1.7576622866877578e-06,  -1.4845580970857103e-05, -1.504020858052661e-06,
        2.5731047677420957e-06,  5.888136419758956e-07,   -4.057443052027175e-07,
        -1.4192274407094445e-07, 4.865441022034115e-08,   1.6941044496128486e-08,
        -3.1263687743565667e-09};
    double inverse = 1 / (x + 4);
    return sb_evaluate_polynomial(coefficients, countof(coefficients), (x - 4) * inverse) * inverse;
}

sb_normal sb_evaluate_standard_normal(double z) {
    if (z > 9) return (sb_normal){.density = 0, .cdf = 1};
    double density = sb_exp(-0.5 * z * z - LOG_SQRT_2PI),
           tail = density * compute_mills_ratio(fabs(z));
    return (sb_normal){.density = density, .cdf = z < 0 ? tail : 1 - tail};
}
