/* BLAST's fast heuristic test for near identity (over 96%) of two sequences. Composition-based
 * statistics do not mask a subject that is nearly identical to the query. */
#pragma once

#include <stdint.h>

bool sb_is_nearly_identical(const uint8_t *query, int32_t query_length, const uint8_t *subject,
                            int32_t subject_length);
