#include "engine/seq/log_factorial.h"

#include "kernels/math/elementary.h"

#include <stdcountof.h>

double sb_log_factorial(uint32_t n) {
    if (n <= 30) {
        double product = 1;
        for (uint32_t i = 2; i <= n; i++) product *= i;
        return sb_log(product);
    }
    static const double stirling[] = {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680};
    constexpr double log_sqrt_2pi = 0.9189385332046727;
    const double x = n;
    return (x + 0.5) * sb_log(x) - x + log_sqrt_2pi +
           sb_evaluate_polynomial(stirling, countof(stirling), 1 / (x * x)) / x;
}
