#include "engine/cli/tasks.h"
#include "tests/support/suite.h"

static sb_invocation invocation;
static sb_error error;

/* Parses `line`, whose arguments are separated by |, into `invocation`, which is valid until the
 * next call. */
static sb_status parse_command_line(const char *line) {
    static char text[512];
    static char *argv[32];
    int argc = 0;
    sb_invocation_release(&invocation);
    memcpy(text, line, strlen(line) + 1);
    for (char *rest = text; rest;) argv[argc++] = strsep(&rest, "|");
    return sb_options_parse(argc, argv, &invocation, &error);
}

static const sb_search_options *parse_search_options(const char *line) {
    ck_assert_msg(parse_command_line(line) == SB_OK, "%s: %s", line, error.text);
    return &invocation.search;
}

START_TEST(test_defaults_depend_on_task_and_matrix) {
    const sb_search_options *options = parse_search_options("blastp|-db|d");
    ck_assert(options->seeding.threshold == 11 && options->scoring.gap_open == 11 &&
              !options->input.seg.enabled);
    ck_assert(options->scoring.evalue == 10 && options->hits.max_target_seqs == 500);
    options = parse_search_options("blastx|-db|d|-matrix|pam30|-gapopen|10");
    ck_assert(options->seeding.threshold == 17 && options->seeding.window_size == 15 &&
              options->scoring.gap_open == 10);
    ck_assert(options->input.seg.enabled && options->scoring.sum_stats);
    options = parse_search_options("blastp|-db|d|-task|blastp-short");
    ck_assert(options->seeding.word_size == 2 && options->seeding.threshold == 16 &&
              options->scoring.gap_open == 9);
    options = parse_search_options("blastp|-db|d|-task|blastp-fast|-matrix|PAM30");
    ck_assert(options->seeding.word_size == 5 && options->seeding.threshold == 20);
}
END_TEST

START_TEST(test_command_from_link_name_or_first_argument) {
    ck_assert_str_eq(parse_search_options("/opt/names/blastx|-db=a=b")->database.db, "a=b");
    ck_assert(invocation.is_blast_alias);
    ck_assert_str_eq(parse_search_options("./scatterblast|blastx|-db|d")->scoring.program->name,
                     "blastx");
    ck_assert(!invocation.is_blast_alias);
    parse_search_options("blastp|-nonsense|-version");
    ck_assert_int_eq(invocation.action, SB_ACTION_PRINT);
    ck_assert_mem_eq(invocation.text.data, "blastp: 2.17.0+\n", 16);
}
END_TEST

START_TEST(test_sizes_accept_units) {
    ck_assert_int_eq(parse_search_options("blastp|-db|d|-max_memory|1.5G")->run.max_memory,
                     3LL << 29);
    ck_assert_int_eq(parse_search_options("blastp|-db|d|-max_memory|900MB")->run.max_memory,
                     900000000);
    ck_assert_int_eq(parse_search_options("blastp|-db|d|-max_memory|700MiB")->run.max_memory,
                     700 << 20);
}
END_TEST

static const char *const invalid_commands[][2] = {
    {"scatterblast|blsatp", "did you mean blastp?"},
    {"blastp|-db|d|-evalu|1", "did you mean -evalue?"},
    {"blastp|-db|d|--evalue|1", "did you mean -evalue?"},
    {"blastp|-db|d|-num_threads|100000", "from 1 to 4096"},
    {"blastp|-db|d|-threads|2", "did you mean -num_threads?"},
    {"blastp|-db|d|-query_gencode|2", "unknown option -query_gencode"},
    {"blastp|-db|d|-remote", "-remote is not supported"},
    {"blastp|-db|d|-outfmt|6|qseqid", "'qseqid' is not an option"},
    {"blastp|-db|d|-outfmt|19", "-outfmt 19 is not supported"},
    {"blastp|-db|d|-outfmt|17", "blastn only"},
    {"blastp|-db|d|-outfmt|6x", "a format number"},
    {"blastp|-db", "-db requires a value"},
    {"blastp|-db|d|-db|e", "-db is specified twice"},
    {"blastp", "specify -db or -subject"},
    {"blastp|-db|d|-subject|s", "-db cannot be used with -subject"},
    {"blastp|-db|d|-num_alignments|9|-max_target_seqs|9", "cannot be used with"},
    {"blastp|-db|d|-mt_mode|1", "-mt_mode requires -num_threads"},
    {"blastp|-db|d|-ungapped", "-comp_based_stats 0"},
    {"blastp|-db|d|-evalue|0", "a number above 0"},
    {"blastp|-db|d|-evalue|nan", "a number above 0"},
    {"blastp|-db|d|-word_size|8", "from 2 to 7"},
    {"blastp|-db|d|-max_target_seqs|4294967297", "an integer"},
    {"blastp|-db|d|-max_target_seqs|1e3", "an integer"},
    {"blastp|-db|d|-max_memory|2X", "a size"},
    {"blastp|-db|d|-seg|12 2.2", "WINDOW LOW_CUT HIGH_CUT"},
    {"blastp|-db|d|-task|blastx", "blastp blastp-short blastp-fast"},
    {"blastx|-db|d|-query_gencode|7", "genetic code"},
    {"makeblastdb|-in|f", "-dbtype is required"},
    {"makeblastdb|-dbtype|dna", "prot nucl"},
};

START_TEST(test_invalid_command_reports_cause) {
    ck_assert_int_eq(parse_command_line(invalid_commands[_i][0]), SB_EINPUT);
    ck_assert_msg(strstr(error.text, invalid_commands[_i][1]), "%s", error.text);
}
END_TEST

static bool is_equivalent(const char *first, const char *second) {
    sb_buffer first_description = {}, second_description = {};
    sb_options_describe(parse_search_options(first), &first_description);
    sb_options_describe(parse_search_options(second), &second_description);
    bool is_equal = !strcmp(sb_buffer_get_string(&first_description),
                            sb_buffer_get_string(&second_description));
    free(first_description.data);
    free(second_description.data);
    return is_equal;
}

START_TEST(test_description_covers_options_that_affect_output) {
    ck_assert(is_equivalent("blastp|-db|d", "blastp|-evalue=1e1|-db|d|-num_threads|3|-groups|2"));
    ck_assert(!is_equivalent("blastp|-db|d", "blastx|-db|d"));
    ck_assert(!is_equivalent("blastp|-db|d", "blastp|-db|d|-seg|yes"));
    ck_assert(!is_equivalent("blastp|-db|d|-outfmt|6", "blastp|-db|d|-outfmt|6 qlen"));
    ck_assert(!is_equivalent("blastp|-db|d|-outfmt|6|-culling_limit|1|-max_target_seqs|9",
                             "blastp|-db|d|-outfmt|6|-culling_limit|1|-max_target_seqs|8"));
}
END_TEST

START_TEST(test_option_tables_are_consistent) {
    for (const sb_command *command = sb_commands; command->program.name; command++) {
        sb_option_list options = sb_command_list_options(command);
        for (size_t i = 0; i < options.count; i++) {
            const sb_option *option = options.data[i].option;
            ck_assert_msg(sb_option_find(&options, option->name) == option, "-%s is listed twice",
                          option->name);
            ck_assert_msg(!sb_unsupported_option_find(command, option->name),
                          "-%s is also listed as unsupported", option->name);
            ck_assert_msg(option->help, "-%s has no help text", option->name);
        }
        free(options.data);
        for (const sb_task *task = sb_tasks; task->name; task++) {
            if (task->command_mask != command->mask) continue;
            sb_buffer line = {};
            sb_put_format(&line, "%s|-db|d", command->program.name);
            if (task != sb_task_find(command, nullptr))
                sb_put_format(&line, "|-task|%s", task->name);
            parse_search_options(sb_buffer_get_string(&line));
            free(line.data);
        }
    }
}
END_TEST

START_TEST(test_selected_isa_is_supported) {
    sb_isa isa;
    setenv("SCATTERBLAST_ISA", "portable", 1);
    ck_assert(sb_options_select_isa(&isa, &error) == SB_OK && isa == SB_ISA_PORTABLE);
    setenv("SCATTERBLAST_ISA", sb_isa_is_supported(SB_ISA_NEON) ? "avx2" : "neon", 1);
    ck_assert(sb_options_select_isa(&isa, &error) == SB_EINPUT);
    unsetenv("SCATTERBLAST_ISA");
    ck_assert(sb_options_select_isa(&isa, &error) == SB_OK && isa == sb_isa_get_fastest());
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_defaults_depend_on_task_and_matrix);
    tcase_add_test(tests, test_command_from_link_name_or_first_argument);
    tcase_add_test(tests, test_sizes_accept_units);
    tcase_add_loop_test(tests, test_invalid_command_reports_cause, 0, countof(invalid_commands));
    tcase_add_test(tests, test_description_covers_options_that_affect_output);
    tcase_add_test(tests, test_option_tables_are_consistent);
    tcase_add_test(tests, test_selected_isa_is_supported);
}
