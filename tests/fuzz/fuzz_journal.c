/* Fuzzes -resume. The input scripts a series of runs, which write output chunks of any order and
 * length, and corrupts the journal or the output between runs. The last run must still produce the
 * expected output. */
#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/run/output/output.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

#include <fcntl.h>
#include <unistd.h>

constexpr int QUERY_COUNT = 40;
constexpr int STEP_SIZE = 3;
constexpr int MAX_STEPS = 60;

/* Returns the output of queries [first, end). Every fifth query has none. */
static sb_buffer format_queries(uint64_t first, uint64_t end) {
    sb_buffer text = {};
    for (uint64_t i = first; i < end; i++)
        if (i % 5) sb_put_format(&text, "query %d\n", (int)(i * i));
    return text;
}

static sb_output *resume_output(void) {
    sb_buffer prologue = {.data = "<", .count = 1};
    sb_output_request request = {.path = "out",
                                 .scratch_directory = ".",
                                 .resume = true,
                                 .query_count = QUERY_COUNT,
                                 .prologue = &prologue};
    sb_output *output;
    sb_error err;
    if (sb_output_open(&request, &output, &err) == SB_OK) return output;
    assert(strstr(err.text, "cannot resume")); /* the journal header is corrupt */
    request.resume = false;
    assert(sb_output_open(&request, &output, &err) == SB_OK);
    return output;
}

static void add_chunk(sb_output *output, uint64_t first_query, uint64_t max_query_count) {
    sb_query_range missing = sb_output_find_missing_queries(output, first_query);
    uint64_t end = SB_MIN(missing.end, missing.first + max_query_count);
    if (missing.first == end) return;
    sb_buffer text = format_queries(missing.first, end);
    sb_output_chunk chunk = {missing.first, end, text.count,
                             sb_compute_hash(0, text.data, text.count)};
    sb_error err;
    assert(sb_output_add_chunk(output, chunk, text.data, &err) == SB_OK);
    free(text.data);
}

static void corrupt_file(const uint8_t *step) {
    int fd = open(step[0] & 8 ? "out" : "out.incomplete", O_WRONLY);
    if (fd < 0) return;
    off_t offset = lseek(fd, 0, SEEK_END) * step[1] / 250;
    if (step[0] & 16)
        assert(!ftruncate(fd, offset));
    else if (step[0] & 32)
        assert(sb_pwrite_all(fd, step + 2, 1, (uint64_t)offset));
    close(fd);
}

static void check_output(void) {
    sb_buffer expected = format_queries(0, QUERY_COUNT);
    char actual[1024];
    int fd = open("out", O_RDONLY);
    assert(read(fd, actual, sizeof actual) == (ssize_t)expected.count + 2);
    assert(actual[0] == '<' && actual[expected.count + 1] == '>');
    assert(!memcmp(actual + 1, expected.data, expected.count) && access("out.incomplete", F_OK));
    close(fd);
    free(expected.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sb_test_write_text_file("out", "left by another run");
    sb_output *output = resume_output();
    for (size_t i = 0; i < SB_MIN(size / STEP_SIZE, MAX_STEPS); i++) {
        const uint8_t *step = data + i * STEP_SIZE;
        if (step[0] % 4) {
            add_chunk(output, step[0] & 4 ? 0 : step[1] % QUERY_COUNT, 1U + step[2] % 6);
        } else {
            sb_output_close(output);
            corrupt_file(step);
            output = resume_output();
        }
    }
    while (sb_output_get_next_query_index(output) < QUERY_COUNT) add_chunk(output, 0, QUERY_COUNT);
    sb_error err;
    assert(sb_output_finish(output, &(sb_buffer){.data = ">", .count = 1}, &err) == SB_OK);
    sb_output_close(output);
    check_output();
    return 0;
}
