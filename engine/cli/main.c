/* The executable's entry point: runs a command, standalone or as an MPI rank, and returns its exit
 * status. */
#include "engine/base/file.h"
#include "engine/base/path.h"
#include "engine/base/text_output.h"
#include "engine/cli/blast_formatter.h"
#include "engine/cli/local_resources.h"
#include "engine/cli/log_file.h"
#include "engine/cli/makeblastdb.h"
#include "engine/cli/options.h"
#include "engine/cli/search_strategy.h"
#include "engine/cli/signals.h"
#include "engine/remote/server.h"
#include "engine/run/driver.h"
#include "engine/run/launcher.h"

#include <fcntl.h>
#include <unistd.h>

static sb_status search_locally(sb_invocation *invocation, sb_error *err) {
    sb_resources resources;
    SB_TRY(sb_init_local_resources(invocation, &resources, err));
    sb_transport loopback = SB_LOOPBACK_TRANSPORT;
    sb_status status = sb_run_search(&loopback, &invocation->search, &resources, err);
    sb_transport_release(&loopback);
    return status;
}

/* Runs blastdb_aliastool or blastdbcheck, and prints its messages, also on failure. */
static sb_status run_reporting_tool(const sb_invocation *invocation, sb_error *err) {
    sb_text_output output = {};
    SB_TRY(sb_text_output_open(&output, nullptr, err));
    SB_AUTO_FREE sb_buffer log = {};
    const sb_status status =
        invocation->action == SB_ACTION_ALIASTOOL
            ? sb_run_aliastool(&invocation->aliastool, &output.text, &log, err)
            : sb_run_blastdbcheck(&invocation->blastdbcheck, &output.text, err);
    fputs(sb_buffer_get_string(&log), stderr);
    return sb_text_output_close(&output, status, err);
}

static sb_status run_local_command(sb_invocation *invocation, sb_error *err) {
    sb_buffer *warnings = &invocation->warnings;
    fputs(sb_buffer_get_string(warnings), stderr);
    warnings->count = 0;
    sb_status status = SB_OK;
    switch (invocation->action) {
    case SB_ACTION_PRINT: return sb_write_stdout(&invocation->text, err);
    case SB_ACTION_SEARCH: return search_locally(invocation, err);
    case SB_ACTION_BLAST_FORMATTER:
        sb_signals_install_fault_handlers(0);
        return sb_run_blast_formatter(invocation, err);
    case SB_ACTION_SERVE:
        sb_signals_install_fault_handlers(0);
        return sb_run_server(&invocation->serve, err);
    case SB_ACTION_BLASTDBCMD:
        sb_signals_install_fault_handlers(0);
        status = sb_run_blastdbcmd(&invocation->blastdbcmd, &sb_signals_get_state()->database,
                                   warnings, err);
        break;
    case SB_ACTION_DUSTMASKER:
    case SB_ACTION_SEGMASKER:
        status = sb_run_masker(&invocation->masker, invocation->action == SB_ACTION_SEGMASKER,
                               warnings, err);
        break;
    case SB_ACTION_ALIASTOOL:
    case SB_ACTION_BLASTDBCHECK: return run_reporting_tool(invocation, err);
    case SB_ACTION_MAKEBLASTDB:
        status = sb_run_makeblastdb(&invocation->makeblastdb, warnings, err);
        break;
    case SB_ACTION_MAKEPROFILEDB:
        status = sb_run_makeprofiledb(&invocation->makeprofiledb, warnings, err);
        break;
    }
    sb_print_warnings(stderr, sb_buffer_get_string(warnings));
    return status;
}

static sb_status search_as_rank(sb_invocation *invocation, sb_launcher launcher,
                                sb_transport *transport, sb_error *err) {
    const sb_comm world = sb_comm_get_world(transport);
    sb_resources resources = {.log = world.rank ? nullptr : stderr,
                              .verbose_warnings = true,
                              .under_mpi_launcher = true,
                              .signal_state = sb_signals_get_state()};
    SB_TRY(sb_comm_reduce_status(&world, sb_options_select_isa(&resources.isa, err), err));
    if (world.rank == 0) fputs(sb_buffer_get_string(&invocation->warnings), stderr);
    sb_signals_install_fault_handlers(world.rank);
    sb_launcher_assign_resources(launcher, &world, &invocation->search, &resources);
    sb_configure_heap(resources.memory.limit);
    return sb_run_search(transport, &invocation->search, &resources, err);
}

static sb_status print_failure(sb_status status, const sb_error *err) {
    if (status != SB_OK) sb_print_error(err);
    return status;
}

static sb_status search_as_only_rank(sb_invocation *invocation, sb_launcher launcher,
                                     sb_error *err) {
    sb_transport loopback = SB_LOOPBACK_TRANSPORT;
    sb_status status = search_as_rank(invocation, launcher, &loopback, err);
    sb_transport_release(&loopback);
    return status;
}

/* On entry, `err` says why the ranks do not share one search. */
static sb_status search_independently(sb_invocation *invocation, sb_launcher launcher,
                                      sb_error *err) {
    sb_error warning;
    sb_error_set(&warning, "each process runs its searches alone: %s", err->text);
    if (launcher.rank == 0) sb_print_warnings(stderr, warning.text);
    /* main has exported rank 0's strategy. */
    sb_status status = launcher.rank ? sb_export_search_strategy(invocation, err) : SB_OK;
    if (status == SB_OK) status = run_local_command(invocation, err);
    return print_failure(status, err);
}

/* Prints any error. `parse_status` is the result of parsing this rank's options. If the ranks
 * cannot communicate, identical copies are refused, but a script may have given each its own
 * search. */
static sb_status run_as_rank(sb_invocation *invocation, sb_status parse_status,
                             sb_launcher launcher, sb_error *err) {
    sb_signals_install_stop_handler();
    if (launcher.size == 1)
        return print_failure(parse_status == SB_OK ? search_as_only_rank(invocation, launcher, err)
                                                   : parse_status,
                             err);
    bool may_run_alone = launcher.script_pid && parse_status == SB_OK;
    sb_status status = sb_launcher_check_connection(launcher, err);
    if (status != SB_OK)
        return may_run_alone && !launcher.has_pmi ? search_independently(invocation, launcher, err)
                                                  : print_failure(status, err);

    sb_transport *transport;
    status = sb_mpi_init(launcher, &transport, err);
    const sb_comm world = sb_comm_get_world(transport);
    bool is_independent = status != SB_OK && world.size == 1 && may_run_alone;
    if (status == SB_OK) status = sb_comm_reduce_status(&world, parse_status, err);
    if (status == SB_OK &&
        sb_launcher_has_distinct_searches(launcher, &world, &invocation->search)) {
        is_independent = true;
        sb_error_set(err, "the ranks have different queries or outputs");
    }
    if (is_independent) {
        sb_launcher_mark_independent(launcher);
        sb_mpi_finalize(transport);
        return search_independently(invocation, launcher, err);
    }
    if (status == SB_OK) status = search_as_rank(invocation, launcher, transport, err);
    /* Print before the last collective call: the launcher kills all ranks as soon as one exits with
     * an error. */
    if (status != SB_OK && world.rank == 0) sb_print_error(err);
    transport->final_status = &status;
    sb_mpi_finalize(transport);
    return status;
}

/* Only searches are collective. An unknown command may be a misspelled search. */
static bool needs_mpi(const sb_invocation *invocation, sb_status parse_status) {
    return invocation->action == SB_ACTION_SEARCH ||
           (invocation->action == SB_ACTION_PRINT && parse_status != SB_OK);
}

static bool is_standard_stream(const char *path, const char *device) {
    return path && (!strcmp(path, "-") || !strcmp(path, device));
}

static bool reads_stdin(const sb_invocation *invocation) {
    if (invocation->action == SB_ACTION_BLAST_FORMATTER)
        return is_standard_stream(invocation->search.input.query, "/dev/stdin");
    if (is_standard_stream(invocation->masker.in, "/dev/stdin") ||
        is_standard_stream(invocation->makeprofiledb.in, "/dev/stdin"))
        return true;
    if (invocation->action == SB_ACTION_MAKEBLASTDB)
        return is_standard_stream(invocation->makeblastdb.in, "/dev/stdin");
    return invocation->action == SB_ACTION_BLASTDBCMD &&
           (is_standard_stream(invocation->blastdbcmd.entry_batch, "/dev/stdin") ||
            is_standard_stream(invocation->blastdbcmd.ipg_batch, "/dev/stdin") ||
            is_standard_stream(invocation->blastdbcmd.taxidlist, "/dev/stdin"));
}

static bool writes_result_to_stdout(const sb_invocation *invocation) {
    if (invocation->action == SB_ACTION_BLAST_FORMATTER)
        return is_standard_stream(invocation->search.run.out, "/dev/stdout");
    return invocation->action == SB_ACTION_PRINT ||
           is_standard_stream(invocation->masker.out, "/dev/stdout") ||
           (invocation->action == SB_ACTION_BLASTDBCMD &&
            is_standard_stream(invocation->blastdbcmd.out, "/dev/stdout"));
}

static bool is_stdin_null(void) {
    struct stat input, null;
    return !fstat(STDIN_FILENO, &input) && !stat("/dev/null", &null) &&
           sb_is_same_file(&input, &null);
}

/* Every rank runs its own command, except that identical commands that use stdin or stdout run on
 * rank 0 only: only rank 0 receives the job's stdin, and identical results would be interleaved on
 * its stdout. */
static sb_status run_independently(sb_invocation *invocation, sb_launcher launcher, char **argv,
                                   sb_error *err) {
    if (launcher.rank == 0) return run_local_command(invocation, err);
    if ((reads_stdin(invocation) || writes_result_to_stdout(invocation)) &&
        sb_launcher_replicates_command(argv))
        return SB_OK;
    if (reads_stdin(invocation) && is_stdin_null())
        return sb_fail(err, SB_EINPUT,
                       "rank %d has no standard input, which the launcher forwards to rank 0; "
                       "specify an input file",
                       launcher.rank);
    return run_local_command(invocation, err);
}

/* Opens /dev/null on closed standard descriptors, which files opened later would otherwise reuse.
 * The access mode is the opposite of the stream's, so that using it still fails. */
static void reserve_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    reserve_standard_streams();
    signal(SIGPIPE, SIG_DFL); /* exit silently on a closed pipe, even if the parent ignored it */
    signal(SIGXFSZ, SIG_IGN); /* exceeding RLIMIT_FSIZE is then a write error, like a full disk */
    sb_invocation invocation;
    sb_error err = {""};
    sb_status status = sb_options_parse(argc, argv, &invocation, &err);
    if (status == SB_OK) status = sb_redirect_log(&invocation, &err);
    /* Under a BLAST+ program name, launcher variables belong to the calling pipeline: ignore
     * them. */
    sb_launcher launcher = invocation.is_blast_alias ? (sb_launcher){} : sb_launcher_detect();
    if (status == SB_OK && launcher.rank == 0)
        status = sb_export_search_strategy(&invocation, &err);
    if (launcher.is_present && needs_mpi(&invocation, status)) {
        status = run_as_rank(&invocation, status, launcher, &err);
    } else {
        if (status == SB_OK) status = run_independently(&invocation, launcher, argv, &err);
        if (status != SB_OK) sb_print_error(&err);
    }
    sb_invocation_release(&invocation);
    return (int)status;
}
