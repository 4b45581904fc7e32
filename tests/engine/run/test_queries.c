#include "engine/base/spill_buffer.h"
#include "engine/run/queries.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_files.h"

constexpr int QUERY_LENGTH = 1000;
constexpr int QUERY_COUNT = 2 * SB_SPILL_BUFFER_MEMORY / QUERY_LENGTH;

static const char *write_queries(void) {
    sb_buffer text = {};
    for (int i = 0; i < QUERY_COUNT; i++) {
        sb_put_format(&text, ">q%d\n", i);
        memset(sb_buffer_extend(&text, QUERY_LENGTH), 'L', QUERY_LENGTH);
        sb_put_char(&text, '\n');
    }
    const char *path = sb_test_write_text_file("q.faa", sb_buffer_get_string(&text));
    free(text.data);
    return path;
}

static sb_queries *open_queries(sb_schedule_mode schedule) {
    sb_search_options options = sb_test_get_default_options("blastp");
    options.input.query = write_queries();
    options.run.schedule = schedule;
    sb_queries *queries;
    sb_error err;
    ck_assert_int_eq(
        sb_queries_open(&options, &(sb_scoring_model){}, &(sb_resources){}, &queries, &err), SB_OK);
    ck_assert_uint_eq(sb_queries_get_totals(queries).cost, QUERY_COUNT * (QUERY_LENGTH + 1ULL));
    return queries;
}

/* A dynamic schedule rereads a large file; a static one buffers it. */
START_TEST(test_batches_contain_every_query_once) {
    sb_queries *queries = open_queries((sb_schedule_mode)_i);
    uint64_t query_index = 0;
    for (sb_query_cursor cursor = {}, stop = SB_QUERIES_END; cursor.index < QUERY_COUNT;) {
        sb_buffer batch = {};
        sb_error err;
        stop.cost = cursor.cost + 300ULL * QUERY_LENGTH;
        ck_assert_int_eq(sb_queries_read_batch(queries, &cursor, stop, &batch, &err), SB_OK);
        sb_sequences sequences = sb_queries_unpack_batch(&batch);
        ck_assert(sequences.count == 300 || cursor.index == QUERY_COUNT);
        for (size_t i = 0; i < sequences.count; i++, query_index++)
            ck_assert(sequences.data[i].record_index == query_index &&
                      sequences.data[i].length == QUERY_LENGTH &&
                      strtoull(sequences.data[i].title + 1, nullptr, 10) == query_index);
        free(sequences.data);
        free(batch.data);
    }
    ck_assert_uint_eq(query_index, QUERY_COUNT);
    sb_queries_close(queries);
}
END_TEST

START_TEST(test_file_modified_between_passes_is_an_error) {
    sb_queries *queries = open_queries(SB_SCHEDULE_DYNAMIC);
    FILE *file = fopen("q.faa", "r+");
    ck_assert(file && !fseek(file, -2, SEEK_END) && fputc('K', file) == 'K' && !fclose(file));
    sb_error err;
    ck_assert_int_eq(
        sb_queries_read_batch(queries, &(sb_query_cursor){}, SB_QUERIES_END, nullptr, &err),
        SB_EINPUT);
    ck_assert_str_eq(err.text, "q.faa changed during the run");
    sb_queries_close(queries);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_batches_contain_every_query_once, 0, 2);
    tcase_add_test(tests, test_file_modified_between_passes_is_an_error);
}
