#include "engine/exact/hirschberg.h"
#include "engine/exact/local_aligner.h"
#include "engine/exact/scoring.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_LENGTH = 900;
constexpr int SEGMENT_LENGTH = 100;

typedef struct {
    sb_search_options options;
    sb_exact_scoring scoring;
    uint8_t query[MAX_LENGTH], padded_subject[MAX_LENGTH + 2 * SB_XDROP_PADDING], *subject;
    sb_local_alignment_request request;
    sb_local_aligner aligner;
    sb_hsps hsps;
    sb_edit_scripts edit_scripts;
} pair_fixture;

static pair_fixture *create_fixture(sb_random *random, int32_t query_length,
                                    int32_t subject_length) {
    pair_fixture *fixture = SB_NEW(pair_fixture, 1);
    fixture->options = sb_test_get_default_options("blastp");
    sb_test_build_scoring_model(&fixture->options, 1000, 1, sb_isa_get_fastest());
    sb_exact_scoring_init(&fixture->scoring, sb_test_get_parameters());
    fixture->subject = fixture->padded_subject + SB_XDROP_PADDING;
    sb_generate_protein(random, fixture->query, (size_t)query_length);
    sb_generate_protein(random, fixture->subject, (size_t)subject_length);
    fixture->request = (sb_local_alignment_request){{&fixture->scoring.xdrop_scoring,
                                                     {fixture->query, .end = query_length},
                                                     {fixture->subject, .end = subject_length}},
                                                    {0, query_length, 0, subject_length},
                                                    .min_score = 60};
    sb_local_aligner_init(&fixture->aligner, sb_isa_get_fastest());
    return fixture;
}

static void destroy_fixture(pair_fixture *fixture) {
    sb_local_aligner_release(&fixture->aligner);
    free(fixture->hsps.data);
    free(fixture->edit_scripts.data);
    free(fixture);
}

/* Returns the score of the edit script of `hsp`, and asserts that it ends at the HSP's end. */
static int32_t score_edit_script(const pair_fixture *fixture, const sb_hsp *hsp) {
    const sb_xdrop_scoring *scoring = &fixture->scoring.xdrop_scoring;
    const sb_edit_op *edit_script = fixture->edit_scripts.data + hsp->script_offset;
    int32_t score = 0, row = hsp->query_start, column = hsp->subject_start;
    for (uint32_t i = 1; i <= edit_script[0]; i++) {
        const sb_edit_type kind = sb_edit_get_type(edit_script[i]);
        if (kind != SB_EDIT_MATCH) score -= scoring->gap_open;
        for (uint32_t step = 0; step < sb_edit_get_length(edit_script[i]); step++) {
            score += kind == SB_EDIT_MATCH
                         ? scoring->scores16[fixture->query[row]][fixture->subject[column]]
                         : -scoring->gap_extend;
            row += kind != SB_EDIT_DELETION;
            column += kind != SB_EDIT_INSERTION;
        }
    }
    ck_assert(row == hsp->query_end && column == hsp->subject_end);
    return score;
}

START_TEST(test_hirschberg_finds_optimal_global_alignment) {
    for (uint32_t seed = 0; seed < 300; seed++) {
        sb_random random = {seed};
        const int32_t query_length = 1 + (int32_t)sb_random_draw_below(&random, 90);
        const int32_t subject_length = 1 + (int32_t)sb_random_draw_below(&random, 90);
        pair_fixture *fixture = create_fixture(&random, query_length, subject_length);
        fixture->scoring.xdrop_scoring.gap_open = (int32_t)(seed % 13);
        sb_dp_workspace *workspace = &fixture->aligner.workspace;
        workspace->sequences = fixture->request.sequences;
        sb_hsp hsp = {.query_end = query_length, .subject_end = subject_length};
        sb_hirschberg_trace_alignment(workspace, &hsp, &fixture->edit_scripts);
        workspace->kernel = &sb_gotoh_kernels_reference;
        const sb_dp_last_row last_row = sb_dp_compute_last_row(
            workspace, fixture->request.rectangle, 1, fixture->scoring.xdrop_scoring.gap_open);
        ck_assert_msg(score_edit_script(fixture, &hsp) == last_row.h_row[subject_length], "seed %u",
                      seed);
        destroy_fixture(fixture);
    }
}
END_TEST

/* The gap costs 211, far above the X-drop value. */
START_TEST(test_bridges_long_gap) {
    sb_random random = {(uint64_t)_i};
    const bool gap_in_subject = _i % 2;
    pair_fixture *fixture = create_fixture(&random, (gap_in_subject ? 4 : 2) * SEGMENT_LENGTH,
                                           (gap_in_subject ? 2 : 4) * SEGMENT_LENGTH);
    uint8_t *longer = gap_in_subject ? fixture->query : fixture->subject,
            *shorter = gap_in_subject ? fixture->subject : fixture->query;
    memcpy(shorter, longer, SEGMENT_LENGTH);
    memcpy(shorter + SEGMENT_LENGTH, longer + 3 * SEGMENT_LENGTH, SEGMENT_LENGTH);
    int32_t expected_score = -11 - 2 * SEGMENT_LENGTH;
    for (int i = 0; i < 2 * SEGMENT_LENGTH; i++)
        expected_score += fixture->scoring.matrix16[shorter[i]][shorter[i]];

    sb_local_aligner_find_hsps(&fixture->aligner, &fixture->request, &fixture->hsps,
                               &fixture->edit_scripts);
    ck_assert_uint_eq(fixture->hsps.count, 1);
    ck_assert_int_eq(fixture->hsps.data->score, expected_score);
    ck_assert_int_eq(score_edit_script(fixture, fixture->hsps.data), expected_score);
    sb_local_aligner_trace_hsp(&fixture->aligner, fixture->request.sequences, fixture->hsps.data,
                               &fixture->edit_scripts);
    ck_assert_int_eq(score_edit_script(fixture, fixture->hsps.data), expected_score);
    destroy_fixture(fixture);
}
END_TEST

START_TEST(test_finds_every_repeat_copy) {
    sb_random random = {(uint64_t)_i};
    pair_fixture *fixture = create_fixture(&random, SEGMENT_LENGTH, MAX_LENGTH);
    for (int32_t offset = 0; offset < MAX_LENGTH; offset += 2 * SEGMENT_LENGTH)
        sb_generate_protein_homolog(&random, fixture->query, SEGMENT_LENGTH, 25,
                                    fixture->subject + offset, SEGMENT_LENGTH);
    sb_local_aligner_find_hsps(&fixture->aligner, &fixture->request, &fixture->hsps,
                               &fixture->edit_scripts);
    unsigned copy_mask = 0;
    for (const sb_hsp *hsp = fixture->hsps.data; hsp < fixture->hsps.data + fixture->hsps.count;
         hsp++) {
        ck_assert_int_le(hsp->score, fixture->hsps.data->score);
        ck_assert_int_eq(score_edit_script(fixture, hsp), hsp->score);
        copy_mask |= 1u << (hsp->subject_start + hsp->subject_end) / 2 / (2 * SEGMENT_LENGTH);
    }
    ck_assert_uint_eq(copy_mask, 31);
    destroy_fixture(fixture);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_hirschberg_finds_optimal_global_alignment);
    tcase_add_loop_test(tests, test_bridges_long_gap, 0, 6);
    tcase_add_loop_test(tests, test_finds_every_repeat_copy, 0, 20);
}
