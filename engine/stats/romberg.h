/* Romberg integration of a smooth function. */
#pragma once

typedef struct {
    double (*evaluate)(double x, const void *state);
    const void *state;
} sb_integrand;

/* Integrates `integrand` over [from, to]. Halves the step at least `min_halvings` times, and then
 * until the two highest extrapolation orders agree to the relative `tolerance`. They agree early,
 * so the true error can be far above `tolerance`. */
double sb_integrate_romberg(sb_integrand integrand, double from, double to, double tolerance,
                            int min_halvings);
