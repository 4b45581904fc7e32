/* Formats numbers as BLAST+ does. The output equals printf's, but is produced faster. */
#pragma once

#include "engine/base/buffer.h"

#include <stdint.h>

constexpr double SB_MIN_EVALUE = 1e-180; /* BLAST treats lower E-values as equal and prints 0 */

void sb_put_integer(sb_buffer *out, int64_t value);
void sb_put_grouped_integer(sb_buffer *out, uint64_t value); /* 1,234,567 */

/* Both require value >= 0 and decimals <= 6. */
void sb_put_fixed(sb_buffer *out, double value, int decimals);      /* %.*f */
void sb_put_scientific(sb_buffer *out, double value, int decimals); /* %.*e */

/* `decimals` applies to values in scientific notation: 2 in tabular formats, 0 in -outfmt 0. */
void sb_put_evalue(sb_buffer *out, double evalue, int decimals);
void sb_put_bit_score(sb_buffer *out, double bit_score);

/* Rounds to the nearest integer, but returns 100 only if count >= total. */
int sb_compute_percentage(uint64_t count, uint64_t total);
