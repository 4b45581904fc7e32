#include "engine/cli/makeblastdb.h"
#include "engine/db/defline.h"
#include "engine/db/volume_set.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_files.h"

#include <unistd.h>

constexpr int SEQUENCE_COUNT = 300;
constexpr int MAX_LENGTH = 400;

static sb_error err;

/* Builds the database "d". Sequence i has the id a<i>; every third also has a defline b<i>. */
static void create_database(bool protein, int volume_count) {
    sb_random random = {1};
    sb_buffer fasta = {};
    for (int i = 0; i < SEQUENCE_COUNT; i++) {
        sb_put_format(&fasta, i % 3 ? ">a%d\n" : ">a%d\1b%d\n", i, i);
        for (uint32_t remaining = 1 + sb_random_draw_below(&random, MAX_LENGTH); remaining;
             remaining--)
            sb_put_char(&fasta, "ACGT"[sb_random_draw_below(&random, 4)]);
        sb_put_char(&fasta, '\n');
    }
    sb_makeblastdb_options options = {.in = sb_test_write_file("fasta", fasta.data, fasta.count),
                                      .input_type = "fasta",
                                      .dbtype = protein ? "prot" : "nucl",
                                      .out = "d",
                                      .logfile = "log",
                                      .parse_seqids = true,
                                      .blastdb_version = 4,
                                      .fragments = volume_count};
    ck_assert_msg(sb_run_makeblastdb(&options, &fasta, &err) == SB_OK, "%s", err.text);
    free(fasta.data);
}

static sb_database *open_database(sb_database_request request) {
    sb_database *database = nullptr;
    ck_assert_msg(sb_database_open(&request, &database, &err) == SB_OK, "%s", err.text);
    return database;
}

static void expect_open_error(const char *name, const char *expected_message) {
    sb_database *database = nullptr;
    sb_database_request request = {.db = name, .protein = true};
    ck_assert_int_eq(sb_database_open(&request, &database, &err), SB_EDATABASE);
    ck_assert_msg(strstr(err.text, expected_message), "got: %s", err.text);
}

START_TEST(test_partitions_cover_database_evenly) {
    static const size_t partition_counts[] = {1, 2, 7, 65536};
    size_t partition_count = partition_counts[_i / 4];
    create_database(_i % 2, 3);
    sb_database *database =
        open_database((sb_database_request){.db = _i & 2 ? "fasta" : "d", .protein = _i % 2});
    uint64_t total_letter_count = sb_database_get_info(database)->letter_count, letter_count = 0;
    uint32_t next_oid = 0;
    sb_fragment views = {};
    bool is_balanced = true;
    for (size_t partition = 0; partition < partition_count; partition++) {
        views.count = 0;
        is_balanced &= sb_database_get_fragment(database, partition, partition + 1, partition_count,
                                                &views, &err) == SB_OK;
        for (size_t v = 0; v < views.count; v++) {
            ck_assert_uint_eq(views.data[v].first_oid, next_oid);
            sb_volume_release_pages(&views.data[v]);
            for (uint32_t i = 0; i < views.data[v].sequence_count; i++, next_oid++)
                letter_count += sb_volume_get_sequence_length(&views.data[v], i);
        }
        is_balanced &= llabs((long long)(letter_count - total_letter_count * (partition + 1) /
                                                            partition_count)) <= MAX_LENGTH;
    }
    ck_assert(is_balanced);
    ck_assert_uint_eq(next_oid, SEQUENCE_COUNT);
    ck_assert_uint_eq(letter_count, total_letter_count);
    free(views.data);
    sb_database_close(database);
}
END_TEST

/* Serializes and deserializes `view`, appends the ids of its selected deflines to `ids`, and checks
 * that truncated ranges are rejected. */
static void put_received_ids(const sb_volume *view, sb_buffer *ids) {
    const uint8_t *ranges[SB_VOLUME_RANGE_COUNT];
    sb_volume_header header = sb_volume_get_ranges(view, ranges);
    sb_volume received;
    ck_assert_int_eq(sb_volume_init_from_ranges(&header, ranges, false, &received, &err), SB_OK);
    sb_defline_list deflines = {};
    for (uint32_t i = 0; i < received.sequence_count; i++) {
        if (!sb_volume_is_selected(&received, i)) continue;
        ck_assert_int_eq(
            sb_header_parse(sb_volume_get_sequence_header(&received, i), &deflines, &err), SB_OK);
        for (size_t k = 0; k < deflines.count; k++) {
            sb_put_id(ids, &deflines.data[k], SB_ID_SEQID);
            sb_put_char(ids, '\n');
        }
    }
    free(deflines.data);
    for (size_t i = 0; i < SB_VOLUME_RANGE_COUNT; i++) {
        if (header.sizes[i] < 2 || i >= SB_VOLUME_RANGE_COUNT - 3) continue;
        sb_volume_header truncated = header;
        truncated.sizes[i]--;
        ck_assert_int_eq(sb_volume_init_from_ranges(&truncated, ranges, false, &received, &err),
                         SB_EDATABASE);
    }
}

START_TEST(test_selection_survives_serialization) {
    constexpr int PARTITION_COUNT = 13;
    sb_random random = {2};
    sb_buffer expected = {}, actual = {};
    for (int i = 0; i < SEQUENCE_COUNT; i++) {
        if (sb_random_draw_below(&random, 2)) sb_put_format(&expected, "a%d\n", i);
        if (i % 3 == 0 && sb_random_draw_below(&random, 2)) sb_put_format(&expected, "b%d\n", i);
    }
    create_database(true, 2);
    sb_database *database =
        open_database((sb_database_request){.db = "d",
                                            .protein = true,
                                            .subset.include.seqidlist = sb_test_write_text_file(
                                                "ids", sb_buffer_get_string(&expected))});
    sb_fragment views = {};
    for (size_t i = 0; i < PARTITION_COUNT; i++)
        ck_assert_int_eq(
            sb_database_get_fragment(database, i, i + 1, PARTITION_COUNT, &views, &err), SB_OK);
    for (size_t i = 0; i < views.count; i++) {
        sb_volume_release_pages(&views.data[i]);
        put_received_ids(&views.data[i], &actual);
    }
    ck_assert_str_eq(sb_buffer_get_string(&actual), expected.data);
    free(views.data);
    free(expected.data);
    free(actual.data);
    sb_database_close(database);
}
END_TEST

START_TEST(test_membership_bits_are_one_based) {
    sb_buffer field = {};
    sb_writer writer = {&field, .encoding = SB_ENCODING_BER};
    sb_write_integer(&writer, nullptr, 2);
    sb_write_integer(&writer, nullptr, 1);
    sb_defline defline = {.memberships = sb_bytes_from_buffer(&field)};
    for (uint64_t bit = 1; bit < 70; bit++)
        ck_assert_int_eq(sb_defline_is_member(&defline, bit), bit == 2 || bit == 33);
    free(field.data);
}
END_TEST

START_TEST(test_alias_cycles_and_excess_nesting_are_rejected) {
    create_database(true, 1);
    sb_test_write_text_file("x.pal", "DBLIST d y\n");
    sb_test_write_text_file("y.pal", "DBLIST ./x\n");
    expect_open_error("x", "cycle");
    sb_buffer name = {}, text = {};
    for (int depth = 1; depth <= SB_MAX_ALIAS_DEPTH + 1; depth++) {
        name.count = text.count = 0;
        sb_put_format(&name, "%d.pal", depth);
        sb_put_format(&text, depth == 1 ? "DBLIST d" : "DBLIST %d %d", depth - 1, depth - 1);
        sb_test_write_text_file(name.data, text.data);
    }
    expect_open_error("33", "deeper than the limit");
    expect_open_error("32", "more than the limit");
    sb_database *database = open_database((sb_database_request){.db = "4", .protein = true});
    /* As in BLAST+, the totals count the volume once for each of the 8 alias chains. */
    ck_assert_uint_eq(sb_database_get_info(database)->sequence_count, 8 * SEQUENCE_COUNT);
    ck_assert_uint_eq(sb_database_get_info(database)->stored_sequence_count, SEQUENCE_COUNT);
    sb_database_close(database);
    free(name.data);
    free(text.data);
}
END_TEST

START_TEST(test_in_place_change_is_detected_and_rebuild_is_allowed) {
    create_database(true, 1);
    sb_database *original = open_database((sb_database_request){.db = "d", .protein = true});
    create_database(true, 1);
    ck_assert_int_eq(sb_database_check_unchanged(original, &err), SB_OK);
    sb_database *rebuilt = open_database((sb_database_request){.db = "d", .protein = true});
    ck_assert(sb_database_has_file(rebuilt, "./d.psq") && !sb_database_has_file(rebuilt, "fasta"));
    ck_assert_int_eq(truncate("d.psq", 100), 0);
    ck_assert_int_eq(sb_database_check_unchanged(rebuilt, &err), SB_EDATABASE);
    expect_open_error("d", "d.psq is truncated");
    sb_database_close(original);
    sb_database_close(rebuilt);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_partitions_cover_database_evenly, 0, 16);
    tcase_add_test(tests, test_selection_survives_serialization);
    tcase_add_test(tests, test_membership_bits_are_one_based);
    tcase_add_test(tests, test_alias_cycles_and_excess_nesting_are_rejected);
    tcase_add_test(tests, test_in_place_change_is_detected_and_rebuild_is_allowed);
}
