#include "engine/base/memory.h"
#include "kernels/seed/ungapped_scan.h"
#include "tests/support/block_fixture.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_QUERY_LENGTH = 64 * SB_STRIPED_MAX_PERIOD;
constexpr int SCAN_LENGTH = 4 * SB_UNGAPPED_SCAN_STEP;
constexpr int SCAN_START = 100;

/* Flags per cell: whether the scan reported a segment end there, and whether it set
 * is_high_scoring. */
constexpr int REPORTED = 1;
constexpr int HIGH_SCORING = 2;
typedef uint8_t cell_flags[SCAN_LENGTH][MAX_QUERY_LENGTH];

static int get_score(const sb_striped_profile *profile, size_t position, uint8_t residue) {
    const size_t row = residue % SB_STRIPED_ALPHABET_SIZE *
                       sb_striped_profile_get_row_size(profile->lane_count, profile->period);
    return profile->scores[row + position % profile->period * profile->lane_count +
                           position / profile->period];
}

/* Returns the best score of a segment of up to max_length residues that ends at the given cell. */
static int compute_segment_score(const sb_striped_profile *profile, size_t position,
                                 const uint8_t *subject, size_t max_length) {
    int score = 0;
    for (size_t offset = SB_MIN(max_length, position + 1); offset-- > 0;) {
        score += get_score(profile, position - offset, *(subject - offset));
        score = SB_MIN(SB_MAX(score, 0), UINT8_MAX);
    }
    return score;
}

static void run_scan(const sb_ungapped_scan_kernels *kernels, const sb_striped_profile *profile,
                     const uint8_t *subject_block, cell_flags flags) {
    sb_segment_ends *ends = SB_NEW(sb_segment_ends, SCAN_LENGTH * profile->period + 1);
    const size_t count =
        kernels->find_segments(profile, subject_block, SCAN_START, SCAN_LENGTH, ends);
    memset(flags, 0, sizeof(cell_flags));
    for (const sb_segment_ends *end = ends; end < ends + count; end++) {
        ck_assert(end->subject_position - SCAN_START < SCAN_LENGTH);
        for (uint64_t lane_mask = end->lane_mask; lane_mask; lane_mask &= lane_mask - 1) {
            const size_t position =
                (size_t)__builtin_ctzll(lane_mask) * profile->period + end->column;
            uint8_t *cell = &flags[end->subject_position - SCAN_START][position];
            if (*cell) ck_abort_msg("a cell was reported twice");
            *cell = end->is_high_scoring ? REPORTED | HIGH_SCORING : REPORTED;
        }
    }
    free(ends);
}

/* Checks the scan against a brute-force computation, and returns the number of cells that it was
 * required to report. */
static size_t check_scan(const sb_ungapped_scan_kernels *kernels, const sb_striped_profile *profile,
                         const uint8_t *subject_block) {
    static cell_flags flags;
    run_scan(kernels, profile, subject_block, flags);
    size_t required_count = 0;
    for (size_t subject_offset = 0; subject_offset < SCAN_LENGTH; subject_offset++) {
        for (size_t position = 0; position < profile->period * profile->lane_count; position++) {
            const uint8_t *subject = subject_block + SCAN_START + subject_offset,
                          actual = flags[subject_offset][position];
            const int best =
                compute_segment_score(profile, position, subject, SB_MAX_SEGMENT_LENGTH);
            required_count += best > profile->cutoff;
            const bool missed = (best > profile->cutoff && !(actual & REPORTED)) ||
                                (best > INT8_MAX && !(actual & HIGH_SCORING));
            if (missed || (actual && best <= profile->cutoff &&
                           compute_segment_score(profile, position, subject,
                                                 SCAN_START + subject_offset) <= profile->cutoff))
                ck_abort_msg("period %zu, query position %zu, subject offset %zu", profile->period,
                             position, subject_offset);
        }
    }
    return required_count;
}

static void check_every_period(const sb_ungapped_scan_kernels *kernels) {
    static alignas(64) int8_t scores[SB_STRIPED_ALPHABET_SIZE * (MAX_QUERY_LENGTH + 64)];
    for (size_t period = 1; period <= SB_STRIPED_MAX_PERIOD; period++) {
        sb_random random = {period};
        const uint32_t range = period % 3 ? 9 : 120; /* 120 causes saturation */
        for (size_t i = 0; i < sizeof scores; i++)
            scores[i] = (int8_t)((int)sb_random_draw_below(&random, range) - (int)(range * 3 / 5));
        sb_block_fixture *fixture =
            sb_block_fixture_create(&random, 1, SCAN_START + SCAN_LENGTH, 90, 0, 0);
        const sb_striped_profile profile = {scores, kernels->lane_count, period, (int8_t)range};
        ck_assert_uint_gt(check_scan(kernels, &profile, fixture->blocks.subjects), 0);
        sb_block_fixture_destroy(fixture);
    }
}

START_TEST(test_reference_reports_segments_above_cutoff) {
    check_every_period(&sb_ungapped_scan_kernels_reference);
}
END_TEST

START_TEST(test_variant_reports_segments_above_cutoff) {
    check_every_period(sb_ungapped_scan_kernels_select((sb_isa)_i));
}
END_TEST

START_TEST(test_find_seeds_matches_reference) {
    constexpr int STRIDE = 300;
    const sb_spaced_seed shapes[] = {
        {3, {0, 1, 3}, 0, 0}, {4, {0, 1, 3, 5}, 0, 0}, {5, {0, 1, 3, 5, 6}, 0, 0}};
    sb_random random = {1};
    uint8_t deficits[16 * STRIDE], score_margins[STRIDE];
    for (size_t i = 0; i < sizeof deficits; i++)
        deficits[i] = (uint8_t)sb_random_draw_below(&random, 100);
    for (size_t i = 0; i < sizeof score_margins; i++)
        score_margins[i] = (uint8_t)sb_random_draw_below(&random, 256);
    sb_block_fixture *fixture = sb_block_fixture_create(&random, 1, 1000, 90, 0, 0);
    for (size_t query_position = 0; query_position + 64 <= STRIDE; query_position++) {
        const sb_word_profile words = {&shapes[query_position % countof(shapes)], deficits, STRIDE,
                                       score_margins};
        const uint8_t *subject =
            fixture->blocks.subjects + sb_block_fixture_draw_position(&random, fixture);
        ck_assert_uint_eq(
            sb_ungapped_scan_kernels_select((sb_isa)_i)
                ->find_seeds(&words, query_position, subject),
            sb_ungapped_scan_kernels_reference.find_seeds(&words, query_position, subject));
    }
    sb_block_fixture_destroy(fixture);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_reference_reports_segments_above_cutoff);
    sb_add_variant_test(tests, test_variant_reports_segments_above_cutoff);
    sb_add_variant_test(tests, test_find_seeds_matches_reference);
}
