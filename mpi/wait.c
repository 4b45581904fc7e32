#include "mpi/wait.h"

#include "engine/base/clock.h"

#include <time.h>

constexpr int TESTS_PER_SLEEP = 4; /* one MPI_Testany may only make partial progress */
static const double MAX_SLEEP_SECONDS = 1e-3;

int sb_wait_any(int request_count, MPI_Request *requests, double timeout, MPI_Status *status) {
    for (double start = sb_get_monotonic_time();;) {
        for (int i = 0; i < TESTS_PER_SLEEP; i++) {
            int index, is_complete;
            int code = MPI_Testany(request_count, requests, &index, &is_complete, status);
            status->MPI_ERROR = code;
            if (is_complete) return index;
            if (code != MPI_SUCCESS) return MPI_UNDEFINED;
        }
        double elapsed = sb_get_monotonic_time() - start;
        if (elapsed >= timeout) return MPI_UNDEFINED;
        /* Back off in proportion to `elapsed`, so that a short wait gains little latency. */
        nanosleep(
            &(struct timespec){.tv_nsec = 1 + (long)(1e9 * fmin(elapsed / 8, MAX_SLEEP_SECONDS))},
            nullptr);
    }
}
