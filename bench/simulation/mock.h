/* Under SimGrid, the MPI and run-loop code runs unmodified, with real messages, merges and output.
 * Only the search, the formatter and the database contents are mocks, which advance simulated time
 * instead. */
#pragma once

/* Makes the static function `name` replace sb_name at link time: see --wrap in ld's manual. */
#define SB_MOCK(name)                                                                              \
    extern typeof(sb_##name) __wrap_sb_##name __attribute__((alias(#name))) /* NOLINT */

/* Declares real_NAME, the function that SB_MOCK(NAME) replaces. */
#define SB_DECLARE_REAL(name) extern typeof(sb_##name) real_##name __asm__("__real_sb_" #name)

/* The parameters that scaling.py sets in the environment. */
typedef struct {
    /* The job has this many times the simulated queries and database bytes. Every message is that
     * much smaller than in the job, and every link, disk and core that much slower. */
    double scale;
    double thread_speedup;            /* of a rank's search over one thread */
    double reader_rate, storage_rate; /* bytes per second of one host, and of all hosts together */
} sb_simulation_model;

const sb_simulation_model *sb_get_simulation_model(void);

void sb_simulate_delay(double seconds);

/* Returns the fraction of the database that `byte_count` simulated bytes represent. */
double sb_compute_database_fraction(double byte_count);

/* Simulates demand paging: delays for reading `byte_count` of the bytes that this rank has mapped
 * and not yet read. */
void sb_simulate_read(double byte_count);
