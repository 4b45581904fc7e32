/* The C interface. tests/program/test_python.py compares the alignments with the command's. */
#include "tests/support/suite.h"
#include "tests/support/temporary_files.h"

#include <pthread.h>
#include <scatterblast.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char DATABASE[] = SB_TEST_DATA "/swissprot.faa";
static const char *const arguments[] = {"blastp", "-db", DATABASE, "-num_threads=2", nullptr};
static const char PROTEIN[] = "MKVLAAGIVGLLLAAQPAMADEFHIKLMNPQRSTVWY";
static scatterblast_error error;

typedef struct {
    size_t alignment_count;
    double fraction_done;
    scatterblast *cancelled_handle;
} search_result;

static void count_alignment(const scatterblast_alignment *alignment, void *context) {
    search_result *result = context;
    ck_assert_uint_eq(strlen(alignment->query_row), alignment->columns);
    result->alignment_count++;
    if (result->cancelled_handle) scatterblast_cancel(result->cancelled_handle);
}

static int record_progress(double fraction_done, void *context) {
    search_result *result = context;
    ck_assert_double_ge(fraction_done, result->fraction_done);
    result->fraction_done = fraction_done;
    return 0;
}

static int request_cancellation([[maybe_unused]] double fraction_done,
                                [[maybe_unused]] void *context) {
    return 1;
}

static scatterblast *open_handle(void) {
    scatterblast *handle;
    ck_assert_int_eq(scatterblast_open(arguments, &handle, &error), SCATTERBLAST_OK);
    return handle;
}

static void submit_file(scatterblast *handle) {
    const scatterblast_queries queries = {.path = SB_TEST_DATA "/peptides.faa"};
    ck_assert_int_eq(scatterblast_submit(handle, &queries, &error), SCATTERBLAST_OK);
}

static size_t count_file_alignments(scatterblast *handle) {
    search_result result = {};
    submit_file(handle);
    ck_assert_int_eq(scatterblast_wait(handle, count_alignment, record_progress, &result, &error),
                     SCATTERBLAST_OK);
    ck_assert_double_eq(result.fraction_done, 1);
    ck_assert_uint_gt(result.alignment_count, 1);
    return result.alignment_count;
}

START_TEST(test_handle_is_usable_after_cancellation) {
    scatterblast *handle = open_handle();
    const size_t expected = count_file_alignments(handle);
    submit_file(handle);
    ck_assert_int_eq(scatterblast_wait(handle, nullptr, request_cancellation, nullptr, &error),
                     SCATTERBLAST_CANCELLED);
    search_result result = {.cancelled_handle = handle};
    submit_file(handle);
    ck_assert_int_eq(scatterblast_wait(handle, count_alignment, nullptr, &result, &error),
                     SCATTERBLAST_CANCELLED);
    ck_assert_uint_eq(result.alignment_count, 1);
    scatterblast_cancel(handle); /* no operation is unfinished */
    ck_assert_uint_eq(count_file_alignments(handle), expected);
    scatterblast_close(handle);
    ck_assert_int_eq(wait(nullptr), -1); /* no child remains */
}
END_TEST

START_TEST(test_request_during_an_operation_is_rejected) {
    scatterblast *handle = open_handle();
    submit_file(handle);
    scatterblast_sequence sequence;
    ck_assert_int_eq(scatterblast_fetch(handle, &(scatterblast_location){}, &sequence, &error),
                     SCATTERBLAST_INPUT_ERROR);
    ck_assert_str_eq(error.text, "the handle's previous operation is not finished");
    ck_assert_int_eq(scatterblast_wait(handle, nullptr, nullptr, nullptr, &error), SCATTERBLAST_OK);
    scatterblast_close(handle);
}
END_TEST

START_TEST(test_caller_may_use_openmp_and_ignore_sigchld) {
    int thread_count = 0;
#pragma omp parallel num_threads(2) reduction(+ : thread_count)
    thread_count++;
    ck_assert_int_eq(thread_count, 2);
    signal(SIGCHLD, SIG_IGN);
    scatterblast *handle = open_handle();
    count_file_alignments(handle);
    scatterblast_close(handle);
    ck_assert_int_eq(
        scatterblast_open((const char *[]){"blastp", "-db", "missing", nullptr}, &handle, &error),
        SCATTERBLAST_DATABASE_ERROR);
}
END_TEST

START_TEST(test_handle_does_not_keep_a_pipe_open) {
    int pipe_fds[2];
    ck_assert_int_eq(pipe(pipe_fds), 0);
    scatterblast *handle = open_handle();
    close(pipe_fds[1]);
    char byte;
    ck_assert_int_eq(read(pipe_fds[0], &byte, 1), 0);
    scatterblast_close(handle);
}
END_TEST

static void check_ids(const scatterblast_alignment *alignment, void *context) {
    ck_assert_str_eq(alignment->query_id, "q1");
    ck_assert_str_eq(alignment->subject_id, "s1");
    ++*(int *)context;
}

START_TEST(test_built_database_is_searched_and_fetched) {
    char fasta[128];
    snprintf(fasta, sizeof fasta, ">s1 first\n%s\n", PROTEIN);
    const char *path = sb_test_write_text_file("subjects.faa", fasta);
    const char *build[] = {"makeblastdb", "-in", path, "-dbtype=prot", "-parse_seqids", nullptr};
    scatterblast *handle;
    ck_assert_int_eq(scatterblast_open(build, &handle, &error), SCATTERBLAST_INPUT_ERROR);
    ck_assert_ptr_null(handle);
    ck_assert_int_eq(scatterblast_make_database(build, &error), SCATTERBLAST_OK);

    const char *search[] = {"blastp", "-db", path, "-evalue=1e-5", nullptr};
    ck_assert_int_eq(scatterblast_open(search, &handle, &error), SCATTERBLAST_OK);
    const scatterblast_queries queries = {
        .sequences = (const char *[]){PROTEIN}, .deflines = (const char *[]){"q1 a"}, .count = 1};
    int alignment_count = 0;
    ck_assert_int_eq(scatterblast_submit(handle, &queries, &error), SCATTERBLAST_OK);
    ck_assert_int_eq(scatterblast_wait(handle, check_ids, nullptr, &alignment_count, &error),
                     SCATTERBLAST_OK);
    ck_assert_int_eq(alignment_count, 1);
    scatterblast_sequence sequence;
    ck_assert_int_eq(
        scatterblast_fetch(handle, &(scatterblast_location){.id = "s1"}, &sequence, &error),
        SCATTERBLAST_OK);
    ck_assert_str_eq(sequence.title, "first");
    ck_assert_str_eq(sequence.letters, PROTEIN);
    scatterblast_close(handle);
}
END_TEST

/* localtime_r holds a lock that a forked child would inherit. */
static void *convert_times(void *is_stopped) {
    while (!atomic_load((atomic_bool *)is_stopped)) localtime_r(&(time_t){}, &(struct tm){});
    return nullptr;
}

START_TEST(test_lock_held_by_another_thread_does_not_deadlock) {
    const char *path = sb_test_write_text_file("locks.faa", ">s1\nMKVLAAGIVG\n");
    const char *build[] = {"makeblastdb", "-in", path, "-dbtype=prot", nullptr};
    atomic_bool is_stopped = false;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, nullptr, convert_times, &is_stopped), 0);
    for (int i = 0; i < 5; i++)
        ck_assert_int_eq(scatterblast_make_database(build, &error), SCATTERBLAST_OK);
    atomic_store(&is_stopped, true);
    pthread_join(thread, nullptr);
}
END_TEST

static int fork_count;

static void count_fork(void) { fork_count++; }

/* OpenBLAS's fork handler stops its thread pool, which deadlocks a product on another thread. */
START_TEST(test_fork_handlers_do_not_run) {
    ck_assert_int_eq(pthread_atfork(count_fork, nullptr, nullptr), 0);
    scatterblast *handle = open_handle();
    count_file_alignments(handle);
    scatterblast_close(handle);
    ck_assert_int_eq(fork_count, 0);
}
END_TEST

START_TEST(test_closed_standard_streams_are_not_reused) {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    scatterblast *handle = open_handle();
    ck_assert_int_eq(write(STDOUT_FILENO, "text", 4), -1);
    count_file_alignments(handle);
    scatterblast_close(handle);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_fork_handlers_do_not_run);
    tcase_add_test(tests, test_closed_standard_streams_are_not_reused);
    tcase_add_test(tests, test_handle_is_usable_after_cancellation);
    tcase_add_test(tests, test_request_during_an_operation_is_rejected);
    tcase_add_test(tests, test_caller_may_use_openmp_and_ignore_sigchld);
    tcase_add_test(tests, test_handle_does_not_keep_a_pipe_open);
    tcase_add_test(tests, test_lock_held_by_another_thread_does_not_deadlock);
    tcase_add_test(tests, test_built_database_is_searched_and_fetched);
}
