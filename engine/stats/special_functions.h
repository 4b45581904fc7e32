/* Special functions that, like those of elementary.h, return identical bits on every CPU. */
#pragma once

typedef struct {
    double density, cdf;
} sb_normal;

sb_normal sb_evaluate_standard_normal(double z);
