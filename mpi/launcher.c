/* Starts and ends MPI. Its default error handler stays installed, so an MPI error aborts the job
 * and is never returned. */
#include "engine/run/launcher.h"

#include "mpi/transport.h"

#include <fcntl.h>
#include <mpi.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/file.h>
#include <unistd.h>

sb_status sb_mpi_init(sb_launcher launcher, sb_transport **transport, sb_error *err) {
    /* On a single host, this saves Open MPI 0.2 s of probing for network adapters. */
    if (launcher.is_single_host) setenv("OMPI_MCA_pml", "ob1", 0);
    /* Shared file pointers are not used, and this component overflows a buffer on a long path. */
    setenv("OMPI_MCA_sharedfp", "^lockedfile", 0);
    /* PMIx's shared-memory store fails in the second MPI program that a script runs. All ranks must
     * use the same store, even if a script starts only some of them. */
    setenv("PMIX_MCA_gds", "hash", 0);
    int thread_level;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_level);
    *transport = sb_mpi_transport_create();
    sb_comm world = sb_comm_get_world(*transport);
    if (launcher.size > 1 && world.size == 1)
        return sb_fail(
            err, SB_EINPUT,
            "several processes were started, but not by a launcher of the MPI library that "
            "scatterblast was built with; use that library's mpirun");
    sb_status status = SB_OK;
    if (thread_level < MPI_THREAD_FUNNELED)
        status = sb_fail(err, SB_EENGINE, "this MPI library does not allow threads");
    return sb_comm_reduce_status(&world, status, err);
}

/* PMIx leaves Nagle's algorithm enabled on its connection to the launcher, so MPI_Finalize waits
 * 40 ms for a delayed ACK. It does not expose the descriptor, which is among the first that
 * MPI_Init opens; the call fails on any that is not a TCP socket. */
static void disable_nagle_algorithm(void) {
    constexpr int MAX_DESCRIPTOR = 64;
    for (int fd = STDERR_FILENO + 1; fd <= MAX_DESCRIPTOR; fd++)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/* A PMIx server removes a disconnecting rank from its pending fences, even from one that a script's
 * next search has already entered, and that search then hangs in MPI_Init. The lock on the server's
 * directory therefore delays each rank's exit until all ranks of its host have disconnected. */
void sb_mpi_finalize(sb_transport *transport) {
    const sb_comm world = sb_comm_get_world(transport);
    const char *server_directory = getenv("PMIX_SERVER_TMPDIR");
    int lock_fd = server_directory ? open(server_directory, O_RDONLY | O_CLOEXEC) : -1;
    if (lock_fd >= 0) flock(lock_fd, LOCK_SH);
    sb_comm_barrier(&world); /* MPI_Finalize would spin while it waits */
    sb_mpi_transport_destroy(transport);
    disable_nagle_algorithm();
    MPI_Finalize();
    if (lock_fd < 0) return;
    flock(lock_fd, LOCK_EX); /* releases the shared lock before it blocks */
    close(lock_fd);
}
