/* Benchmarks the word kernels, the seed join, the ungapped scan and the gapped filters. All but
 * residue encoding run in cache. */
#include "bench/kernels/microbenchmark.h"
#include "engine/base/memory.h"
#include "kernels/seed/band_filter.h"
#include "kernels/seed/seed_join.h"
#include "kernels/seed/ungapped_scan.h"
#include "kernels/seed/window_match.h"
#include "tests/support/block_fixture.h"

#include <string.h>

constexpr int QUERY_LENGTH = 1000;
constexpr int BLOCK_LENGTH = 1 << 16;
constexpr int SEED_COUNT = 64;
constexpr int BAND_COUNT = 512;
constexpr int PERIOD = 6;

typedef struct {
    sb_subject_tile tile;
    const sb_sequence_blocks *blocks;
    sb_band_query query_tile;
    uint32_t positions[BAND_COUNT];
    sb_word_list words, word_hits;
    size_t word_count;
    uint32_t prefixes[1 << 16], entries[1 << 16];
    sb_word_matches matches;
    sb_word_scores word_rows[SB_FIXTURE_ROW_COUNT];
    sb_query_seed seeds[SEED_COUNT];
    sb_seed_hit seed_hits[SEED_COUNT * SB_SUBJECT_TILE_SIZE + 1];
    uint8_t scores[BAND_COUNT], codes[SB_UNCACHED_SIZE];
    alignas(64) int8_t striped_profile[SB_STRIPED_ALPHABET_SIZE * PERIOD * 64];
    sb_segment_ends ends[BLOCK_LENGTH * PERIOD + 1];
    uint8_t deficits[16][QUERY_LENGTH], score_margins[QUERY_LENGTH];
} workload;

static double run_encode_residues(sb_isa isa, void *state) {
    static const uint8_t table[32] = {1};
    workload *work = state;
    const size_t half = sizeof work->codes / 2;
    sb_word_kernels_select(isa)->encode_residues(work->codes, half, table, work->codes + half);
    return (double)half;
}

static double run_list_words(sb_isa isa, void *state) {
    workload *work = state;
    const sb_spaced_seed shape = {5, {0, 1, 3, 5, 6}, 0, 0};
    for (size_t first = 0; first < BLOCK_LENGTH; first += SB_WORD_CHUNK_SIZE)
        work->word_count = sb_word_kernels_select(isa)->list_words(
            work->blocks->subjects + first, SB_WORD_CHUNK_SIZE, &shape, UINT16_MAX, work->words);
    return BLOCK_LENGTH;
}

/* Looks up the words that run_list_words left in the workload. */
static double run_word_lookup(sb_isa isa, void *state) {
    workload *work = state;
    const sb_word_lookup_table table = {work->prefixes, 0, work->entries};
    sb_word_kernels_select(isa)->look_up_words(&table, work->words, work->word_count,
                                               &work->matches);
    sb_word_kernels_select(isa)->pop_entries(&table, &work->matches, work->word_hits);
    return (double)work->word_count;
}

static double run_margin_test(sb_isa isa, void *state) {
    constexpr int CALL_COUNT = 100;
    workload *work = state;
    sb_reduced_letter_masks masks;
    for (int i = 0; i < CALL_COUNT; i++)
        sb_word_kernels_select(isa)->find_letters_within_margin(
            work->seeds, SEED_COUNT, work->blocks->queries, work->word_rows, &masks);
    return CALL_COUNT * SEED_COUNT;
}

static double run_seed_join(sb_isa isa, void *state) {
    workload *work = state;
    const sb_join_kernels *kernels = sb_join_kernels_select(isa);
    kernels->load_tile(&work->tile, work->blocks->subjects, work->positions, SB_SUBJECT_TILE_SIZE);
    kernels->join_seeds(&work->tile, work->blocks, work->seeds, SEED_COUNT, work->seed_hits);
    return SEED_COUNT * SB_SUBJECT_TILE_SIZE;
}

static double run_find_segments(sb_isa isa, void *state) {
    workload *work = state;
    const sb_ungapped_scan_kernels *kernels = sb_ungapped_scan_kernels_select(isa);
    const sb_striped_profile profile = {work->striped_profile, kernels->lane_count, PERIOD, 35};
    kernels->find_segments(&profile, work->blocks->subjects, 0, BLOCK_LENGTH, work->ends);
    return (double)(BLOCK_LENGTH * PERIOD * kernels->lane_count);
}

static double run_find_seeds(sb_isa isa, void *state) {
    workload *work = state;
    const sb_spaced_seed shape = {5, {0, 1, 3, 5, 6}, 0, 0};
    const sb_word_profile words = {&shape, work->deficits[0], QUERY_LENGTH, work->score_margins};
    for (size_t i = 0; i < BAND_COUNT; i++)
        sb_ungapped_scan_kernels_select(isa)->find_seeds(
            &words, i, work->blocks->subjects + work->positions[i]);
    return BAND_COUNT * SB_WORDS_PER_MASK;
}

static double run_coarse_filter(sb_isa isa, void *state) {
    workload *work = state;
    sb_band_kernels_select(isa)->score_coarse(&work->query_tile, work->positions, BAND_COUNT,
                                              work->scores);
    return BAND_COUNT * SB_COARSE_DIAGONALS * (SB_QUERY_TILE_SIZE + 2 * SB_COARSE_FLANK);
}

static double run_narrow_filter(sb_isa isa, void *state) {
    workload *work = state;
    sb_band_kernels_select(isa)->score_narrow(&work->query_tile, work->positions, BAND_COUNT,
                                              work->scores);
    return BAND_COUNT * SB_NARROW_DIAGONALS * (SB_QUERY_TILE_SIZE + 2 * SB_NARROW_FLANK);
}

static double run_wide_filter(sb_isa isa, void *state) {
    workload *work = state;
    sb_band_kernels_select(isa)->score_wide(&work->query_tile, work->positions, BAND_COUNT,
                                            work->scores);
    return BAND_COUNT * SB_WIDE_DIAGONALS * (SB_TILE_GROUP_SIZE + 2 * SB_WIDE_FLANK);
}

static double run_diagonal_filter(sb_isa isa, void *state) {
    workload *work = state;
    sb_band_kernels_select(isa)->score_diagonal(&work->query_tile, work->positions, BAND_COUNT,
                                                work->scores);
    return BAND_COUNT * (SB_QUERY_TILE_SIZE + 2 * SB_DIAGONAL_FLANK);
}

static double run_window_match(sb_isa isa, void *state) {
    workload *work = state;
    uint64_t masks[BAND_COUNT];
    for (uint32_t i = 0; i < BAND_COUNT; i++)
        work->seed_hits[i] = (sb_seed_hit){i, work->positions[i]};
    sb_window_match_kernels_select(isa)->match_windows(work->codes, work->blocks->subjects,
                                                       work->seed_hits, BAND_COUNT, 20, masks);
    return BAND_COUNT * SB_MATCH_WINDOW_LENGTH;
}

int main(void) {
    sb_random random = {1};
    sb_block_fixture *fixture =
        sb_block_fixture_create(&random, QUERY_LENGTH, BLOCK_LENGTH, 700, -5, 3);
    workload *work = sb_pages_alloc(sizeof *work);
    memset(work->codes, 1, sizeof work->codes);
    work->blocks = &fixture->blocks;
    work->query_tile = (sb_band_query){work->blocks, 512, 512, QUERY_LENGTH - 512, 11, 1};
    for (size_t i = 0; i < BAND_COUNT; i++)
        work->positions[i] = sb_block_fixture_draw_position(&random, fixture);
    for (size_t i = 0; i < SEED_COUNT; i++)
        work->seeds[i] = (sb_query_seed){.position = sb_random_draw_below(&random, QUERY_LENGTH),
                                         .ungapped_cutoff = 30};

    sb_bench_run_kernel("residue encoding",
                        (sb_bench_cost){"letters", .operations = 2, .memory_bytes = 2},
                        run_encode_residues, work);
    /* Per word: a mask and a max for each of five letters, then three 16-bit and four 32-bit
     * steps. */
    sb_bench_run_kernel("word extraction",
                        (sb_bench_cost){"words", .operations = 5 * 2 + 3 * 2 + 4 * 4},
                        run_list_words, work);
    for (uint32_t i = 0; i < countof(work->prefixes); i++)
        work->prefixes[i] = i / 2 << SB_REDUCED_ALPHABET_SIZE | 0x111;
    /* Per word, in 32 bits: the bit of the last letter, its test, and two compress stores. */
    sb_bench_run_kernel("word lookup", (sb_bench_cost){"words", .operations = 6 * 4},
                        run_word_lookup, work);
    /* Per reduced letter: four transposition steps and a comparison. */
    sb_bench_run_kernel("score margin test", (sb_bench_cost){"seeds", .operations = 16 * 5},
                        run_margin_test, work);
    /* Per column: a shuffle, an add, and one max per SB_FLANK_STEP columns. */
    const double column_count = SB_FLANK_LEFT + SB_FLANK_RIGHT;
    sb_bench_run_kernel(
        "seed join",
        (sb_bench_cost){"seeds", .operations = column_count * (2 + 1.0 / SB_FLANK_STEP)},
        run_seed_join, work);
    sb_bench_run_kernel("ungapped scan", (sb_bench_cost){"cells", .operations = 2},
                        run_find_segments, work);
    /* Per word: fifteen blends between reduced letters, four adds and a comparison. */
    sb_bench_run_kernel("seeds near segments", (sb_bench_cost){"words", .operations = 20},
                        run_find_seeds, work);
    /* Per cell: a shuffle and an add, plus two maxima per SB_COARSE_ROW_STEP rows. */
    sb_bench_run_kernel("coarse gapped filter",
                        (sb_bench_cost){"cells", .operations = 2 + 2.0 / SB_COARSE_ROW_STEP},
                        run_coarse_filter, work);
    sb_bench_run_kernel("narrow band filter", sb_bench_get_affine_cell_cost(1, 1),
                        run_narrow_filter, work);
    sb_bench_run_kernel("wide band filter", sb_bench_get_affine_cell_cost(1, 1), run_wide_filter,
                        work);
    /* Per cell: four transposition steps, the lookup, an add and a maximum. */
    sb_bench_run_kernel("diagonal filter", (sb_bench_cost){"cells", .operations = 7},
                        run_diagonal_filter, work);
    /* Per column: two masks, two comparisons and their bit masks. */
    sb_bench_run_kernel("window match", (sb_bench_cost){"columns", .operations = 6},
                        run_window_match, work);
    sb_pages_free(work, sizeof *work);
    sb_block_fixture_destroy(fixture);
    return 0;
}
