#include "engine/protein/diagonal.h"

#include <string.h>

constexpr int SEED_WINDOW =
    11; /* the gapped seed is the center of the best window of this length */
constexpr int MIN_HIT_FREE_LENGTH =
    32; /* unrelated residues nearly always drop by X within this length */
constexpr int INITIAL_LOOKBACK =
    32; /* an HSP typically reaches the gap trigger within this length */

typedef struct {
    const sb_diagonal *diagonal;
    int32_t *prefix_sums;         /* score of all pairs before each position, minus a constant */
    uint32_t *word_prefix_sums;   /* the same with word scores; may wrap around */
    uint8_t *passes_threshold;    /* whether the word at each position reaches its threshold */
    int32_t scan_start, scan_end; /* range of positions with valid prefix sums */
    int32_t word_size, xdrop;
    sb_hsps *out;
} diagonal_state;

static bool is_masked_word(const diagonal_state *state, int32_t position) {
    const sb_diagonal *diagonal = state->diagonal;
    return diagonal->subject_masks &&
           !sb_frame_masks_allow_word(diagonal->subject_masks,
                                      diagonal->hsp_template.subject_start + position,
                                      state->word_size);
}

/* Returns the position of the first word hit at or after `position`, or -1. */
static int32_t find_next_hit(const diagonal_state *state, int32_t position) {
    const sb_diagonal *diagonal = state->diagonal;
    for (const int32_t end = state->scan_end - state->word_size + 1; position < end; position++) {
        const uint8_t *next =
            memchr(state->passes_threshold + position, true, (size_t)(end - position));
        if (!next) break;
        position = (int32_t)(next - state->passes_threshold);
        const int32_t score = (int32_t)(state->word_prefix_sums[position + state->word_size] -
                                        state->word_prefix_sums[position]);
        if (sb_is_word_hit(diagonal->rules, diagonal->query + position,
                           diagonal->subject + position, score) &&
            !is_masked_word(state, position))
            return position;
    }
    return -1;
}

static int32_t extend_left(const diagonal_state *state, int32_t start) {
    int32_t min_sum = state->prefix_sums[start];
    for (int32_t position = start - 1; position >= state->scan_start; position--) {
        const int32_t sum = state->prefix_sums[position];
        start = sum < min_sum ? position : start;
        min_sum = SB_MIN(min_sum, sum);
        if (sum - min_sum >= state->xdrop) break;
    }
    return start;
}

/* X-drop extension to the right: moves *end to the best-scoring end, and returns the position at
 * which the extension terminated. */
static int32_t extend_right(const diagonal_state *state, int32_t start, int32_t *end) {
    int32_t position = *end, best_end = *end, max_sum = state->prefix_sums[best_end];
    for (const int32_t start_sum = state->prefix_sums[start]; position < state->scan_end;
         position++) {
        const int32_t sum = state->prefix_sums[position + 1];
        best_end = sum > max_sum ? position + 1 : best_end;
        max_sum = SB_MAX(max_sum, sum);
        if (sum <= start_sum || max_sum - sum >= state->xdrop) break;
    }
    *end = best_end;
    return position;
}

static int32_t choose_seed(const diagonal_state *state, int32_t start, int32_t end) {
    if (end - start <= SEED_WINDOW) return start + (end - start) / 2;
    int32_t seed = start, best_score = 0;
    for (int32_t position = start; position + SEED_WINDOW <= end; position++) {
        const int32_t score =
            state->prefix_sums[position + SEED_WINDOW] - state->prefix_sums[position];
        seed = score > best_score ? position + SEED_WINDOW / 2 : seed;
        best_score = SB_MAX(best_score, score);
    }
    return seed;
}

static void save_if_above_trigger(const diagonal_state *state, int32_t start, int32_t end) {
    const int32_t score = state->prefix_sums[end] - state->prefix_sums[start];
    if (score < state->diagonal->context->gap_trigger || end == start) return;
    const int32_t seed = choose_seed(state, start, end);
    sb_hsp hsp = state->diagonal->hsp_template;
    hsp.score = score;
    hsp.query_seed = hsp.query_start + seed;
    hsp.subject_seed = hsp.subject_start + seed;
    hsp.query_end = hsp.query_start + end;
    hsp.subject_end = hsp.subject_start + end;
    hsp.query_start += start;
    hsp.subject_start += start;
    SB_PUSH(*state->out, hsp);
}

/* BLAST's two-hit rule: a hit is extended to the left if an earlier, non-overlapping hit is within
 * the window, and also to the right if the left extension reaches that earlier hit. */
static void extend_two_hit_seeds(const diagonal_state *state, int32_t first_hit) {
    const int32_t window = state->diagonal->rules->window_size;
    while (first_hit >= 0) {
        const int32_t second_hit =
            find_next_hit(state, first_hit + SB_MIN(state->word_size, window));
        int32_t following_hit = second_hit;
        if (second_hit >= 0 && second_hit - first_hit < window) {
            int32_t end = second_hit;
            for (int32_t position = second_hit + 1; position <= second_hit + state->word_size;
                 position++)
                if (state->prefix_sums[position] > state->prefix_sums[end]) end = position;
            const int32_t start = extend_left(state, end);
            if (start <= first_hit + state->word_size) {
                const int32_t stop = extend_right(state, start, &end);
                following_hit =
                    find_next_hit(state, SB_MAX(stop - (state->word_size - 1), second_hit + 1));
            }
            save_if_above_trigger(state, start, end);
        }
        first_hit = following_hit;
    }
}

/* One-hit mode (-window_size 0): every hit is extended, from the best-scoring part of its word. */
static void extend_one_hit_seeds(const diagonal_state *state, int32_t hit) {
    while (hit >= 0) {
        int32_t start = hit, end = hit;
        for (int32_t segment_start = hit, position = hit + 1; position <= hit + state->word_size;
             position++) {
            const int32_t score = state->prefix_sums[position] - state->prefix_sums[segment_start];
            if (score > state->prefix_sums[end] - state->prefix_sums[start])
                start = segment_start, end = position;
            if (score <= 0) segment_start = position;
        }
        start = extend_left(state, start);
        const int32_t stop = extend_right(state, start, &end);
        save_if_above_trigger(state, start, end);
        hit = find_next_hit(state, SB_MAX(stop - (state->word_size - 1), hit + 1));
    }
}

/* Extends the prefix sums backward from state->scan_start to `new_start`. */
static void compute_prefix_sums(const diagonal_state *state, int32_t new_start) {
    const sb_diagonal *diagonal = state->diagonal;
    const int8_t (*matrix)[SB_MATRIX_DIMENSION] = diagonal->model->matrix;
    const uint8_t *query = diagonal->query, *subject = diagonal->subject;
    int32_t *prefix_sums = state->prefix_sums, sum = prefix_sums[state->scan_start];
    if (diagonal->wide_rows) {
#pragma GCC unroll 4
        for (ptrdiff_t i = state->scan_start - 1; i >= new_start; i--)
            prefix_sums[i] = sum -= diagonal->wide_rows[i][subject[i]];
    } else if (diagonal->context->profile) {
        const int8_t (*rows)[SB_MATRIX_DIMENSION] =
            diagonal->context->profile + diagonal->hsp_template.query_start;
#pragma GCC unroll 4
        for (ptrdiff_t i = state->scan_start - 1; i >= new_start; i--)
            prefix_sums[i] = sum -= rows[i][subject[i]];
    } else {
#pragma GCC unroll 4
        for (ptrdiff_t i = state->scan_start - 1; i >= new_start; i--)
            prefix_sums[i] = sum -= matrix[query[i]][subject[i]];
    }
    for (int32_t i = state->scan_start - 1; diagonal->rules->is_reduced && i >= new_start; i--) {
        const int32_t score = diagonal->rules->scores[query[i]][subject[i]];
        state->word_prefix_sums[i] = state->word_prefix_sums[i + 1] - (uint32_t)score;
    }
}

static void test_word_thresholds(const uint32_t *restrict start_sums,
                                 const uint32_t *restrict end_sums,
                                 const int16_t *restrict thresholds,
                                 uint8_t *restrict passes_threshold) {
    for (int i = 0; i < SB_DIAGONAL_WORD_BATCH; i++)
        passes_threshold[i] = (int32_t)(end_sums[i] - start_sums[i]) >= thresholds[i];
}

static void extend_scan_range(diagonal_state *state, int32_t new_start) {
    compute_prefix_sums(state, new_start);
    const int32_t end = SB_MIN(state->scan_start, state->scan_end - state->word_size + 1);
    for (ptrdiff_t position = new_start; position < end; position += SB_DIAGONAL_WORD_BATCH)
        test_word_thresholds(state->word_prefix_sums + position,
                             state->word_prefix_sums + position + state->word_size,
                             state->diagonal->word_thresholds + position,
                             state->passes_threshold + position);
    state->scan_start = new_start;
}

/* Returns whether the positions before state->scan_start cannot affect the result. That holds if
 * the next `hit_free_length` positions (more than the two-hit window) contain no hit, and their
 * score drops by at least X, so that no extension crosses them. */
static bool is_independent_of_prefix(const diagonal_state *state, int32_t hit_free_length,
                                     int32_t first_hit) {
    return state->scan_start == 0 ||
           ((first_hit < 0 || first_hit >= state->scan_start + hit_free_length) &&
            state->prefix_sums[state->scan_start + state->word_size] -
                    state->prefix_sums[state->scan_start + hit_free_length] >=
                state->xdrop);
}

void sb_diagonal_find_hsps(const sb_diagonal *diagonal, sb_hsps *out) {
    const sb_word_rules *rules = diagonal->rules;
    const int32_t hit_free_length =
        SB_MIN(SB_MAX(rules->window_size, MIN_HIT_FREE_LENGTH), INT32_MAX / 2) + rules->word_size;
    const int32_t scan_end =
        SB_MIN(diagonal->max_end, diagonal->length - rules->word_size) + rules->word_size;
    const size_t capacity = (size_t)diagonal->length + SB_DIAGONAL_WORD_BATCH;
    diagonal_state state = {.diagonal = diagonal,
                            .prefix_sums = diagonal->workspace,
                            .word_prefix_sums = (uint32_t *)diagonal->workspace +
                                                (rules->is_reduced ? capacity : 0),
                            .passes_threshold = (uint8_t *)(diagonal->workspace + 2 * capacity),
                            .scan_start = scan_end,
                            .scan_end = scan_end,
                            .word_size = rules->word_size,
                            .xdrop = diagonal->context->xdrop_ungapped,
                            .out = out};
    state.prefix_sums[scan_end] = 0;
    state.word_prefix_sums[scan_end] = 0;
    int32_t hit;
    int64_t lookback = hit_free_length + INITIAL_LOOKBACK;
    do {
        extend_scan_range(&state, (int32_t)SB_MAX(diagonal->min_end - lookback, 0));
        hit = find_next_hit(&state, state.scan_start);
        lookback += lookback / 2;
    } while (!is_independent_of_prefix(&state, hit_free_length, hit));
    (rules->window_size ? extend_two_hit_seeds : extend_one_hit_seeds)(&state, hit);
}
