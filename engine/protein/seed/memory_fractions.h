/* How the protein method divides its memory limit. Each fraction is in eighths. */
#pragma once

#include <stddef.h>

/* Of the method's limit. The seeder has all that the hit lists do not. */
constexpr size_t HIT_LIST_EIGHTHS = 1;
constexpr size_t MAX_QUERY_EIGHTHS = 6;          /* subtracted before the seeder takes its part */
constexpr size_t UNGAPPED_CANDIDATE_EIGHTHS = 2; /* with -ungapped and translated subjects */

/* Of the seeder's limit. A pass has all that the subject block does not. */
constexpr size_t SUBJECT_BLOCK_EIGHTHS = 5;
constexpr size_t CANDIDATE_COPY_EIGHTHS = 1; /* the bins are freed before a larger merge */

/* Of a pass's limit. */
constexpr size_t PASS_CANDIDATE_EIGHTHS = 4;
