/* Waits for MPI requests by polling and sleeping. MPI's waits spin, which would take a core from
 * the ranks and threads that have work. */
#pragma once

#include <math.h>
#include <mpi.h>

#define SB_NO_TIMEOUT INFINITY

/* As MPI_Waitany, but returns MPI_UNDEFINED after `timeout` seconds, which may be 0, or
 * if an error completes no request. Sets status->MPI_ERROR. */
int sb_wait_any(int request_count, MPI_Request *requests, double timeout, MPI_Status *status);

static inline MPI_Status sb_wait_request(MPI_Request *request) {
    MPI_Status status;
    sb_wait_any(1, request, SB_NO_TIMEOUT, &status);
    return status;
}
