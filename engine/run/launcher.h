/* Detects an MPI launcher, and divides a host's CPUs and memory among its
 * ranks. */
#pragma once

#include "engine/run/comm.h"
#include "engine/run/resources.h"

#include <sys/types.h>

typedef struct {
    bool is_present;
    int rank, size; /* from the launcher's environment variables; size is 0 if unknown */
    bool is_single_host;
    bool has_pmi;     /* false for srun without an MPI plugin, whose tasks cannot communicate */
    pid_t script_pid; /* the process that the launcher started, or 0 if it is this one */
} sb_launcher;

/* Reports no launcher to a process that has only inherited a rank's variables: from an interactive
 * shell, from an MPI program, or from a script that is marked as independent. SCATTERBLAST_MPI=yes
 * or no overrides the detection. */
sb_launcher sb_launcher_detect(void);

/* Fails if MPI cannot be initialized under `launcher`. */
sb_status sb_launcher_check_connection(sb_launcher launcher, sb_error *err);

/* Collective. Returns whether the ranks were given different query files or outputs. */
bool sb_launcher_has_distinct_searches(sb_launcher launcher, const sb_comm *world,
                                       const sb_search_options *options);

/* Makes the script's later searches run without MPI, since the other ranks' scripts may start fewer
 * of them. */
void sb_launcher_mark_independent(sb_launcher launcher);

/* Returns true if the launcher itself started every rank with exactly this `argv`. Returns false if
 * a wrapper script did, or if that is unknown: only Open MPI's launcher reports it. */
bool sb_launcher_replicates_command(char **argv);

/* Collective. Sets the thread count and the memory budget in `resources`, and widens the launcher's
 * default CPU binding if it has fewer CPUs than threads. */
void sb_launcher_assign_resources(sb_launcher launcher, const sb_comm *world,
                                  const sb_search_options *options, sb_resources *resources);

/* Only main calls these two. The executable links either mpi/ or engine/cli/without_mpi.c, and both
 * define them. They are collective. sb_mpi_init sets *transport whatever its status, and the caller
 * must pass that to sb_mpi_finalize. */
sb_status sb_mpi_init(sb_launcher launcher, sb_transport **transport, sb_error *err);
void sb_mpi_finalize(sb_transport *transport);
