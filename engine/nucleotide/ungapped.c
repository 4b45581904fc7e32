#include "engine/nucleotide/ungapped.h"

#include "engine/base/memory.h"

#define INLINE static inline __attribute__((always_inline))

static bool has_word_match(const sb_nucleotide_diagonal *diagonal, const sb_nucleotide_word *word,
                           int32_t position) {
    if (word->span > diagonal->end - position) return false;
    if (diagonal->masks.count &&
        word->span > sb_subject_masks_find_seed_range(diagonal->masks, position).end - position)
        return false;
    if (word->templates[0]) {
        const uint64_t mismatches = sb_compute_mismatch_mask(diagonal, position, SB_BASE_SEEDABLE);
        return !(mismatches & word->templates[0] && mismatches & word->templates[1]) &&
               !(sb_strands_get_unflagged_mask(diagonal->strands, position + diagonal->query_offset,
                                               SB_BASE_SEEDABLE) >>
                 (64 - 2 * word->span));
    }
    for (int32_t offset = 0; offset < word->span; offset += SB_BASES_PER_UINT64) {
        const uint64_t mismatches =
            sb_compute_mismatch_mask(diagonal, position + offset, SB_BASE_SEEDABLE);
        if (mismatches) return offset + __builtin_clzll(mismatches) / 2 >= word->span;
    }
    return true;
}

int32_t sb_find_seed_start(const sb_nucleotide_diagonal *diagonal, const sb_nucleotide_word *word,
                           int32_t position, int32_t period) {
    if (!word->templates[0]) {
        const uint64_t mismatches =
            sb_compute_mismatch_mask(diagonal, position - SB_BASES_PER_UINT64, SB_BASE_SEEDABLE);
        int32_t low = diagonal->start;
        if (diagonal->masks.count) {
            const sb_range64 range = sb_subject_masks_find_seed_range(diagonal->masks, position);
            if (position >= range.end) return -1;
            low = (int32_t)SB_MAX(low, range.start);
        }
        const int32_t left_match_length = SB_MIN(
            mismatches ? __builtin_ctzll(mismatches) / 2 : SB_BASES_PER_UINT64, position - low);
        if (left_match_length >= period) return -1;
        position -= left_match_length;
    }
    return has_word_match(diagonal, word, position) ? position : -1;
}

/* Returns a mask with 2 bits for each of the 32 bases from `position`. The low bit is set if a word
 * match may start there. */
static uint64_t find_word_candidates(const sb_nucleotide_diagonal *diagonal,
                                     const sb_nucleotide_word *word, int32_t position) {
    const uint64_t first_mismatches =
                       sb_compute_mismatch_mask(diagonal, position, SB_BASE_SEEDABLE),
                   second_mismatches = sb_compute_mismatch_mask(
                       diagonal, position + SB_BASES_PER_UINT64, SB_BASE_SEEDABLE);
    uint64_t required_mask = word->templates[0] & word->templates[1], rejected_mask = 0;
    if (!required_mask)
        required_mask = SB_BASE_LOW_BITS << (64 - 2 * SB_MIN(word->span, SB_BASES_PER_UINT64));
    for (; required_mask; required_mask &= required_mask - 1) {
        const int shift = 62 - __builtin_ctzll(required_mask);
        rejected_mask |= first_mismatches << shift | second_mismatches >> 1 >> (63 - shift);
    }
    return ~rejected_mask & SB_BASE_LOW_BITS;
}

/* Returns the start of the last accepted word hit before `end`, or -INT32_MAX. BLAST skips a hit
 * that overlaps the last accepted one. The influence of earlier hits decays with distance, so that
 * rule is replayed from a fixed distance before `end`. */
static int64_t find_last_word(const sb_nucleotide_diagonal *diagonal,
                              const sb_nucleotide_word *word, int32_t end, int32_t window_size,
                              int32_t min_position) {
    const int64_t replay_start = (int64_t)end - window_size - 4 * (int64_t)word->span;
    int64_t last_word_start = -(int64_t)INT32_MAX;
    for (int32_t block_start = (int32_t)SB_MAX(replay_start, SB_MAX(min_position, diagonal->start));
         block_start < end; block_start += SB_BASES_PER_UINT64)
        for (uint64_t candidates = find_word_candidates(diagonal, word, block_start); candidates;
             candidates ^= UINT64_C(1) << (63 - __builtin_clzll(candidates))) {
            const int32_t position = block_start + __builtin_clzll(candidates) / 2;
            if (position >= last_word_start + word->span && position < end &&
                has_word_match(diagonal, word, position))
                last_word_start = position;
        }
    return last_word_start;
}

sb_seed_kind sb_classify_seed(const sb_nucleotide_diagonal *diagonal,
                              const sb_nucleotide_word *word, int32_t seed, int32_t window_size,
                              int32_t min_position) {
    const sb_nucleotide_word double_word = {.span = 2 * word->span};
    if (!word->templates[0] && (!window_size || has_word_match(diagonal, &double_word, seed)))
        return SB_SEED_EXTENDABLE;
    const int64_t distance = seed - find_last_word(diagonal, word, seed, window_size, min_position);
    if (distance < word->span) return SB_SEED_OVERLAPPING;
    return !window_size || distance <= window_size ? SB_SEED_EXTENDABLE : SB_SEED_UNPAIRED;
}

typedef struct {
    int32_t length, score;
} extension;

static int32_t get_ambiguous_score(const sb_nucleotide_diagonal *diagonal,
                                   const sb_scoring_model *model, int32_t position) {
    return model->matrix[diagonal->strand->context->residues[position + diagonal->query_offset -
                                                             diagonal->strand->start]]
                        [1 << sb_packed_get_base(diagonal->subject, position)];
}

/* Ungapped X-drop extension from `seed` in one direction, stepping from mismatch to mismatch. Stops
 * when the score falls more than the X-drop below the best score, or below `min_score`. */
INLINE extension extend_direction(const sb_nucleotide_diagonal *diagonal,
                                  const sb_scoring_model *model, int32_t seed, bool is_backward,
                                  int32_t min_score) {
    const int32_t max_length = is_backward ? seed - diagonal->start : diagonal->end - seed,
                  xdrop = diagonal->strand->context->xdrop_ungapped;
    const int32_t reward = model->options.reward, penalty = model->options.penalty;
    extension best = {0, 0}, current = {0, 0};
    for (int32_t offset = 0; offset < max_length; offset += SB_BASES_PER_UINT64) {
        const int32_t block_start =
            is_backward ? seed - offset - SB_BASES_PER_UINT64 : seed + offset;
        const uint64_t ambiguous_mask = sb_strands_get_unflagged_mask(
            diagonal->strands, block_start + diagonal->query_offset, SB_BASE_UNAMBIGUOUS);
        for (uint64_t mismatches =
                 sb_compute_mismatch_mask(diagonal, block_start, SB_BASE_UNAMBIGUOUS);
             mismatches;) {
            const int bit =
                is_backward ? __builtin_ctzll(mismatches) : 63 - __builtin_clzll(mismatches);
            const int32_t length = offset + (is_backward ? bit : 63 - bit) / 2;
            if (length >= max_length) break;
            current = (extension){length, current.score + (length - current.length) * reward};
            if (current.score > best.score) best = current;
            current.length++;
            current.score +=
                ambiguous_mask >> bit & 1
                    ? get_ambiguous_score(diagonal, model, block_start + (63 - bit) / 2)
                    : penalty;
            if (current.score < SB_MAX(best.score - xdrop, min_score)) return best;
            mismatches ^= UINT64_C(1) << bit;
        }
    }
    current = (extension){max_length, current.score + (max_length - current.length) * reward};
    return current.score > best.score ? current : best;
}

/* Returns the best score of an X-drop extension in one direction from `position`, evaluated only at
 * the byte boundaries of the packed subject. */
static int32_t compute_bytewise_score(const sb_nucleotide_diagonal *diagonal,
                                      const sb_scoring_options *options, int32_t position,
                                      bool is_backward) {
    const int32_t byte_count =
        is_backward ? SB_MIN(position - diagonal->start + 3, position) / 4
                    : SB_MIN(diagonal->end - position + 3, diagonal->subject_length - position) / 4;
    const int32_t xdrop = diagonal->strand->context->xdrop_ungapped;
    int32_t score = 0, best_score = 0;
    for (int32_t first = 0; first < byte_count && score >= best_score - xdrop; first += 8) {
        const uint64_t mismatches = sb_compute_mismatch_mask(
            diagonal, is_backward ? position - 4 * (first + 8) : position + 4 * first,
            SB_BASE_UNAMBIGUOUS);
        const uint64_t nibble_counts = (mismatches + (mismatches >> 2)) & UINT64_MAX / 5,
                       byte_counts = (nibble_counts + (nibble_counts >> 4)) & UINT64_MAX / 17;
        for (int32_t i = 0; i < SB_MIN(byte_count - first, 8) && score >= best_score - xdrop; i++) {
            score += 4 * options->reward -
                     (int32_t)(byte_counts >> (is_backward ? 8 * i : 56 - 8 * i) & 15) *
                         (options->reward - options->penalty);
            best_score = SB_MAX(best_score, score);
        }
    }
    return best_score;
}

/* With -word_size >= 11, BLAST first extends 4 bases at a time, and so misses a few HSPs that score
 * near the gap trigger. Returns whether the HSP at `seed` is one of them. */
static bool is_missed_by_blast(const sb_nucleotide_diagonal *diagonal,
                               const sb_search_parameters *parameters, int32_t seed,
                               int32_t score) {
    const sb_scoring_options *options = &parameters->model.options;
    const int32_t reduced_cutoff = diagonal->strand->context->gap_trigger * 4 / 5,
                  position = (seed + 3) / 4 * 4;
    return parameters->seeding.word_size >= 11 && score - 6 * options->reward < reduced_cutoff &&
           compute_bytewise_score(diagonal, options, position, true) +
                   compute_bytewise_score(diagonal, options, position, false) <
               reduced_cutoff;
}

bool sb_extend_ungapped(const sb_nucleotide_diagonal *diagonal,
                        const sb_search_parameters *parameters, int32_t seed,
                        sb_ungapped_segment *segment) {
    const sb_scoring_model *model = &parameters->model;
    sb_nucleotide_diagonal unmasked_part;
    if (diagonal->masks.is_hard) {
        const sb_range64 range = sb_subject_masks_find_seed_range(diagonal->masks, seed);
        unmasked_part = *diagonal;
        unmasked_part.start = (int32_t)SB_MAX(diagonal->start, range.start);
        unmasked_part.end = (int32_t)SB_MIN(diagonal->end, range.end);
        diagonal = &unmasked_part;
    }
    const extension left = extend_direction(diagonal, model, seed, true, INT32_MIN);
    const extension right = extend_direction(diagonal, model, seed, false, -left.score);
    *segment =
        (sb_ungapped_segment){seed - left.length, seed + right.length, left.score + right.score};
    return segment->score >= diagonal->strand->context->gap_trigger &&
           !is_missed_by_blast(diagonal, parameters, seed, segment->score);
}

/* Returns the end of the word hit at `start`. That of a contiguous word includes the matches that
 * follow it. */
static int32_t find_hit_end(const sb_nucleotide_diagonal *diagonal, const sb_nucleotide_word *word,
                            int32_t start) {
    int32_t last_start = start;
    while (!word->templates[0] && last_start < start + word->span &&
           has_word_match(diagonal, word, last_start + 1))
        last_start++;
    return last_start + word->span;
}

/* Returns whether the last word hit of `neighbor` at or before `seed` starts at or before
 * bounds.start, ends at or after bounds.end, and has not started an HSP. */
static bool has_unused_hit(const sb_nucleotide_diagonal *neighbor, const sb_nucleotide_word *word,
                           const sb_search_parameters *parameters, int32_t seed,
                           sb_range64 bounds) {
    const int32_t window_size = parameters->seeding.window_size;
    const int64_t start =
        find_last_word(neighbor, word, SB_MIN(seed + 1, neighbor->end), window_size, 0);
    if (start < 0 || start > bounds.start ||
        find_hit_end(neighbor, word, (int32_t)start) < bounds.end)
        return false;
    sb_ungapped_segment segment;
    return sb_classify_seed(neighbor, word, (int32_t)start, window_size, 0) != SB_SEED_EXTENDABLE ||
           !sb_extend_ungapped(neighbor, parameters, (int32_t)start, &segment);
}

bool sb_has_off_diagonal_hit(const sb_nucleotide_diagonal *diagonal, const sb_nucleotide_word *word,
                             const sb_search_parameters *parameters, int32_t seed) {
    const int32_t window_size = parameters->seeding.window_size,
                  max_shift =
                      SB_MIN(parameters->seeding.off_diagonal_range, window_size - word->span);
    if (max_shift <= 0) return false;
    const int64_t max_start = find_hit_end(diagonal, word, seed) - 2 * (int64_t)word->span,
                  min_end = (int64_t)seed + word->span - window_size;
    /* The two hits must not overlap, and must be within the window, in both sequences. */
    for (int64_t shift = -SB_MIN(max_shift, seed);
         shift <= SB_MIN(max_shift, seed + diagonal->query_offset - diagonal->strand->start);
         shift++) {
        sb_nucleotide_diagonal neighbor = *diagonal;
        sb_diagonal_set_query_offset(&neighbor, diagonal->query_offset - shift);
        const sb_range64 bounds = {max_start + SB_MIN(shift, 0), min_end + SB_MAX(shift, 0)};
        if (shift && has_unused_hit(&neighbor, word, parameters, seed, bounds)) return true;
    }
    return false;
}
