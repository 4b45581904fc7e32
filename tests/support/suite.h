/* The test runner. Each test_*.c is one program that defines sb_add_tests; suite.c provides
 * main. */
#pragma once

#include "kernels/simd/isa.h"

#include <check.h>

void sb_add_tests(TCase *tests);

/* Adds test once for each kernel variant that this CPU supports, with the sb_isa value in _i. */
void sb_add_variant_test(TCase *tests, const TTest *test);
