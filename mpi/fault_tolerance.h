/* Detects dead ranks through Open MPI 5's User-Level Failure Mitigation (mpirun --with-ft ulfm).
 * Without it, the launcher ends the job when a rank dies. */
#pragma once

#include "engine/base/memory.h"

#include <mpi.h>

typedef SB_ARRAY(int) sb_rank_list;

/* Returns whether the job outlives a dead rank. If so, calls on `comm` return their errors. */
bool sb_enable_fault_tolerance(MPI_Comm comm);

/* Acknowledges the failures that caused error `code` on `comm`, and returns all dead ranks; the
 * caller frees the data. Aborts the job if `code` is any other error. */
sb_rank_list sb_acknowledge_failures(MPI_Comm comm, int code);
