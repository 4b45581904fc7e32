/* The score of an interval is its number of pairs of equal triplets, divided by its triplet count
 * minus 1. It is perfect, and masked, if the score exceeds level / 10 and no subinterval scores
 * higher. */
#include "engine/seq/dust.h"

#include "engine/base/memory.h"
#include "engine/seq/alphabet.h"

#include <string.h>

constexpr int RING_SIZE = 64;
constexpr int TRIPLET_CODES = 64;
constexpr int CHUNK_LENGTH = 1 << 18;
constexpr int GENERATOR_LENGTH = 33;
constexpr int GENERATOR_LAG = 13;

typedef struct {
    int32_t pair_count, span;
} interval_score;

/* The sliding window. A triplet's position is that of its last base. */
typedef struct {
    int32_t level;
    uint8_t triplets[RING_SIZE];
    interval_score max_scores[RING_SIZE]; /* of the perfect intervals, by start position */
    /* The longest suffix in which no triplet is frequent enough for a subinterval to be masked. */
    uint32_t suffix_start;
    uint8_t suffix_counts[TRIPLET_CODES];
} dust_window;

/* Returns the 2-bit code of bases[position]. Ambiguity codes count as A. */
static unsigned encode_base(const uint8_t *bases, uint32_t position) {
    static const uint8_t bits[SB_BASE_CODE_COUNT] = {[2] = 1, [4] = 2, [8] = 3};
    return bits[bases[position]];
}

/* Scores the intervals that end at `last` and start at or after `first`. Returns the start of the
 * longest perfect one, or 0 if there is none. */
static uint32_t find_longest_perfect_interval(dust_window *window, uint32_t first, uint32_t last) {
    uint8_t counts[TRIPLET_CODES];
    memcpy(counts, window->suffix_counts, sizeof counts);
    interval_score score = {0, (int32_t)(last - window->suffix_start)}, max_inner = {0, 1};
    int32_t doubled_pair_count = 0;
    for (size_t t = 0; t < TRIPLET_CODES; t++) doubled_pair_count += counts[t] * (counts[t] - 1);
    score.pair_count = doubled_pair_count / 2;
    uint32_t interval_start = 0;
    for (uint32_t start = window->suffix_start; start-- > first;) {
        interval_score *start_score = &window->max_scores[start % RING_SIZE];
        score.pair_count += counts[window->triplets[start % RING_SIZE]]++;
        score.span++;
        if (start_score->pair_count * max_inner.span > max_inner.pair_count * start_score->span)
            max_inner = *start_score;
        if (10 * score.pair_count > window->level * score.span &&
            score.pair_count * max_inner.span >= max_inner.pair_count * score.span) {
            max_inner = *start_score = score;
            interval_start = start;
        }
    }
    return interval_start;
}

/* Sets masked[chunk_start, chunk_end). `bases` extends one window length beyond each end. */
static void mask_chunk(sb_dust_options options, const uint8_t *bases, uint32_t length,
                       uint32_t chunk_start, uint32_t chunk_end, uint8_t *masked) {
    const uint32_t window_length = (uint32_t)options.window;
    uint32_t first = 2;
    dust_window window = {.level = options.level, .suffix_start = first};
    uint8_t counts[TRIPLET_CODES] = {};
    int32_t pair_count = 0;
    unsigned triplet = encode_base(bases, 0) << 2 | encode_base(bases, 1);
    for (uint32_t position = first; position < length; position++) {
        if (position - first == window_length - 2) {
            const uint8_t oldest = window.triplets[first % RING_SIZE];
            pair_count -= --counts[oldest];
            const bool in_suffix = window.suffix_start == first++;
            window.suffix_counts[oldest] -= in_suffix;
            window.suffix_start += in_suffix;
        }
        triplet = (triplet << 2 | encode_base(bases, position)) % TRIPLET_CODES;
        window.triplets[position % RING_SIZE] = (uint8_t)triplet;
        window.max_scores[position % RING_SIZE] = (interval_score){0, 1};
        pair_count += counts[triplet]++;
        if (5 * ++window.suffix_counts[triplet] > window.level)
            while (window.suffix_counts[window.triplets[window.suffix_start % RING_SIZE]]--,
                   window.triplets[window.suffix_start++ % RING_SIZE] != triplet) {
            }
        if (window.suffix_start == first ||
            10 * pair_count <= window.level * (int32_t)(position + 1 - window.suffix_start))
            continue;
        const uint32_t interval_start = find_longest_perfect_interval(&window, first, position);
        const uint32_t start = SB_MAX(interval_start - 2, chunk_start),
                       stop = SB_MIN(position + 1, chunk_end);
        if (interval_start && start < stop) memset(masked + start, 1, stop - start);
    }
}

static void link_masks(uint8_t *masked, uint32_t length, uint32_t linker) {
    const uint8_t *end = masked + length;
    for (uint8_t *next_masked = memchr(masked, 1, length); next_masked;) {
        uint8_t *gap = memchr(next_masked, 0, (size_t)(end - next_masked));
        next_masked = gap ? memchr(gap, 1, (size_t)(end - gap)) : nullptr;
        if (next_masked && next_masked - gap < linker) memset(gap, 1, (size_t)(next_masked - gap));
    }
}

/* DUST replaces each N by a pseudorandom base, so that a run of N is not a repeat. These are the
 * low three bits, which determine that base, of the NCBI C++ Toolkit's unseeded CRandom: an
 * additive lagged Fibonacci generator. */
typedef struct {
    uint8_t state[GENERATOR_LENGTH];
    uint32_t index;
} base_generator;

static const base_generator initial_generator = {.state = {2, 3, 6, 7, 7, 2, 2, 2, 4, 5, 6,
                                                           1, 6, 2, 7, 1, 7, 2, 6, 0, 5, 7,
                                                           6, 4, 2, 3, 5, 0, 4, 6, 5, 0, 5}};

static uint8_t generate_base(base_generator *generator) {
    const uint32_t index = generator->index =
        (generator->index + GENERATOR_LENGTH - 1) % GENERATOR_LENGTH;
    generator->state[index] += generator->state[(index + GENERATOR_LAG) % GENERATOR_LENGTH];
    return (uint8_t)(1 << (generator->state[index] >> 1 & 3));
}

/* Advances `generator` past the N in bases[start, end). */
static void skip_unknown_bases(base_generator *generator, const uint8_t *bases, uint32_t start,
                               uint32_t end) {
    if (!memchr(bases + start, SB_BASE_N, end - start)) return;
    for (uint32_t i = start; i < end; i++)
        if (bases[i] == SB_BASE_N) generate_base(generator);
}

/* As mask_chunk, on a copy in which `generator` has replaced each N. */
static void mask_chunk_with_unknowns(sb_dust_options options, base_generator generator,
                                     const uint8_t *bases, uint32_t length, uint32_t chunk_start,
                                     uint32_t chunk_end, uint8_t *masked) {
    SB_AUTO_FREE uint8_t *copy =
        memchr(bases, SB_BASE_N, length) ? SB_NEW(uint8_t, length) : nullptr;
    for (uint32_t i = 0; copy && i < length; i++)
        copy[i] = bases[i] == SB_BASE_N ? generate_base(&generator) : bases[i];
    mask_chunk(options, copy ? copy : bases, length, chunk_start, chunk_end, masked);
}

static void mask_chunks(sb_dust_options options, base_generator *generator, const uint8_t *bases,
                        uint32_t length, const sb_subgroup *ranks, uint8_t *masked) {
    const uint32_t window_length = (uint32_t)options.window;
    uint32_t generator_position = 0;
    for (uint32_t chunk_start = 0; chunk_start < length; chunk_start += CHUNK_LENGTH) {
        if (!sb_subgroup_owns_task(ranks, chunk_start / CHUNK_LENGTH)) continue;
        const uint32_t chunk_end = SB_MIN(chunk_start + CHUNK_LENGTH, length),
                       begin = chunk_start - SB_MIN(chunk_start, window_length),
                       end = SB_MIN(chunk_end + window_length, length);
        skip_unknown_bases(generator, bases, generator_position, begin);
        generator_position = begin;
        const base_generator chunk_generator = *generator;
#pragma omp task if (length > CHUNK_LENGTH)
        mask_chunk_with_unknowns(options, chunk_generator, bases + begin, end - begin,
                                 chunk_start - begin, chunk_end - begin, masked + begin);
    }
    skip_unknown_bases(generator, bases, generator_position, length);
#pragma omp taskwait
}

static void compute_unlinked_mask(sb_dust_options options, base_generator *generator,
                                  const uint8_t *bases, uint32_t length, const sb_subgroup *ranks,
                                  uint8_t *masked) {
    if (length < 4) return;
    mask_chunks(options, generator, bases, length, ranks, masked);
    /* BLAST+ scans the last window twice, and replaces N by other bases the second time. */
    const uint32_t window_length = (uint32_t)options.window, last = length - window_length;
    if (length > window_length && memchr(bases + last, SB_BASE_N, window_length))
        mask_chunks(options, generator, bases + last, window_length, ranks, masked + last);
}

static void compute_mask(sb_dust_options options, base_generator *generator, const uint8_t *bases,
                         uint32_t length, uint8_t *masked) {
    compute_unlinked_mask(options, generator, bases, length, &(sb_subgroup){}, masked);
    if (length) link_masks(masked, length, (uint32_t)options.linker);
}

void sb_dust_compute_mask(sb_dust_options options, const uint8_t *bases, uint32_t length,
                          uint8_t *masked) {
    base_generator generator = initial_generator;
    compute_mask(options, &generator, bases, length, masked);
}

/* Returns the index of the first `value` in bytes[start, end), or `end`. */
static int32_t find_byte(const uint8_t *bytes, int32_t start, int32_t end, uint8_t value) {
    const uint8_t *found = memchr(bytes + start, value, (size_t)(end - start));
    return found ? (int32_t)(found - bytes) : end;
}

/* Returns the first mask in masked[start, end), or an empty range at `end`. */
static sb_range32 find_mask(const uint8_t *masked, int32_t start, int32_t end) {
    start = find_byte(masked, start, end, 1);
    return (sb_range32){start, find_byte(masked, start, end, 0)};
}

void sb_dust_find_partial_ranges(sb_dust_options options, const uint8_t *bases, uint32_t length,
                                 const sb_subgroup *ranks, sb_ranges *ranges) {
    if (ranks->rank * CHUNK_LENGTH >= length) return;
    base_generator generator = initial_generator;
    SB_AUTO_FREE uint8_t *masked = SB_NEW(uint8_t, length);
    compute_unlinked_mask(options, &generator, bases, length, ranks, masked);
    const int32_t end = (int32_t)length;
    for (sb_range32 mask = find_mask(masked, 0, end); mask.start < end;
         mask = find_mask(masked, mask.end, end))
        SB_PUSH(*ranges, mask);
}

void sb_dust_merge_partial_ranges(sb_dust_options options, const sb_ranges *ranges, uint32_t length,
                                  uint8_t *masked) {
    if (!ranges->count) return;
    sb_ranges_fill(ranges, masked, 1);
    link_masks(masked, length, (uint32_t)options.linker);
}

/* Returns the first run of N from `start` that touches an end of the sequence or is longer than
 * `window_length`, or an empty range at `length`. */
static sb_range32 find_gap(const uint8_t *bases, int32_t start, int32_t length,
                           int32_t window_length) {
    for (sb_range32 run = {start, start};;) {
        run.start = run.end = find_byte(bases, run.end, length, SB_BASE_N);
        while (run.end < length && bases[run.end] == SB_BASE_N) run.end++;
        if (!run.start || run.end == length || run.end - run.start > window_length) return run;
    }
}

/* dustmasker merges a mask with a run of N only at exactly the distance `linker`. */
static void append_range(sb_ranges *ranges, sb_range32 range, int32_t linker) {
    if (ranges->count && range.start - ranges->data[ranges->count - 1].end == linker - 1)
        ranges->data[ranges->count - 1].end = range.end;
    else
        SB_PUSH(*ranges, range);
}

void sb_dust_find_ranges(sb_dust_options options, const uint8_t *bases, uint32_t length,
                         sb_ranges *ranges) {
    base_generator generator = initial_generator;
    SB_AUTO_FREE uint8_t *masked = SB_NEW(uint8_t, length);
    for (sb_range32 gap = {}; gap.end < (int32_t)length;) {
        const int32_t start = gap.end;
        gap = find_gap(bases, start, (int32_t)length, options.window);
        compute_mask(options, &generator, bases + start, (uint32_t)(gap.start - start),
                     masked + start);
        sb_range32 mask = {start, start};
        while ((mask.start = find_byte(masked, mask.end, gap.start, 1)) < gap.start) {
            mask.end = find_byte(masked, mask.start, gap.start, 0);
            append_range(ranges, mask, options.linker);
        }
        if (gap.start < gap.end) append_range(ranges, gap, mask.end > start ? options.linker : 0);
    }
}
