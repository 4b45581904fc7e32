#include "mpi/fault_tolerance.h"

#ifdef MPI_ERR_PROC_FAILED

#include <mpi-ext.h>

bool sb_enable_fault_tolerance(MPI_Comm comm) {
    int *is_enabled, has_attribute;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_FT, &is_enabled, &has_attribute);
    if (!has_attribute || !*is_enabled) return false;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return true;
}

sb_rank_list sb_acknowledge_failures(MPI_Comm comm, int code) {
    int error_class, dead_count, acknowledged_count;
    MPI_Error_class(code, &error_class);
    if (error_class != MPI_ERR_PROC_FAILED && error_class != MPI_ERR_PROC_FAILED_PENDING)
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
    MPI_Group all_ranks, dead_ranks;
    MPI_Comm_group(comm, &all_ranks);
    MPIX_Comm_get_failed(comm, &dead_ranks);
    MPI_Group_size(dead_ranks, &dead_count);
    MPIX_Comm_ack_failed(comm, dead_count, &acknowledged_count);
    sb_rank_list ranks = {};
    for (int index = 0; index < dead_count; index++) {
        int rank;
        MPI_Group_translate_ranks(dead_ranks, 1, &index, all_ranks, &rank);
        SB_PUSH(ranks, rank);
    }
    MPI_Group_free(&dead_ranks);
    MPI_Group_free(&all_ranks);
    return ranks;
}

#else

bool sb_enable_fault_tolerance(MPI_Comm) { return false; }

sb_rank_list sb_acknowledge_failures(MPI_Comm comm, int code) {
    MPI_Comm_call_errhandler(comm, code);
    return (sb_rank_list){};
}

#endif
