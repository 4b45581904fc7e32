#include "kernels/seed/window_match.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr uint32_t LENGTH = 500;
constexpr size_t MAX_WINDOWS = 100;

/* Few letters, so that windows fall on both sides of min_matches. */
static uint8_t draw_residue(sb_random *random, uint8_t other_residue) {
    const uint8_t residues[] = {0x00, 0x10, 0x01, 0x0E, other_residue};
    return residues[sb_random_draw_below(random, sizeof residues)];
}

START_TEST(test_windows_match_reference) {
    size_t accepted_count = 0, rejected_count = 0;
    for (uint32_t seed = 0; seed < MAX_WINDOWS; seed++) {
        sb_random random = {seed};
        uint8_t queries[LENGTH + SB_MATCH_WINDOW_LENGTH], subjects[sizeof queries];
        for (size_t i = 0; i < sizeof queries; i++) {
            queries[i] = draw_residue(&random, SB_UNMATCHED_RESIDUE);
            subjects[i] = draw_residue(&random, seed % 2 ? SB_SENTINEL : SB_REDUCED_OTHER);
        }
        sb_seed_hit windows[MAX_WINDOWS];
        for (size_t i = 0; i < MAX_WINDOWS; i++) {
            windows[i].query_position = sb_random_draw_below(&random, LENGTH);
            windows[i].subject_position = sb_random_draw_below(&random, LENGTH);
        }
        const int min_matches = 10 + (int)sb_random_draw_below(&random, 12);
        uint64_t expected[MAX_WINDOWS] = {}, actual[MAX_WINDOWS] = {};
        sb_window_match_kernels_reference.match_windows(queries, subjects, windows, seed,
                                                        min_matches, expected);
        sb_window_match_kernels_select((sb_isa)_i)
            ->match_windows(queries, subjects, windows, seed, min_matches, actual);
        ck_assert_msg(!memcmp(expected, actual, sizeof actual), "seed %u", seed);
        for (size_t i = 0; i < seed; i++) ++*(expected[i] ? &accepted_count : &rejected_count);
    }
    ck_assert(accepted_count > 1000 && rejected_count > 1000);
}
END_TEST

void sb_add_tests(TCase *tests) { sb_add_variant_test(tests, test_windows_match_reference); }
