#include "engine/base/memory.h"
#include "kernels/seed/seed_join.h"
#include "tests/support/block_fixture.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_SEEDS = 150;

static int compare_seed_hits(const void *a, const void *b) {
    return memcmp(a, b, sizeof(sb_seed_hit));
}

static size_t find_sorted_hits(sb_isa isa, const sb_sequence_blocks *blocks,
                               const uint32_t *positions, size_t position_count,
                               const sb_query_seed *seeds, size_t seed_count, sb_seed_hit *out) {
    const sb_join_kernels *kernels = sb_join_kernels_select(isa);
    sb_subject_tile tile;
    memset(&tile, 1, sizeof tile);
    tile.prefetch_positions = positions;
    tile.prefetch_count = position_count;
    kernels->load_tile(&tile, blocks->subjects, positions, position_count);
    size_t count = kernels->join_seeds(&tile, blocks, seeds, seed_count, out);
    qsort(out, count, sizeof *out, compare_seed_hits);
    return count;
}

START_TEST(test_join_matches_reference) {
    sb_seed_hit *expected = SB_NEW(sb_seed_hit, MAX_SEEDS * SB_SUBJECT_TILE_SIZE + 1);
    sb_seed_hit *actual = SB_NEW(sb_seed_hit, MAX_SEEDS * SB_SUBJECT_TILE_SIZE + 1);
    size_t hit_count = 0, pair_count = 0;
    for (uint32_t seed = 0; seed < 300; seed++) {
        sb_random random = {seed};
        int range = seed % 3 ? 5 : 40; /* 40 causes saturation */
        sb_block_fixture *fixture = sb_block_fixture_create(&random, 100, 3000, 90, -range, range);
        size_t position_count = seed % SB_SUBJECT_TILE_SIZE + 1,
               seed_count = sb_random_draw_below(&random, MAX_SEEDS);
        uint32_t positions[SB_SUBJECT_TILE_SIZE];
        sb_query_seed seeds[MAX_SEEDS];
        for (size_t i = 0; i < position_count; i++)
            positions[i] = sb_block_fixture_draw_position(&random, fixture);
        for (size_t i = 0; i < seed_count; i++)
            seeds[i] =
                (sb_query_seed){.has_short_flanks = sb_random_draw_below(&random, 4) < seed % 5,
                                .position = sb_random_draw_below(&random, 100),
                                .ungapped_cutoff = (int8_t)sb_random_draw_below(&random, 127)};

        size_t count = find_sorted_hits(SB_ISA_REFERENCE, &fixture->blocks, positions,
                                        position_count, seeds, seed_count, expected);
        ck_assert_uint_eq(find_sorted_hits((sb_isa)_i, &fixture->blocks, positions, position_count,
                                           seeds, seed_count, actual),
                          count);
        ck_assert_msg(!memcmp(expected, actual, count * sizeof *actual), "seed %u", seed);
        hit_count += count;
        pair_count += position_count * seed_count;
        sb_block_fixture_destroy(fixture);
    }
    ck_assert(hit_count > pair_count / 10 && hit_count < pair_count / 2);
    free(expected);
    free(actual);
}
END_TEST

void sb_add_tests(TCase *tests) { sb_add_variant_test(tests, test_join_matches_reference); }
