#include "engine/align/extender.h"
#include "engine/seq/alphabet.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_LENGTH = 400;
constexpr int WORKSPACE_SIZE = 1 << 22;
constexpr int EXTENSION_COUNT = 3;

typedef struct {
    int16_t scores16[MAX_LENGTH][SB_XDROP_ALPHABET_SIZE];
    int8_t scores8[MAX_LENGTH][SB_XDROP_ALPHABET_SIZE];
    sb_xdrop_scoring scoring;
    uint8_t query[MAX_LENGTH], *padded_subject;
    int32_t query_length, subject_length;
    bool is_pssm;
} test_case;

/* Scales 1, 32 and 1000 require lanes of 8, 16 and 32 bits. */
static void generate_scoring(sb_random *random, test_case *input) {
    const int scale = (const int[]){1, 1, 32, 1000}[sb_random_draw_below(random, 4)];
    for (int row = 0; row < MAX_LENGTH; row++)
        for (int code = 0; code < SB_XDROP_ALPHABET_SIZE; code++) {
            const int query_code = input->is_pssm ? input->query[row] : row;
            const int score = (int)sb_random_draw_below(random, 6) + (query_code == code ? 4 : -4);
            input->scores8[row][code] = (int8_t)(code ? score : INT8_MIN);
            input->scores16[row][code] = (int16_t)(code         ? score * scale
                                                   : scale == 1 ? INT8_MIN
                                                                : INT16_MIN);
        }
    input->scoring =
        (sb_xdrop_scoring){.scores16 = input->scores16,
                           .scores8 = scale == 1 ? input->scores8 : nullptr,
                           .max_score = 9 * scale,
                           .gap_open = (int)sb_random_draw_below(random, 13) * scale,
                           .gap_extend = (1 + (int)sb_random_draw_below(random, 3)) * scale,
                           .xdrop = (15 + (int)sb_random_draw_below(random, 130)) * scale};
}

static void generate_test_case(sb_random *random, test_case *input) {
    uint8_t subject[2 * MAX_LENGTH];
    input->query_length = 1 + (int32_t)sb_random_draw_below(random, MAX_LENGTH);
    sb_generate_protein(random, input->query, MAX_LENGTH);
    size_t length =
        sb_generate_protein_homolog(random, input->query, (size_t)input->query_length,
                                    sb_random_draw_below(random, 90), subject, sizeof subject);
    if (!sb_random_draw_below(random, 4)) { /* two-letter alphabet: wide bands, many ties */
        for (size_t i = 0; i < MAX_LENGTH; i++) input->query[i] = 1 + input->query[i] % 2;
        for (size_t i = 0; i < length; i++) subject[i] = 1 + subject[i] % 2;
    }
    input->subject_length = (int32_t)length;
    input->padded_subject = SB_NEW(uint8_t, length + 2 * SB_XDROP_BATCH_PADDING);
    memcpy(input->padded_subject + SB_XDROP_BATCH_PADDING, subject, length);
    input->is_pssm = !sb_random_draw_below(random, 4);
    generate_scoring(random, input);
}

static sb_xdrop_extension generate_extension(sb_random *random, const test_case *input) {
    const int32_t row = (int32_t)sb_random_draw_below(random, (uint32_t)input->query_length + 1);
    const int32_t column = SB_MIN(row, input->subject_length),
                  backward = (int32_t)sb_random_draw_below(random, 2);
    return (sb_xdrop_extension){
        .query = input->is_pssm ? nullptr : input->query,
        .subject = input->padded_subject + SB_XDROP_BATCH_PADDING + column - backward,
        .query_offset = row - backward,
        .step = backward ? -1 : 1,
        .query_length = backward ? row : input->query_length - row,
        .subject_length = backward ? column : input->subject_length - column,
        .workspace_size = WORKSPACE_SIZE};
}

static int32_t score_edit_script(const sb_xdrop_scoring *scoring,
                                 const sb_xdrop_extension *extension, const uint32_t *edit_ops,
                                 size_t count) {
    int32_t score = 0, row = 0, column = 0;
    while (count--) {
        const int32_t op_type = (int32_t)(edit_ops[count] & 3),
                      length = (int32_t)(edit_ops[count] >> 2);
        if (op_type != SB_XDROP_OP_MATCH) score -= scoring->gap_open + length * scoring->gap_extend;
        for (int32_t i = 0; i < length; i++) {
            row += op_type != SB_XDROP_OP_DELETION;
            column += op_type != SB_XDROP_OP_INSERTION;
            if (op_type == SB_XDROP_OP_MATCH)
                score += scoring->scores16[sb_xdrop_get_score_row_index(extension, row)]
                                          [extension->subject[extension->step * (column - 1)]];
        }
    }
    ck_assert(row == extension->query_extent && column == extension->subject_extent);
    return score;
}

static void assert_matches_reference(const sb_xdrop_scoring *scoring,
                                     const sb_xdrop_extension *actual, const uint32_t *edit_ops,
                                     size_t count, void *workspace, uint64_t seed) {
    sb_xdrop_extension expected = *actual;
    expected.workspace = workspace;
    ck_assert(sb_xdrop_kernels_reference.extend(scoring, &expected, 1));
    ck_assert_msg(actual->score == expected.score &&
                      actual->query_extent == expected.query_extent &&
                      actual->subject_extent == expected.subject_extent,
                  "seed %d: score %d, expected %d", (int)seed, actual->score, expected.score);
    if (!edit_ops) return;
    uint32_t expected_ops[3 * MAX_LENGTH];
    ck_assert_msg(count ==
                          sb_xdrop_kernels_reference.trace_back(scoring, &expected, expected_ops) &&
                      !memcmp(edit_ops, expected_ops, count * sizeof *edit_ops),
                  "seed %d: the edit script differs from the reference", (int)seed);
    ck_assert_int_eq(score_edit_script(scoring, actual, edit_ops, count), actual->score);
}

START_TEST(test_end_points_and_edit_scripts_match_reference) {
    const sb_xdrop_kernels *kernels = sb_xdrop_kernels_select((sb_isa)_i);
    uint8_t *workspaces = sb_pages_alloc((size_t)(EXTENSION_COUNT + 1) * WORKSPACE_SIZE);
    test_case *input = SB_NEW(test_case, 1);
    for (uint64_t seed = 0; seed < 500; seed++) {
        sb_random random = {seed};
        generate_test_case(&random, input);
        sb_xdrop_extension extensions[EXTENSION_COUNT];
        for (size_t i = 0; i < EXTENSION_COUNT; i++) {
            extensions[i] = generate_extension(&random, input);
            extensions[i].workspace = workspaces + (i + 1) * WORKSPACE_SIZE;
        }
        ck_assert(kernels->extend(&input->scoring, extensions, EXTENSION_COUNT));
        for (size_t i = 0; i < EXTENSION_COUNT; i++) {
            uint32_t edit_ops[3 * MAX_LENGTH];
            assert_matches_reference(&input->scoring, &extensions[i], edit_ops,
                                     kernels->trace_back(&input->scoring, &extensions[i], edit_ops),
                                     workspaces, seed);
        }
        free(input->padded_subject);
    }
    free(input);
    sb_pages_free(workspaces, (size_t)(EXTENSION_COUNT + 1) * WORKSPACE_SIZE);
}
END_TEST

START_TEST(test_small_workspace_fails_or_is_correct) {
    const sb_xdrop_kernels *kernels = sb_xdrop_kernels_select((sb_isa)_i);
    void *large_workspace = sb_pages_alloc(WORKSPACE_SIZE);
    test_case *input = SB_NEW(test_case, 1);
    int failure_count = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        sb_random random = {seed};
        generate_test_case(&random, input);
        sb_xdrop_extension extension = generate_extension(&random, input);
        extension.workspace_size = 4096 + 64 * (size_t)sb_random_draw_below(&random, 500);
        extension.workspace = aligned_alloc(64, extension.workspace_size);
        if (kernels->extend(&input->scoring, &extension, 1)) {
            uint32_t edit_ops[3 * MAX_LENGTH];
            const size_t count = kernels->trace_back(&input->scoring, &extension, edit_ops);
            ck_assert_int_eq(score_edit_script(&input->scoring, &extension, edit_ops, count),
                             extension.score);
            sb_xdrop_extension repeated = extension;
            repeated.workspace = large_workspace, repeated.workspace_size = WORKSPACE_SIZE;
            ck_assert(kernels->extend(&input->scoring, &repeated, 1) &&
                      repeated.score == extension.score);
        } else {
            failure_count++;
        }
        free(extension.workspace);
        free(input->padded_subject);
    }
    ck_assert(failure_count > 0 && failure_count < 200);
    free(input);
    sb_pages_free(large_workspace, WORKSPACE_SIZE);
}
END_TEST

/* Runs random extensions of input through the batch kernel, and returns the number that completed
 * without band overflow. */
static int check_batch(const sb_xdrop_batch_kernels *kernels, sb_random *random,
                       const test_case *input, uint8_t *workspaces, uint64_t seed) {
    const bool needs_traceback = seed % 3;
    const size_t slot_count = kernels->init_batch(workspaces + WORKSPACE_SIZE, &input->scoring,
                                                  seed % 5 == 0, needs_traceback);
    sb_xdrop_extension extensions[SB_XDROP_BATCH_MAX_SLOTS];
    int completed_count = 0, pending_count = slot_count ? 9 : 0;
    for (unsigned active_mask = 0; pending_count || active_mask;) {
        for (size_t i = 0; i < slot_count && pending_count; i++) {
            if (active_mask >> i & 1) continue;
            extensions[i] = generate_extension(random, input);
            kernels->assign_slot(workspaces + WORKSPACE_SIZE, i, &input->scoring, &extensions[i]);
            active_mask |= 1U << i, pending_count--;
        }
        const unsigned ended_mask = kernels->run_batch(workspaces + WORKSPACE_SIZE);
        ck_assert(ended_mask && !(ended_mask & ~active_mask));
        active_mask &= ~ended_mask;
        for (size_t i = 0; i < slot_count; i++) {
            if (!(ended_mask >> i & 1) || extensions[i].score == SB_XDROP_BAND_OVERFLOW) continue;
            uint32_t edit_ops[3 * MAX_LENGTH];
            const size_t count =
                needs_traceback ? kernels->trace_back(workspaces + WORKSPACE_SIZE, i, edit_ops) : 0;
            assert_matches_reference(&input->scoring, &extensions[i],
                                     needs_traceback ? edit_ops : nullptr, count, workspaces, seed);
            completed_count++;
        }
    }
    return completed_count;
}

START_TEST(test_batch_matches_reference_or_overflows) {
    uint8_t *workspaces = sb_pages_alloc(WORKSPACE_SIZE + SB_XDROP_BATCH_WORKSPACE_SIZE);
    test_case *input = SB_NEW(test_case, 1);
    int completed_count = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        sb_random random = {seed};
        generate_test_case(&random, input);
        completed_count += check_batch(sb_xdrop_batch_kernels_select((sb_isa)_i), &random, input,
                                       workspaces, seed);
        free(input->padded_subject);
    }
    ck_assert_int_gt(completed_count, 1000);
    free(input);
    sb_pages_free(workspaces, WORKSPACE_SIZE + SB_XDROP_BATCH_WORKSPACE_SIZE);
}
END_TEST

constexpr int SEED_COUNT = 40;

typedef struct {
    sb_extension prototype;
    sb_hsp hsps[SEED_COUNT];
    size_t next_index;
} seed_queue;

static bool get_next_extension(void *state, size_t source, sb_extension *next) {
    seed_queue *queue = state;
    (void)source;
    if (queue->next_index == SEED_COUNT) return false;
    *next = queue->prototype;
    next->hsp = &queue->hsps[queue->next_index++];
    return true;
}

static void assert_matches_single_extension(sb_extender *reference, sb_extension completed) {
    const sb_hsp *actual = completed.hsp;
    sb_hsp expected = {.query_seed = actual->query_seed, .subject_seed = actual->subject_seed};
    sb_edit_scripts expected_script = {};
    sb_extender_extend_hsp(reference, completed.scoring, completed.query, completed.subject,
                           &expected, completed.edit_scripts ? &expected_script : nullptr);
    ck_assert(actual->score == expected.score && actual->query_start == expected.query_start &&
              actual->query_end == expected.query_end &&
              actual->subject_start == expected.subject_start &&
              actual->subject_end == expected.subject_end);
    if (expected_script.data)
        ck_assert_mem_eq(completed.edit_scripts->data + actual->script_offset, expected_script.data,
                         expected_script.count * sizeof *expected_script.data);
    free(expected_script.data);
}

/* Extensions over a two-letter alphabet overflow the bands of successive tiers. */
START_TEST(test_batched_extensions_match_single_extensions) {
    sb_extender batched, reference;
    sb_extender_init(&batched, (sb_isa)_i);
    sb_extender_init(&reference, SB_ISA_REFERENCE);
    test_case *input = SB_NEW(test_case, 1);
    for (uint64_t seed = 0; seed < 60; seed++) {
        sb_random random = {seed};
        generate_test_case(&random, input);
        sb_edit_scripts edit_scripts = {};
        seed_queue queue = {
            .prototype = {
                &input->scoring,
                {input->is_pssm ? nullptr : input->query, .end = input->query_length},
                {input->padded_subject + SB_XDROP_BATCH_PADDING, .end = input->subject_length},
                .edit_scripts = seed % 2 ? &edit_scripts : nullptr}};
        for (size_t i = 0; input->subject_length && i < SEED_COUNT; i++) {
            const int32_t row =
                (int32_t)sb_random_draw_below(&random, (uint32_t)input->query_length);
            queue.hsps[i] =
                (sb_hsp){.query_seed = row, .subject_seed = row % input->subject_length};
        }
        if (input->subject_length) sb_extender_extend_all(&batched, get_next_extension, &queue);
        for (size_t i = 0; i < queue.next_index; i++) {
            queue.prototype.hsp = &queue.hsps[i];
            assert_matches_single_extension(&reference, queue.prototype);
        }
        ck_assert(queue.next_index == SEED_COUNT || !input->subject_length);
        free(edit_scripts.data);
        free(input->padded_subject);
    }
    free(input);
    sb_extender_release(&batched);
    sb_extender_release(&reference);
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_batched_extensions_match_single_extensions);
    sb_add_variant_test(tests, test_batch_matches_reference_or_overflows);
    sb_add_variant_test(tests, test_end_points_and_edit_scripts_match_reference);
    sb_add_variant_test(tests, test_small_workspace_fails_or_is_correct);
}
