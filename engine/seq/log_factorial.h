#pragma once

#include <stdint.h>

/* Returns ln(n!). Like sb_log, it returns identical bits on every CPU. */
double sb_log_factorial(uint32_t n);
