/* Replaces mpi/ in a build without MPI. */
#include "engine/run/launcher.h"

sb_status sb_mpi_init(sb_launcher launcher, sb_transport **transport, sb_error *err) {
    *transport = SB_NEW(sb_transport, 1);
    **transport = SB_LOOPBACK_TRANSPORT;
    return sb_fail(err, SB_EINPUT,
                   "this scatterblast was built without MPI, so it cannot run as rank %d of an MPI "
                   "job; use a build with MPI",
                   launcher.rank);
}

void sb_mpi_finalize(sb_transport *transport) {
    sb_transport_release(transport);
    free(transport);
}
