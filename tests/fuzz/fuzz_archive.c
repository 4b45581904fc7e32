/* Fuzzes the reader of archives and search strategies. An accepted archive is then formatted, and
 * an accepted strategy parsed as options. */
#include "engine/cli/blast_formatter.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

static void run_command(const char *const *arguments, int argument_count) {
    sb_invocation invocation;
    sb_error err = {""};
    sb_status status =
        sb_options_parse(argument_count, (char *const *)arguments, &invocation, &err);
    if (status == SB_OK && invocation.action == SB_ACTION_BLAST_FORMATTER)
        status = sb_run_blast_formatter(&invocation, &err);
    assert(status == SB_OK || *err.text);
    sb_invocation_release(&invocation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {"0",  "1", "4", "5", "7 std btop qcovs qcovus",
                                          "11", "16"};
    const char *path = sb_test_write_file("archive", data, size);
    const char *formatter[] = {"blast_formatter",
                               "-archive",
                               path,
                               "-out",
                               "/dev/null",
                               "-outfmt",
                               formats[size % countof(formats)]};
    run_command(formatter, countof(formatter));
    const char *search[] = {"blastn", "-import_search_strategy", path};
    run_command(search, countof(search));
    return 0;
}
