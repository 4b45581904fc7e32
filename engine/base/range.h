/* Half-open ranges [start, end) of positions or indexes. */
#pragma once

#include <stdint.h>

typedef struct {
    int32_t start, end;
} sb_range32;

typedef struct {
    int64_t start, end;
} sb_range64;
