#include "engine/run/launcher.h"

#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/path.h"
#include "engine/run/process_info.h"

#include <inttypes.h>
#include <limits.h>
#include <omp.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

/* Returns the value of the first environment variable in `names` that is set and not empty, or
 * -1. */
static int get_env_number(const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *value = getenv(names[i]);
        if (value && *value) return (int)SB_MIN(strtoul(value, nullptr, 10), INT_MAX);
    }
    return -1;
}

#define GET_ENV_NUMBER(...)                                                                        \
    get_env_number((const char *const[]){__VA_ARGS__}, countof(((const char *[]){__VA_ARGS__})))

/* A launcher inherits the variables of an enclosing srun, so those are read last. */
static sb_launcher read_launcher_variables(void) {
    const int open_mpi_rank = GET_ENV_NUMBER("OMPI_COMM_WORLD_RANK"),
              port_rank = getenv("PMI_PORT") ? GET_ENV_NUMBER("PMI_ID") : -1,
              pmi_rank = GET_ENV_NUMBER("PMI_RANK"), pmix_rank = GET_ENV_NUMBER("PMIX_RANK"),
              slurm_size = GET_ENV_NUMBER("SLURM_STEP_NUM_TASKS");
    sb_launcher launcher = {.is_present = true, .has_pmi = true};
    if (open_mpi_rank >= 0) {
        launcher.rank = open_mpi_rank;
        launcher.size = GET_ENV_NUMBER("OMPI_COMM_WORLD_SIZE");
        launcher.is_single_host =
            launcher.size > 0 && launcher.size == GET_ENV_NUMBER("OMPI_COMM_WORLD_LOCAL_SIZE");
    } else if (port_rank >= 0) {
        /* Hydra's -pmi-port reports only the number of ranks on this host. */
        int min_size = SB_MAX(GET_ENV_NUMBER("MPI_LOCALNRANKS"), port_rank + 1);
        launcher.rank = port_rank;
        launcher.size = min_size > 1 ? min_size : 0;
    } else if (pmi_rank >= 0) {
        launcher.rank = pmi_rank;
        launcher.size = GET_ENV_NUMBER("PMI_SIZE");
    } else if (pmix_rank >= 0) {
        const char *job_name = getenv("PMIX_NAMESPACE");
        launcher.rank = pmix_rank;
        if (job_name && strstr(job_name, "slurm") == job_name) launcher.size = slurm_size;
    } else {
        launcher =
            (sb_launcher){slurm_size > 1, GET_ENV_NUMBER("SLURM_PROCID"), .size = slurm_size};
    }
    launcher.rank = SB_MAX(launcher.rank, 0);
    launcher.size = SB_MAX(launcher.size, 0);
    return launcher;
}

/* Returns whether `pid` was started as the same rank of the same launch as this process. */
static bool is_same_rank(pid_t pid) {
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_ID",       "PMI_RANK",     "PMI_FD", "PMIX_RANK",
        "PMIX_NAMESPACE",       "SLURM_PROCID", "SLURM_STEP_ID"};
    SB_AUTO_FREE sb_buffer environment = sb_process_read_file(pid, "environ");
    bool has_variable = false;
    for (size_t i = 0; i < countof(names); i++) {
        const char *expected = getenv(names[i]),
                   *actual = sb_process_find_variable(&environment, names[i]);
        if (strcmp(expected ? expected : "", actual ? actual : "") != 0) return false;
        has_variable |= actual != nullptr;
    }
    return has_variable;
}

static bool is_mpi_program(pid_t pid) {
    SB_AUTO_FREE sb_buffer mappings = sb_process_read_file(pid, "maps");
    return strstr(mappings.data, "/libmpi");
}

/* srun --pty attaches only task 0 to the terminal. If that is an interactive shell, it starts each
 * command in a new process group, and the shells of the other tasks have exited. */
static bool is_interactive_command(sb_launcher launcher) {
    return getenv("SLURM_PTY_PORT") && launcher.rank == 0 &&
           (!launcher.has_pmi ||
            (launcher.script_pid == getsid(0) && launcher.script_pid != getpgrp()));
}

/* The marker is an empty file. Open MPI and Slurm delete PMIX_SERVER_TMPDIR when the job ends. */
static sb_buffer build_marker_path(pid_t script_pid) {
    sb_buffer path = {};
    sb_put_format(&path, "%s/scatterblast-independent-%d-%" PRIu64,
                  sb_get_temporary_directory(getenv("PMIX_SERVER_TMPDIR")), script_pid,
                  sb_process_read_info(script_pid).start_time);
    sb_buffer_get_string(&path);
    return path;
}

static bool is_marked_independent(pid_t script_pid) {
    SB_AUTO_FREE sb_buffer path = build_marker_path(script_pid);
    struct stat marker;
    return !lstat(path.data, &marker) && marker.st_uid == geteuid();
}

void sb_launcher_mark_independent(sb_launcher launcher) {
    if (!launcher.script_pid) return;
    SB_AUTO_FREE sb_buffer path = build_marker_path(launcher.script_pid);
    mknod(path.data, S_IFREG | S_IRUSR, 0); /* on failure, the next search compares again */
}

sb_launcher sb_launcher_detect(void) {
    sb_launcher launcher = read_launcher_variables();
    const char *forced = getenv("SCATTERBLAST_MPI");
    if (forced && !strcmp(forced, "yes"))
        return (sb_launcher){true, launcher.rank, .has_pmi = true};
    if (!launcher.is_present || (forced && !strcmp(forced, "no"))) return (sb_launcher){};
    for (pid_t pid = getppid(); is_same_rank(pid); pid = sb_process_read_info(pid).parent_pid) {
        if (is_mpi_program(pid)) return (sb_launcher){}; /* it is the rank */
        launcher.script_pid = pid;
    }
    bool is_independent = is_interactive_command(launcher) ||
                          (launcher.script_pid && is_marked_independent(launcher.script_pid));
    return is_independent ? (sb_launcher){} : launcher;
}

sb_status sb_launcher_check_connection(sb_launcher launcher, sb_error *err) {
    if (!launcher.has_pmi)
        return sb_fail(
            err, SB_EINPUT,
            "srun started %d tasks without an MPI plugin; pass it --mpi=pmix, or use mpirun",
            launcher.size);
    struct pollfd connection = {.fd = GET_ENV_NUMBER("PMI_FD")};
    if (poll(&connection, 1, 0) <= 0) return SB_OK;
    return sb_fail(err, SB_EINPUT,
                   "the launcher's connection PMI_FD is closed, as it is after one MPI program; "
                   "pass mpiexec -pmi-port, or launch each search separately");
}

/* Appends `path`, or the path of the regular file to which standard stream `fd` is redirected. */
static void put_stream_path(sb_buffer *text, const char *path, int fd) {
    struct stat file_status;
    bool is_redirected =
        !strcmp(path, "-") && !fstat(fd, &file_status) && S_ISREG(file_status.st_mode);
    SB_AUTO_FREE char *target =
        is_redirected ? realpath(fd == STDIN_FILENO ? "/dev/stdin" : "/dev/stdout", nullptr)
                      : nullptr;
    sb_put_format(text, "%s\n", target ? target : path);
}

static bool has_input_pipe_from_script(sb_launcher launcher) {
    SB_AUTO_FREE sb_buffer path = {};
    sb_put_format(&path, "/proc/%d/fd/%d", launcher.script_pid, STDIN_FILENO);
    struct stat input, script_input;
    return !fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode) &&
           !stat(sb_buffer_get_string(&path), &script_input) &&
           !sb_is_same_file(&input, &script_input);
}

static bool equals_root_text(const sb_comm *comm, const char *text) {
    return sb_comm_equals_root_value(comm, sb_compute_hash(0, text, strlen(text)));
}

bool sb_launcher_has_distinct_searches(sb_launcher launcher, const sb_comm *world,
                                       const sb_search_options *options) {
    SB_AUTO_FREE sb_buffer text = {};
    put_stream_path(&text, options->input.query, STDIN_FILENO);
    put_stream_path(&text, options->run.out, STDOUT_FILENO);
    if (!strcmp(options->run.out, "-")) { /* with one -out file, different options are an error */
        sb_put_text(&text, options->canonical_text);
        if (!strcmp(options->input.query, "-") && has_input_pipe_from_script(launcher))
            sb_put_format(&text, "%d", world->rank);
    }
    bool is_same = equals_root_text(world, sb_buffer_get_string(&text));
    /* Only scripts on one host are compared: another host may lack the working directory. */
    sb_comm host_comm =
        sb_comm_split(world, launcher.script_pid ? world->transport->host_index : -1);
    if (host_comm.size) {
        SB_AUTO_FREE char *output_path = sb_path_make_absolute(options->run.out);
        is_same &= equals_root_text(&host_comm, output_path);
    }
    sb_comm_release(&host_comm);
    return !sb_comm_allreduce_and(world, is_same);
}

bool sb_launcher_replicates_command(char **argv) {
    const char *command = getenv("OMPI_COMMAND"), *arguments = getenv("OMPI_ARGV");
    if (!command || !arguments || GET_ENV_NUMBER("OMPI_NUM_APP_CTX") != 1 ||
        strcmp(sb_path_get_basename(command), sb_path_get_basename(argv[0])) != 0)
        return false;
    sb_buffer joined = {};
    for (int i = 1; argv[i]; i++) sb_put_format(&joined, i > 1 ? " %s" : "%s", argv[i]);
    bool is_equal = !strcmp(sb_buffer_get_string(&joined), arguments);
    free(joined.data);
    return is_equal;
}

/* Open MPI 5 does not export its options, so they are read from the command line of mpirun, which
 * is visible only to the ranks on its host. */
static bool is_prterun_without_binding(pid_t launcher_pid) {
    static const char *const options[] = {"-bind-to",       "-map-by",       "-cpu-list",
                                          "-cpu-set",       "-cpus-per-",    "rankfile",
                                          "binding_policy", "mapping_policy"};
    SB_AUTO_FREE sb_buffer command = sb_process_read_file(launcher_pid, "cmdline");
    if (strcmp(sb_path_get_basename(command.data), "prterun") != 0) return false;
    for (size_t i = 0; i < countof(options); i++)
        if (memmem(command.data, command.count, options[i], strlen(options[i]))) return false;
    const char *mapping = getenv("PRTE_MCA_rmaps_default_mapping_policy");
    return !mapping || !strcasecmp(mapping, ":oversubscribe");
}

/* Collective. Returns whether Open MPI applied its default binding, which is one core if there are
 * few ranks. Other launchers do not report whether a binding was requested, so their bindings are
 * kept. */
static bool has_default_binding(const sb_comm *world, pid_t launcher_pid) {
    bool is_open_mpi_5_default =
        !sb_comm_allreduce_and(world, !is_prterun_without_binding(launcher_pid));
    return (is_open_mpi_5_default || getenv("OMPI_MCA_orte_bound_at_launch")) &&
           GET_ENV_NUMBER("OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set",
                          "OMPI_MCA_hwloc_base_cpu_list", "OMPI_MCA_rmaps_base_mapping_policy",
                          "OMPI_MCA_rmaps_base_cpus_per_rank", "OMPI_MCA_orte_rankfile",
                          "PRTE_MCA_hwloc_default_binding_policy",
                          "PRTE_MCA_hwloc_default_cpu_list") < 0;
}

static cpu_set_t get_cpu_affinity(pid_t pid) {
    cpu_set_t cpus;
    if (sched_getaffinity(pid, sizeof cpus, &cpus)) CPU_ZERO(&cpus);
    return cpus;
}

static int choose_thread_count(const sb_comm *world, const sb_comm *host_comm,
                               const sb_search_options *options, const cpu_set_t *allowed_cpus) {
    /* A launch through ssh does not export the variable to other hosts, so use rank 0's as the
     * fallback. */
    int local_request = GET_ENV_NUMBER("OMP_NUM_THREADS"), root_request = local_request;
    sb_comm_broadcast_value(world, &root_request, sizeof root_request);
    SB_AUTO_FREE cpu_set_t *rank_cpus =
        sb_comm_allgather(host_comm, allowed_cpus, sizeof *allowed_cpus);
    cpu_set_t host_cpus = {};
    for (int rank = 0; rank < host_comm->size; rank++)
        CPU_OR(&host_cpus, &host_cpus, &rank_cpus[rank]);
    if (options->run.num_threads) return options->run.num_threads;
    if (local_request > 0 || root_request > 0)
        return SB_MIN(local_request > 0 ? local_request : root_request, SB_MAX_THREADS);
    int cpus_per_rank = SB_MIN(CPU_COUNT(&host_cpus) / host_comm->size, CPU_COUNT(allowed_cpus));
    return sb_limit_thread_count(cpus_per_rank, host_comm->size);
}

void sb_launcher_assign_resources(sb_launcher launcher, const sb_comm *world,
                                  const sb_search_options *options, sb_resources *resources) {
    sb_comm host_comm = sb_comm_split(world, world->transport->host_index);
    pid_t launcher_pid =
        launcher.script_pid ? sb_process_read_info(launcher.script_pid).parent_pid : getppid();
    cpu_set_t rank_cpus = get_cpu_affinity(0), script_cpus = get_cpu_affinity(launcher.script_pid),
              launcher_cpus = get_cpu_affinity(launcher_pid);
    bool may_widen = has_default_binding(world, launcher_pid) &&
                     CPU_EQUAL(&rank_cpus, &script_cpus) &&
                     CPU_COUNT(&launcher_cpus) > CPU_COUNT(&rank_cpus);
    int thread_count =
        choose_thread_count(world, &host_comm, options, may_widen ? &launcher_cpus : &rank_cpus);
    bool is_oversubscribed =
        thread_count > omp_get_num_procs() && CPU_COUNT(&launcher_cpus) > omp_get_num_procs();
    if (is_oversubscribed && may_widen) {
        /* Set it on every thread, since OMP_PROC_BIND pins threads when they are created. */
#pragma omp parallel num_threads(thread_count)
        sched_setaffinity(0, sizeof launcher_cpus, &launcher_cpus);
    }
    if (!sb_comm_allreduce_and(world, !is_oversubscribed || may_widen))
        sb_print_warnings(resources->log,
                          "a rank is bound to fewer CPUs than it has threads; pass the "
                          "launcher --bind-to none, or assign more CPUs per rank");
    resources->thread_count = thread_count;
    size_t memory_limit = sb_comm_allreduce_min(
        world, sb_compute_memory_limit(options, thread_count, host_comm.size));
    resources->memory = sb_compute_memory_budget(memory_limit, true);
    sb_comm_release(&host_comm);
}
