/* BLAST's criteria for a word hit. With word sizes 5 to 7, the subject is mapped to a reduced
 * alphabet (Shiryev et al. 2007). */
#pragma once

#include "engine/align/parameters.h"
#include "engine/stats/context.h"

constexpr int SB_WORD_THRESHOLD_UNREACHABLE = INT16_MAX; /* greater than any word score */

typedef struct {
    int32_t word_size, window_size;
    int32_t threshold; /* in the units of `scores` */
    bool is_reduced;   /* whether `scores` uses the reduced alphabet */
    int16_t scores[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION];
    uint8_t reduced_letters[SB_MATRIX_DIMENSION];
} sb_word_rules;

void sb_word_rules_init(sb_word_rules *rules, const sb_search_parameters *parameters);

/* Stores in `thresholds` the minimum score of a hit for each word of `context`. */
void sb_compute_word_thresholds(const sb_word_rules *rules, const sb_context *context,
                                int16_t *thresholds);

/* Returns whether the words at `query` and `subject` are a hit: `score` reaches rules->threshold,
 * or the words are identical in the lookup alphabet. `score` must already have reached the query
 * word's entry from sb_compute_word_thresholds. */
static inline bool sb_is_word_hit(const sb_word_rules *rules, const uint8_t *query,
                                  const uint8_t *subject, int32_t score) {
    if (score >= rules->threshold) return true;
    for (int32_t i = 0; i < rules->word_size; i++)
        if (rules->reduced_letters[query[i]] != rules->reduced_letters[subject[i]]) return false;
    return true;
}
