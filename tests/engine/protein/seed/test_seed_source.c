#include "engine/db/volume_builder.h"
#include "engine/protein/seed/neighborhood.h"
#include "engine/protein/seed/seed_source.h"
#include "engine/protein/seed/subject_block.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_LENGTH = 160;
constexpr int SUBJECT_COUNT = 200;
constexpr int SCAN_LENGTH = SB_WORD_CHUNK_SIZE + SB_WORD_CHUNK_STEP;

/* Both queries fit in one striped profile of 16 lanes. The short one has a lower ungapped
 * cutoff. */
static const uint32_t query_lengths[] = {25, MAX_LENGTH};

typedef struct {
    sb_sequence_blocks blocks;
    SB_ARRAY(uint64_t) pairs;
} seed_hit_set;

static void collect_seed_hits(void *state, const sb_query_seed *seed, const uint32_t *positions,
                              size_t count) {
    seed_hit_set *hits = state;
    sb_subject_tile tile;
    sb_seed_hit out[SB_SUBJECT_TILE_SIZE + 1];
    sb_join_kernels_reference.load_tile(&tile, hits->blocks.subjects, positions, count);
    count = sb_join_kernels_reference.join_seeds(&tile, &hits->blocks, seed, 1, out);
    for (size_t i = 0; i < count; i++)
        SB_PUSH(hits->pairs, (uint64_t)out[i].query_position << 32 | out[i].subject_position);
}

static int compare_uint64(const void *a, const void *b) {
    return SB_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void join_every_seed(seed_hit_set *hits, const sb_query_block *queries,
                            const sb_subject_block *subject_block) {
    for (uint32_t position = 0; position < queries->tile_count * SB_QUERY_TILE_SIZE; position++) {
        const sb_query_seed seed = sb_compute_query_seed(queries, position);
        for (uint32_t offset = 0; offset < subject_block->length && seed.score_margin >= 0;
             offset++)
            if (sb_is_seed(queries, seed, subject_block->residues + offset))
                collect_seed_hits(hits, &seed, &offset, 1);
    }
}

static void join_scanned_seeds(seed_hit_set *hits, const sb_query_block *queries,
                               const sb_subject_block *subject_block, bool use_prefilter) {
    sb_seed_source source = sb_seed_source_select(queries, 1 << 28, &(sb_page_buffer){},
                                                  &(sb_parallel_context){.thread_count = 1});
    ck_assert_int_ne(source.kind, SB_SEED_SOURCE_INDEX);
    if (!source.prefilter)
        source.prefilter = sb_ungapped_prefilter_create(queries, SIZE_MAX, SIZE_MAX, 1);
    ck_assert_ptr_nonnull(source.prefilter);
    source.kind = use_prefilter ? SB_SEED_SOURCE_PREFILTER : SB_SEED_SOURCE_LOOKUP_TABLE;
    source.queues.data->consume_seeds = collect_seed_hits;
    source.queues.data->consumer_state = hits;
    hits->pairs.count = 0;
    for (uint32_t offset = 0; offset < subject_block->length; offset += SCAN_LENGTH)
        sb_seed_source_scan_subjects(&source, 0, subject_block->residues, offset,
                                     SB_MIN(subject_block->length - offset, SCAN_LENGTH));
    sb_seed_queues_flush_all(source.queues.data);
    sb_seed_source_release(&source);
    if (hits->pairs.count)
        qsort(hits->pairs.data, hits->pairs.count, sizeof *hits->pairs.data, compare_uint64);
    size_t kept_count = 0;
    for (size_t i = 0; i < hits->pairs.count; i++)
        if (!kept_count || hits->pairs.data[i] != hits->pairs.data[kept_count - 1])
            hits->pairs.data[kept_count++] = hits->pairs.data[i];
    hits->pairs.count = kept_count;
}

/* Adds homologs of varying identity with random regions, so that scores saturate at both limits. */
static void add_subjects(sb_volume_builder *builder, sb_random *random,
                         const sb_sequence *queries) {
    for (uint32_t s = 0; s < SUBJECT_COUNT; s++) {
        const sb_sequence *query = &queries[s % countof(query_lengths)];
        uint8_t residues[MAX_LENGTH];
        const size_t length = sb_generate_protein_homolog(random, query->letters, query->length,
                                                          s % 60, residues, MAX_LENGTH);
        for (size_t offset = 30; offset + 20 < length;
             offset += 30 + sb_random_draw_below(random, 40)) {
            sb_generate_protein(random, residues + offset, 20);
            if (s % 2) residues[offset] = SB_RESIDUE_X;
        }
        const sb_sequence subject = {.title = "", .letters = residues, .length = (uint32_t)length};
        ck_assert(
            sb_volume_builder_add_sequence(builder, (sb_bytes){residues, 1}, &subject, UINT32_MAX));
    }
}

static void check_seed_hits(const sb_scoring_model *model, int clearance) {
    sb_seed_plan plan;
    sb_seed_plan_init(&plan, sb_test_get_parameters(), SB_SEEDING_SPACED);
    plan.shape.unmasked_start = -clearance, plan.shape.unmasked_end = 3 * clearance;
    sb_random random = {model->totals.letter_count};
    uint8_t residues[countof(query_lengths)][MAX_LENGTH];
    sb_sequence sequences[countof(query_lengths)];
    for (size_t q = 0; q < countof(query_lengths); q++) {
        sb_generate_protein(&random, residues[q], query_lengths[q]);
        sequences[q] =
            (sb_sequence){.title = "", .letters = residues[q], .length = query_lengths[q]};
    }
    sb_batch batch;
    sb_batch_init(&batch, model, sb_test_get_input_options(), sequences, countof(query_lengths), 1);
    sb_query_block queries;
    sb_query_block_init(&queries, &plan, &batch, nullptr, 0);
    sb_volume_builder builder;
    sb_volume_builder_init(&builder, true);
    add_subjects(&builder, &random, sequences);
    sb_volume volume = sb_volume_builder_get_index(&builder).volume;
    const sb_fragment fragment = {&volume, 1, 1};
    sb_subject_block subject_block = sb_subject_block_open(model, &fragment);
    sb_page_buffer buffer = {};
    sb_subject_block_load_next(&subject_block, &plan, SIZE_MAX, &(sb_subgroup){}, &buffer, 1);

    seed_hit_set expected = {.blocks = {subject_block.residues, queries.rows, queries.reduced_rows,
                                        nullptr}},
                 actual = expected;
    join_every_seed(&expected, &queries, &subject_block);
    ck_assert_uint_gt(expected.pairs.count, 1000);
    for (int use_prefilter = 0; use_prefilter < 2; use_prefilter++) {
        join_scanned_seeds(&actual, &queries, &subject_block, use_prefilter);
        ck_assert_uint_eq(actual.pairs.count, expected.pairs.count);
        ck_assert(!memcmp(actual.pairs.data, expected.pairs.data,
                          actual.pairs.count * sizeof *actual.pairs.data));
    }

    free(expected.pairs.data);
    free(actual.pairs.data);
    sb_subject_block_release(&subject_block);
    sb_page_buffer_release(&buffer);
    sb_volume_builder_release(&builder);
    sb_query_block_release(&queries);
    sb_batch_release(&batch);
}

START_TEST(test_scan_finds_every_seed_hit) {
    sb_search_options options = sb_test_get_default_options("blastp");
    check_seed_hits(sb_test_build_scoring_model(&options, 20000000, 60000, (sb_isa)_i), 0);
    check_seed_hits(sb_test_build_scoring_model(&options, 200000000, 600000, (sb_isa)_i), 3);
    options.scoring.matrix = "PAM30", options.scoring.gap_open = 9;
    check_seed_hits(sb_test_build_scoring_model(&options, 200000000, 600000, (sb_isa)_i), 0);
}
END_TEST

void sb_add_tests(TCase *tests) { sb_add_variant_test(tests, test_scan_finds_every_seed_hit); }
