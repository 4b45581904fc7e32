#include "engine/align/identity.h"

#include "engine/base/memory.h"

#include <string.h>

constexpr int MAX_SHIFT = 7;
constexpr int WORD_SIZE = 8;
static const double identity_threshold = 0.95;

/* The unread part of a sequence. `step` is 1 from its start, or -1 from its end. */
typedef struct {
    const uint8_t *residues;
    int32_t remaining, step;
} sequence_cursor;

static bool is_match(const sequence_cursor *a, int32_t i, const sequence_cursor *b, int32_t j) {
    return a->residues[a->step * i] == b->residues[b->step * j];
}

static void advance_cursor(sequence_cursor *cursor, int32_t distance) {
    cursor->residues += cursor->step * distance;
    cursor->remaining -= distance;
}

/* Advances past the shortest substitution or gap that is followed by two matches, and past those
 * matches. Returns false if there is none of at most MAX_SHIFT residues. */
static bool skip_difference(sequence_cursor *a, sequence_cursor *b) {
    for (int32_t shift = 1; shift <= MAX_SHIFT && shift + 1 < SB_MIN(a->remaining, b->remaining);
         shift++) {
        const int32_t offsets[][2] = {{shift, shift}, {shift, 0}, {0, shift}};
        for (size_t k = 0; k < countof(offsets); k++) {
            const int32_t i = offsets[k][0], j = offsets[k][1];
            if (!is_match(a, i, b, j) || !is_match(a, i + 1, b, j + 1)) continue;
            advance_cursor(a, i + 2);
            advance_cursor(b, j + 2);
            return true;
        }
    }
    return false;
}

static int32_t count_terminal_matches(sequence_cursor *a, sequence_cursor *b) {
    for (int32_t match_count = 0;; match_count += 2) {
        int32_t run_length = 0;
        while (run_length < SB_MIN(a->remaining, b->remaining) &&
               is_match(a, run_length, b, run_length))
            run_length++;
        advance_cursor(a, run_length);
        advance_cursor(b, run_length);
        match_count += run_length;
        if (!skip_difference(a, b)) return match_count;
    }
}

/* Counts the residues in collinear exact matches of at least WORD_SIZE. Returns early, with a lower
 * count, once `required_count` is unreachable. */
static int32_t count_word_matches(const uint8_t *query, int32_t query_length,
                                  const uint8_t *subject, int32_t subject_length,
                                  int32_t required_count) {
    int32_t match_count = 0, query_start = 0, subject_start = 0;
    for (int32_t j = 0; j < subject_length - WORD_SIZE; j++) {
        if (match_count + subject_length - j + WORD_SIZE < required_count) break;
        const uint8_t *word = memmem(query + query_start, (size_t)(query_length - query_start),
                                     subject + j, WORD_SIZE);
        if (!word) continue;
        const int32_t i = (int32_t)(word - query);
        int32_t left_length = 0, right_length = WORD_SIZE;
        while (left_length < SB_MIN(i, j - subject_start) &&
               word[-left_length - 1] == subject[j - left_length - 1])
            left_length++;
        while (right_length < SB_MIN(query_length - i, subject_length - j) &&
               word[right_length] == subject[j + right_length])
            right_length++;
        match_count += left_length + right_length;
        query_start = i + right_length;
        subject_start = j + right_length;
        j = subject_start - 1;
    }
    return match_count;
}

bool sb_is_nearly_identical(const uint8_t *query, int32_t query_length, const uint8_t *subject,
                            int32_t subject_length) {
    const int32_t required_count =
        (int32_t)(identity_threshold * SB_MIN(query_length, subject_length)) + 1;
    sequence_cursor query_forward = {query, query_length, 1},
                    subject_forward = {subject, subject_length, 1};
    int32_t match_count = count_terminal_matches(&query_forward, &subject_forward);
    sequence_cursor query_reverse = {query + query_length - 1, query_forward.remaining, -1},
                    subject_reverse = {subject + subject_length - 1, subject_forward.remaining, -1};
    match_count += count_terminal_matches(&query_reverse, &subject_reverse);
    return match_count + count_word_matches(query_forward.residues, query_reverse.remaining,
                                            subject_forward.residues, subject_reverse.remaining,
                                            required_count - match_count) >=
           required_count;
}
