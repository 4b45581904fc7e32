/* The search uses fixed-point logs. Their sums are exact, so a sliding total does not drift
 * and equal compositions tie. */
#include "engine/seq/seg.h"

#include "engine/seq/alphabet.h"
#include "engine/seq/log_factorial.h"
#include "kernels/math/elementary.h"

constexpr int STANDARD_COUNT = SB_STANDARD_RESIDUE_COUNT;
constexpr int NONSTANDARD = STANDARD_COUNT;
constexpr int MAX_NONSTANDARD = 2;
constexpr int MAX_TRIM = 50;
enum {
    LEVEL_COMPLEX,
    LEVEL_EXTENSION,
    LEVEL_TRIGGER
}; /* entropy above, between or below the two cutoffs */

#define FIXED_POINT_SCALE 1e9
#define LOG_OF_20 INT64_C(2995732274)

struct sb_seg {
    uint32_t window_length;
    uint8_t residue_index[SB_MATRIX_DIMENSION];
    /* A window's weight is the sum of c log2 c over its residue counts c; it rises as entropy
     * falls. */
    SB_ARRAY(int64_t) weight_increments; /* element c: weight gained from count c to c + 1 */
    /* The minimum weights that pass the high and low cutoffs, by number of nonstandard residues. */
    int64_t extension_weights[MAX_NONSTANDARD + 2], trigger_weights[MAX_NONSTANDARD + 2];
    SB_ARRAY(int64_t) logs; /* element i: ln i */
    SB_ARRAY(double) log_factorials;
    SB_ARRAY(uint8_t) levels;
    SB_ARRAY(uint32_t) count_histogram;
    sb_ranges ranges;
};

static int64_t compute_weight(uint32_t count) {
    return count ? (int64_t)(count * sb_log(count) / SB_LN2 * FIXED_POINT_SCALE) : 0;
}

static int64_t compute_min_weight(uint32_t window_length, uint32_t nonstandard_count,
                                  double entropy_cutoff) {
    const int64_t rounding_tolerance = 64; /* lets an entropy equal to the cutoff pass */
    if (nonstandard_count > MAX_NONSTANDARD || nonstandard_count > window_length) return INT64_MAX;
    uint32_t standard_count = window_length - nonstandard_count;
    return compute_weight(standard_count) + compute_weight(nonstandard_count) -
           (int64_t)(SB_MIN(entropy_cutoff, 5) * standard_count * FIXED_POINT_SCALE) -
           rounding_tolerance;
}

sb_seg *sb_seg_create(sb_seg_options options) {
    sb_seg *seg = SB_NEW(sb_seg, 1);
    seg->window_length = (uint32_t)options.window;
    memset(seg->residue_index, NONSTANDARD, sizeof seg->residue_index);
    for (size_t i = 0; i < STANDARD_COUNT; i++)
        seg->residue_index[sb_standard_residue_codes[i]] = (uint8_t)i;
    for (uint32_t nonstandard_count = 0; nonstandard_count <= MAX_NONSTANDARD + 1;
         nonstandard_count++) {
        seg->trigger_weights[nonstandard_count] =
            compute_min_weight(seg->window_length, nonstandard_count, options.low_cutoff);
        seg->extension_weights[nonstandard_count] = compute_min_weight(
            seg->window_length, nonstandard_count, SB_MAX(options.high_cutoff, options.low_cutoff));
    }
    SB_PUSH(seg->logs, 0);
    SB_PUSH(seg->log_factorials, 0);
    return seg;
}

void sb_seg_destroy(sb_seg *seg) {
    if (!seg) return;
    free(seg->weight_increments.data);
    free(seg->logs.data);
    free(seg->log_factorials.data);
    free(seg->levels.data);
    free(seg->count_histogram.data);
    free(seg->ranges.data);
    free(seg);
}

/* Sets seg->levels[i] to the entropy level of the window that starts at position i. */
static void classify_windows(sb_seg *seg, const uint8_t *residues, uint32_t length) {
    uint32_t window_length = seg->window_length, counts[STANDARD_COUNT + 1] = {};
    for (uint32_t c = (uint32_t)seg->weight_increments.count; c < window_length; c++)
        SB_PUSH(seg->weight_increments, compute_weight(c + 1) - compute_weight(c));
    const int64_t *increments = seg->weight_increments.data;
    uint8_t *levels = SB_RESERVE(seg->levels, length);
    int64_t weight = 0;
    for (uint32_t i = 0; i + 1 < window_length; i++)
        weight += increments[counts[seg->residue_index[residues[i]]]++];
    for (size_t start = 0; start + window_length <= length; start++) {
        weight += increments[counts[seg->residue_index[residues[start + window_length - 1]]]++];
        uint32_t nonstandard_count = SB_MIN(counts[NONSTANDARD], MAX_NONSTANDARD + 1);
        levels[start] = (uint8_t)((weight >= seg->extension_weights[nonstandard_count]) +
                                  (weight >= seg->trigger_weights[nonstandard_count]));
        weight -= increments[--counts[seg->residue_index[residues[start]]]];
    }
}

/* A segment's residue counts, with the log probability that a random segment has the same sorted
 * counts (its complexity state). */
typedef struct {
    const int64_t *logs;
    uint32_t *count_histogram; /* element c: number of residue types with count c */
    uint32_t counts[STANDARD_COUNT];
    int32_t length;
    int64_t log_probability;
} segment_state;

static inline void add_residue(segment_state *segment, unsigned residue_index) {
    segment->log_probability += segment->logs[++segment->length] - LOG_OF_20;
    if (residue_index == NONSTANDARD) return;
    uint32_t count = segment->counts[residue_index]++;
    segment->log_probability +=
        segment->logs[segment->count_histogram[count]--] - segment->logs[count + 1];
    segment->log_probability -= segment->logs[++segment->count_histogram[count + 1]];
}

static inline void remove_residue(segment_state *segment, unsigned residue_index) {
    segment->log_probability -= segment->logs[segment->length--] - LOG_OF_20;
    if (residue_index == NONSTANDARD) return;
    uint32_t count = --segment->counts[residue_index];
    segment->log_probability +=
        segment->logs[segment->count_histogram[count + 1]--] + segment->logs[count + 1];
    segment->log_probability -= segment->logs[++segment->count_histogram[count]];
}

/* Rounded to six decimals as in BLAST, which breaks ties between equally probable segments. */
static int64_t compute_log_factorial(uint32_t n) {
    return (int64_t)(sb_log_factorial(n) * 1e6 + 0.5) * 1000;
}

static segment_state init_segment(sb_seg *seg, uint32_t max_length) {
    for (size_t n = seg->logs.count; n <= SB_MAX(max_length, STANDARD_COUNT); n++) {
        const int64_t value = compute_log_factorial((uint32_t)n);
        SB_PUSH(seg->logs, value - compute_log_factorial((uint32_t)n - 1));
        SB_PUSH(seg->log_factorials, (double)value / FIXED_POINT_SCALE);
    }
    uint32_t *count_histogram = memset(SB_RESERVE(seg->count_histogram, max_length + 1), 0,
                                       (max_length + 1) * sizeof *count_histogram);
    count_histogram[0] = STANDARD_COUNT;
    return (segment_state){.logs = seg->logs.data, .count_histogram = count_histogram};
}

static int compare_descending(const void *a, const void *b) {
    return SB_COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

/* The log probability of a range's composition, in floating point. The operations are in BLAST's
 * order, because its rounding decides between different compositions whose exact probabilities are
 * equal. */
static double compute_rounded_log_probability(const sb_seg *seg, const uint8_t *residues,
                                              sb_range32 range) {
    const double *log_factorials = seg->log_factorials.data, log_of_20 = 2.9957322735539909;
    const int32_t length = range.end - range.start;
    uint32_t counts[STANDARD_COUNT + 1] = {};
    for (int32_t i = range.start; i < range.end; i++) counts[seg->residue_index[residues[i]]]++;
    qsort(counts, STANDARD_COUNT, sizeof *counts, compare_descending);
    double assignments = log_factorials[STANDARD_COUNT], permutations = log_factorials[length];
    for (size_t i = 0, first_equal = 0; i < STANDARD_COUNT; i++) {
        permutations -= log_factorials[counts[i]];
        if (i + 1 < STANDARD_COUNT && counts[i + 1] == counts[i]) continue;
        assignments -= log_factorials[i + 1 - first_equal];
        first_equal = i + 1;
    }
    return assignments + permutations - length * log_of_20;
}

/* For two ranges with the same fixed-point log probability; `best` starts no later. */
static bool wins_tie(const sb_seg *seg, const uint8_t *residues, sb_range32 range,
                     sb_range32 best) {
    const int32_t length = range.end - range.start, best_length = best.end - best.start;
    if (length != best_length || range.start == best.start) return length > best_length;
    return compute_rounded_log_probability(seg, residues, range) <
           compute_rounded_log_probability(seg, residues, best);
}

/* Returns the least probable subrange of `raw`; on ties the longest, then the leftmost. The end
 * alternately moves left and right, so that consecutive candidates differ by one residue. */
static sb_range32 trim_segment(sb_seg *seg, const uint8_t *residues, sb_range32 raw) {
    int32_t length = raw.end - raw.start,
            min_length = (length > MAX_TRIM ? length - MAX_TRIM : 1) + 1;
    segment_state segment = init_segment(seg, (uint32_t)length);
    for (int32_t i = raw.start; i < raw.end; i++)
        add_residue(&segment, seg->residue_index[residues[i]]);
    sb_range32 best = raw, current = raw;
    int64_t min_log_probability = segment.log_probability;
    for (bool shrinking = true; current.start + min_length <= raw.end; shrinking = !shrinking) {
        for (;;) {
            if (segment.log_probability <= min_log_probability && segment.length >= min_length &&
                (segment.log_probability < min_log_probability ||
                 wins_tie(seg, residues, current, best))) {
                min_log_probability = segment.log_probability;
                best = current;
            }
            if (shrinking ? segment.length <= min_length : current.end == raw.end) break;
            if (shrinking)
                remove_residue(&segment, seg->residue_index[residues[--current.end]]);
            else
                add_residue(&segment, seg->residue_index[residues[current.end++]]);
        }
        remove_residue(&segment, seg->residue_index[residues[current.start++]]);
    }
    return best;
}

/* Appends the low-complexity segments of the windows within `range` to seg->ranges. */
static void find_segments(sb_seg *seg, const uint8_t *residues, sb_range32 range) {
    const uint8_t *levels = seg->levels.data;
    const int32_t window_length = (int32_t)seg->window_length;
    for (int32_t start = range.start; start + window_length <= range.end;) {
        int32_t last = range.end - window_length;
        const uint8_t *next = memchr(levels + start, LEVEL_TRIGGER, (size_t)(last + 1 - start));
        if (!next) return;
        int32_t trigger = (int32_t)(next - levels), low = trigger, high = trigger;
        while (low > start && levels[low - 1] != LEVEL_COMPLEX) low--;
        while (high < last && levels[high + 1] != LEVEL_COMPLEX) high++;
        sb_range32 trimmed = trim_segment(seg, residues, (sb_range32){low, high + window_length});

        /* Trimming removed the trigger window: search the part to the left of `trimmed`, and keep
         * only the last segment found there, as BLAST does. */
        if (trigger + window_length <= trimmed.start) {
            size_t previous_count = seg->ranges.count;
            find_segments(seg, residues, (sb_range32){low, trimmed.start});
            if (seg->ranges.count > previous_count) {
                seg->ranges.data[previous_count] = seg->ranges.data[seg->ranges.count - 1];
                seg->ranges.count = previous_count + 1;
            }
        }
        SB_PUSH(seg->ranges, trimmed);
        start = SB_MIN(high + 1, trimmed.end);
    }
}

const sb_ranges *sb_seg_find_ranges(sb_seg *seg, const uint8_t *residues, uint32_t length) {
    seg->ranges.count = 0;
    if (length < seg->window_length) return &seg->ranges;
    classify_windows(seg, residues, length);
    find_segments(seg, residues, (sb_range32){0, (int32_t)length});
    return &seg->ranges;
}

bool sb_seg_mask_residues(sb_seg *seg, uint8_t *residues, uint32_t length) {
    const sb_ranges *ranges = sb_seg_find_ranges(seg, residues, length);
    sb_ranges_fill(ranges, residues, SB_RESIDUE_X);
    return ranges->count > 0;
}
