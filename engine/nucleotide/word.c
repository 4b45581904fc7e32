#include "engine/nucleotide/word.h"

#include "engine/base/memory.h"
#include "engine/stats/karlin.h"

constexpr int FLANK_LENGTH = 4;
constexpr int MAX_KMER_LENGTH = 20;
constexpr int MAX_PERIOD = SB_BASES_PER_UINT64;
constexpr int MAX_UNHASHED_KMER_LENGTH = 12; /* a k-mer up to this length is its own hash */

static uint64_t parse_template(const char *pattern) {
    uint64_t bits = 0;
    for (int i = 0; pattern[i]; i++) bits |= (uint64_t)(pattern[i] == '1') << (62 - 2 * i);
    return bits;
}

sb_nucleotide_word sb_make_nucleotide_word(const sb_seeding_options *options) {
    /* NCBI's discontiguous megablast templates, indexed by length (16, 18, 21), weight (11, 12) and
     * type (coding, optimal). */
    static const char *const patterns[3][2][2] = {
        {{"1101101101101101", "1110010110110111"}, {"1111101101101101", "1110110110110111"}},
        {{"101101100101101101", "111010010110010111"},
         {"101101101101101101", "111010110010110111"}},
        {{"100101100101100101101", "111010010100010010111"},
         {"100101101101100101101", "111010010110010010111"}}};
    if (!options->template_length) return (sb_nucleotide_word){.span = options->word_size};
    const char *const *pattern_pair =
        patterns[(options->template_length - 16) / 2][options->word_size - 11];
    return (sb_nucleotide_word){
        options->template_length,
        {parse_template(pattern_pair[options->template_type == SB_TEMPLATE_OPTIMAL]),
         parse_template(pattern_pair[options->template_type != SB_TEMPLATE_CODING])}};
}

#define HASH_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

/* The fingerprint's second byte is the template's last four bases. It only distinguishes the k-mers
 * within a bucket. */
static sb_kmer_plan plan_discontiguous_kmers(uint64_t template, int32_t span) {
    sb_kmer_shape shape = {.stride = 1,
                           .kmer_mask = 3 * template,
                           .multiplier = HASH_MULTIPLIER,
                           .fingerprint_shift = 64 - 2 * span};
    for (int i = 0; i < SB_FINGERPRINT_MASK_COUNT; i++)
        shape.fingerprint_masks[i] = sb_kmer_get_fingerprint(&shape, shape.kmer_mask);
    return (sb_kmer_plan){shape, span, 1, 1};
}

/* Returns the approximate CPU cycles to build the table and scan the subjects. Each subject sample
 * costs a presence-bitmap test, possibly a bucket access, and a comparison with the bucket's
 * entries; all cost more once the table exceeds the caches. */
static double estimate_cost(const sb_kmer_plan *plan, int64_t query_base_count,
                            int64_t subject_base_count) {
    const double entry_count = (double)query_base_count / plan->query_stride,
                 load_factor = entry_count / (double)(INT64_C(1) << 2 * plan->span);
    const double test_cost = sb_samples_byte_pairs(plan) ? 1 : 3;
    const double sample_cost = (test_cost + 12 * SB_MIN(load_factor + 0.05, 1) + load_factor / 4) *
                               (1 + SB_MIN(entry_count / 4e6, 2));
    return 100 * entry_count + sample_cost * (double)subject_base_count / plan->shape.stride;
}

static sb_kmer_plan select_strides(int32_t word_span, int64_t query_base_count,
                                   int64_t subject_base_count) {
    sb_kmer_plan best_plan = {
        .shape.stride = 1, .span = FLANK_LENGTH, .query_stride = 1, .period = 1};
    for (int32_t kmer_length = FLANK_LENGTH; kmer_length <= SB_MIN(word_span, MAX_KMER_LENGTH);
         kmer_length++)
        for (int32_t max_period = SB_MIN(word_span - kmer_length + 1, MAX_PERIOD), stride = 1;
             stride <= max_period; stride++) {
            const sb_kmer_plan plan = {.shape.stride = stride,
                                       .span = kmer_length,
                                       .query_stride = max_period / stride,
                                       .period = max_period / stride * stride};
            if (sb_compute_gcd(stride, plan.query_stride) == 1 &&
                estimate_cost(&plan, query_base_count, subject_base_count) <
                    estimate_cost(&best_plan, query_base_count, subject_base_count))
                best_plan = plan;
        }
    return best_plan;
}

/* A word has `flank_base_count` bases outside its first sampled k-mer: fewer than `period` on the
 * left, and the rest on the right. Each fingerprint mask selects the flanking bases that must match
 * for one range of those splits. */
static void set_fingerprint_masks(sb_kmer_shape *shape, uint32_t period,
                                  uint32_t flank_base_count) {
    for (uint32_t i = 0; i < SB_FINGERPRINT_MASK_COUNT; i++) {
        uint32_t min_left = i * period / SB_FINGERPRINT_MASK_COUNT,
                 next_min_left = (i + 1) * period / SB_FINGERPRINT_MASK_COUNT;
        uint32_t max_left = next_min_left > min_left ? next_min_left - 1 : min_left;
        uint32_t left_length = SB_MIN(min_left, FLANK_LENGTH),
                 right_length = SB_MIN(flank_base_count - max_left, FLANK_LENGTH);
        shape->fingerprint_masks[i] =
            (uint16_t)(((1U << 2 * left_length) - 1) << 8 | (0xFF00U >> 2 * right_length & 0xFF));
    }
}

sb_kmer_plan sb_select_kmer_plan(const sb_nucleotide_word *word, size_t table_index,
                                 int64_t query_base_count, int64_t subject_base_count) {
    if (word->templates[0])
        return plan_discontiguous_kmers(word->templates[table_index], word->span);
    sb_kmer_plan plan = select_strides(word->span, query_base_count, subject_base_count);
    plan.shape.left_flank = FLANK_LENGTH;
    plan.shape.kmer_mask = ~(UINT64_MAX >> 2 * plan.span) >> 2 * FLANK_LENGTH;
    plan.shape.multiplier =
        plan.span > MAX_UNHASHED_KMER_LENGTH ? HASH_MULTIPLIER : 1 << 2 * FLANK_LENGTH;
    plan.shape.fingerprint_shift = 64 - 2 * (plan.span + 2 * FLANK_LENGTH);
    set_fingerprint_masks(&plan.shape, (uint32_t)plan.period, (uint32_t)(word->span - plan.span));
    return plan;
}
