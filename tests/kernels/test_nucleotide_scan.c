#include "engine/base/memory.h"
#include "tests/support/kmer_fixture.h"
#include "tests/support/suite.h"

constexpr int LENGTH = 1500;
constexpr int MAX_HITS = 200000;

static size_t find_all_hits(sb_isa isa, const sb_kmer_fixture *fixture, uint32_t length,
                            size_t capacity, sb_kmer_hit *hits) {
    size_t count = 0;
    sb_kmer_hit *chunk = SB_NEW(sb_kmer_hit, capacity);
    for (sb_scan_cursor cursor = {.end = length}; cursor.position < cursor.end;) {
        const size_t chunk_count = sb_dna_scan_kernels_select(isa)->find_hits(
            &fixture->index.table, fixture->packed_subject + SB_SCAN_PADDING, &cursor, chunk,
            capacity);
        if (count + chunk_count > MAX_HITS) ck_abort_msg("the hit count exceeds MAX_HITS");
        memcpy(hits + count, chunk, chunk_count * sizeof *chunk);
        count += chunk_count;
    }
    free(chunk);
    return count;
}

static sb_nucleotide_word get_word_shape(uint32_t case_index) {
    static const int sizes[] = {4, 7, 11, 12, 16, 28, 64};
    if (case_index % 8 == 7)
        return sb_make_nucleotide_word(&(sb_seeding_options){
            .word_size = 11, .template_length = case_index % 16 == 7 ? 18 : 21});
    return (sb_nucleotide_word){.span = sizes[case_index % 8]};
}

START_TEST(test_find_and_filter_hits_match_reference) {
    static sb_kmer_hit expected[MAX_HITS], actual[MAX_HITS];
    for (uint32_t case_index = 0; case_index < 48; case_index++) {
        const sb_nucleotide_word word = get_word_shape(case_index);
        sb_kmer_fixture fixture;
        sb_kmer_fixture_init(&fixture, &word, LENGTH + case_index, LENGTH, case_index % 5 * 4,
                             INT64_C(100) << case_index / 2);
        size_t count = find_all_hits(SB_ISA_REFERENCE, &fixture, LENGTH, 1000, expected);
        ck_assert_uint_eq(
            find_all_hits((sb_isa)_i, &fixture, LENGTH,
                          case_index % 3 ? 2 * SB_SCAN_OUTPUT_RESERVE + case_index : 5000, actual),
            count);
        ck_assert_mem_eq(actual, expected, count * sizeof *actual);

        for (size_t i = 0; i < count; i += 17)
            actual[i].query = expected[i].query |= SB_SCAN_NEAR_AMBIGUITY;
        const sb_ungapped_filter_scoring scoring = {
            (int8_t)(1 + case_index % 3), (int8_t)(-1 - (int)(case_index % 4)),
            (int8_t)(case_index * 5 % 128), (int8_t)(case_index * 11 % 128)};
        const uint8_t *query = fixture.strands.bases + fixture.index.start / 4,
                      *subject = fixture.packed_subject + SB_SCAN_PADDING;
        const size_t kept_count =
            sb_dna_scan_kernels_reference.filter_hits(scoring, query, subject, expected, count);
        ck_assert_uint_eq(sb_dna_scan_kernels_select((sb_isa)_i)
                              ->filter_hits(scoring, query, subject, actual, count),
                          kept_count);
        ck_assert_mem_eq(actual, expected, kept_count * sizeof *actual);
        sb_kmer_fixture_release(&fixture);
    }
}
END_TEST

START_TEST(test_byte_pair_lookup_matches_reference) {
    constexpr int SUBJECT_LENGTH = 30000;
    static sb_kmer_hit expected[MAX_HITS], actual[MAX_HITS];
    for (int word_size = 11; word_size <= 28; word_size += 17) {
        sb_kmer_fixture fixture;
        sb_kmer_fixture_init(&fixture, &(sb_nucleotide_word){.span = word_size}, 250,
                             SUBJECT_LENGTH, 4, 300'000'000);
        ck_assert_ptr_nonnull(fixture.index.table.byte_pair_presence);
        const size_t count =
            find_all_hits(SB_ISA_REFERENCE, &fixture, SUBJECT_LENGTH, 1000, expected);
        ck_assert_uint_gt(count, 0);
        ck_assert_uint_eq(find_all_hits((sb_isa)_i, &fixture, SUBJECT_LENGTH, 1000, actual), count);
        ck_assert_mem_eq(actual, expected, count * sizeof *actual);
        sb_kmer_fixture_release(&fixture);
    }
}
END_TEST

/* For any k-mer length and stride, every exact match of the word size must have a hit within its
 * first index.period positions. */
START_TEST(test_every_word_match_has_hit) {
    static sb_kmer_hit hits[MAX_HITS];
    static bool has_hit[LENGTH][LENGTH];
    const sb_nucleotide_word word = get_word_shape((uint32_t)_i % 7);
    sb_kmer_fixture fixture;
    sb_kmer_fixture_init(&fixture, &word, LENGTH, LENGTH, 3, INT64_C(10) << _i / 7 * 7);
    for (size_t i = find_all_hits(sb_isa_get_fastest(), &fixture, LENGTH, 5000, hits); i-- > 0;)
        has_hit[hits[i].query][hits[i].subject] = true;
    size_t word_count = 0;
    for (int32_t q = 0; q + word.span <= LENGTH; q++)
        for (int32_t s = 0; s + word.span <= LENGTH; s++) {
            if (memcmp(fixture.query + q, fixture.subject + s, (size_t)word.span) != 0) continue;
            bool found = false;
            for (int32_t i = 0; i < fixture.index.period; i++) found |= has_hit[q + i][s + i];
            if (!found) ck_abort_msg("no hit for the word at query %d, subject %d", q, s);
            word_count++;
        }
    ck_assert_uint_gt(word_count, 0);
    memset(has_hit, 0, sizeof has_hit);
    sb_kmer_fixture_release(&fixture);
}
END_TEST

START_TEST(test_unpack_returns_base_codes) {
    sb_kmer_fixture fixture;
    sb_kmer_fixture_init(&fixture, &(sb_nucleotide_word){.span = 11}, 300, 300, 100, 1);
    for (size_t count = 0; count < 280; count++) {
        uint8_t codes[300] = {};
        sb_dna_scan_kernels_select((sb_isa)_i)
            ->unpack_bases(fixture.packed_subject + SB_SCAN_PADDING, count % 19, count, codes);
        ck_assert(memcmp(codes, fixture.subject + count % 19, count) == 0 && codes[count] == 0);
    }
    sb_kmer_fixture_release(&fixture);
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_byte_pair_lookup_matches_reference);
    sb_add_variant_test(tests, test_find_and_filter_hits_match_reference);
    tcase_add_loop_test(tests, test_every_word_match_has_hit, 0, 28);
    sb_add_variant_test(tests, test_unpack_returns_base_codes);
}
