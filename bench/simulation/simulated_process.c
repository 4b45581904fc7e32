/* The simulated process: main, and mocks of the clock, the MPI waits and the database. */
#include "bench/simulation/costs.h"
#include "bench/simulation/mock.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/cli/options.h"
#include "engine/db/serialized_fragment.h"
#include "engine/run/driver.h"
#include "engine/run/identity.h"
#include "mpi/transport.h"
#include "mpi/wait.h"

#include <arpa/inet.h>
#include <omp.h>
#include <sys/mman.h>
#include <time.h>

/* Bytes per second: of storing a received fragment, of writing a file, and of one thread's hash. */
static const double STORE_RATE = 1e9, WRITE_RATE = 1e9, HASH_RATE = 3e9;
static const double MIN_SLEEP_SECONDS = 50e-6, MAX_SLEEP_SECONDS = 1e-3, MESSAGE_SECONDS = 60e-6;

constexpr int MAX_RANKS = 2048;
constexpr int VIEW_BYTES = 1 << 30;
constexpr int READ_AHEAD = 1 << 20;

/* Per-rank state is indexed by rank, because simulated ranks share global variables. */
typedef struct {
    double mapped_bytes, read_bytes;
} reader_state;

static reader_state *get_rank_reader(void) {
    static reader_state readers[MAX_RANKS];
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return &readers[rank];
}

const sb_simulation_model *sb_get_simulation_model(void) {
    static sb_simulation_model model;
    if (model.scale > 0) return &model;
    char *text = getenv("SB_SIMULATION_MODEL");
    if (!text) abort();
    model.scale = strtod(text, &text);
    model.thread_speedup = strtod(text, &text);
    model.reader_rate = strtod(text, &text);
    model.storage_rate = strtod(text, &text);
    return &model;
}

void sb_simulate_delay(double seconds) { /* smpicc makes nanosleep advance simulated time */
    struct timespec duration = {(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};
    nanosleep(&duration, nullptr);
}

static void simulate_transfer(double byte_count, double rate) {
    sb_simulate_delay(byte_count * sb_get_simulation_model()->scale / rate);
}

double sb_compute_database_fraction(double byte_count) {
    return byte_count * sb_get_simulation_model()->scale /
           (double)sb_get_calibrated_costs()->database.byte_count;
}

/* The readers of all fragments start together, and divide the server's bandwidth in proportion to
 * their fragment sizes. */
void sb_simulate_read(double byte_count) {
    reader_state *reader = get_rank_reader();
    byte_count = fmin(byte_count, reader->mapped_bytes - reader->read_bytes);
    if (byte_count <= 0) return;
    reader->read_bytes += byte_count;
    const sb_simulation_model *model = sb_get_simulation_model();
    simulate_transfer(
        byte_count, fmin(model->reader_rate,
                         model->storage_rate * sb_compute_database_fraction(reader->mapped_bytes)));
}

/* Plans the whole job, and converts its batch sizes to those of the simulated queries. */
SB_DECLARE_REAL(plan_init);
static sb_status plan_init(const sb_search_setup *setup, const sb_resources *resources,
                           int rank_count, sb_queries **queries, sb_plan *plan, sb_error *err) {
    SB_TRY(real_plan_init(setup, resources, rank_count, queries, plan, err));
    const uint64_t scale = (uint64_t)sb_get_simulation_model()->scale;
    const sb_query_totals simulated_totals = plan->queries;
    sb_query_totals totals = simulated_totals;
    totals.count *= scale;
    totals.cost *= scale;
    sb_resources rank_resources = *resources;
    rank_resources.thread_count = sb_get_calibrated_costs()->thread_count;
    *plan = sb_plan_compute(setup, &rank_resources, rank_count, totals);
    plan->queries = simulated_totals;
    plan->batch_sizes.fixed_cost /= scale;
    plan->batch_sizes.max_cost /= scale;
    plan->max_batch_queries /= scale;
    return SB_OK;
}
SB_MOCK(plan_init);

/* Writes the output and its journal. Ranks share one thread, so none may sleep in an OpenMP loop.
 */
SB_DECLARE_REAL(pwrite_all);
static bool pwrite_all(int fd, const void *bytes, size_t size, uint64_t offset) {
    if (!omp_get_level()) simulate_transfer((double)size, WRITE_RATE);
    return real_pwrite_all(fd, bytes, size, offset);
}
SB_MOCK(pwrite_all);

static uint64_t identity_hash_fragment(const sb_fragment *fragment, size_t, size_t part_count,
                                       int) {
    sb_simulate_read(INFINITY);
    simulate_transfer((double)sb_fragment_count_bytes(fragment) / (double)part_count,
                      HASH_RATE * sb_get_simulation_model()->thread_speedup);
    return 0;
}
SB_MOCK(identity_hash_fragment);

double simgrid_get_clock(void); /* unlike MPI_Wtime, it makes no system call */

static double get_monotonic_time(void) { return simgrid_get_clock(); }
SB_MOCK(get_monotonic_time);

/* Simulating every sleep would be too slow, so the rank wakes late by half of its last sleep
 * interval. */
static int simulate_wait(int request_count, MPI_Request *requests, double timeout,
                         MPI_Status *status) {
    int index, is_complete;
    if (timeout == 0) {
        MPI_Testany(request_count, requests, &index, &is_complete, status);
        if (is_complete) return index;
        /* SMPI starts to transfer even a small message only after its receive is posted. */
        sb_simulate_delay(MESSAGE_SECONDS);
        MPI_Testany(request_count, requests, &index, &is_complete, status);
        return is_complete ? index : MPI_UNDEFINED;
    }
    double start = simgrid_get_clock();
    MPI_Waitany(request_count, requests, &index, status);
    double elapsed = simgrid_get_clock() - start;
    if (elapsed > 0)
        sb_simulate_delay((MIN_SLEEP_SECONDS + fmin(elapsed / 8, MAX_SLEEP_SECONDS)) / 2);
    return index;
}

static int wait_any(int request_count, MPI_Request *requests, double timeout, MPI_Status *status) {
    const int index = simulate_wait(request_count, requests, timeout, status);
    status->MPI_ERROR = MPI_SUCCESS;
    return index;
}
SB_MOCK(wait_any);

void *smpi_shared_malloc(size_t size, const char *file, int line);

/* Replaces sb_alloc in tree_broadcast.c only, so that SimGrid does not copy the blocks. */
void *sb_alloc_uncopied(size_t count, size_t size) { /* NOLINT(misc-use-internal-linkage) */
    return smpi_shared_malloc(count * size, __FILE__, __LINE__);
}

/* Each volume view is one sequence of zeros, in pages that use no physical memory. */
static void add_views(sb_fragment *fragment, uint64_t byte_count) {
    static const uint8_t *zeros;
    if (!zeros) zeros = mmap(nullptr, VIEW_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (uint64_t position = 0; position < byte_count; position += VIEW_BYTES) {
        uint32_t *offsets = SB_NEW(uint32_t, 2);
        offsets[1] = htonl((uint32_t)SB_MIN(byte_count - position, VIEW_BYTES));
        SB_PUSH(*fragment, (sb_volume){.protein = true,
                                       .sequence_count = 1,
                                       .header_offsets = zeros,
                                       .sequence_offsets = (uint8_t *)offsets,
                                       .headers = zeros,
                                       .sequences = zeros});
    }
}

static sb_status database_open(const sb_database_request *request, sb_database **out,
                               sb_error *err) {
    (void)request, (void)err;
    *out = sb_alloc(1, 1);
    return SB_OK;
}
SB_MOCK(database_open);

static void database_close(sb_database *database) { free(database); }
SB_MOCK(database_close);

static const sb_database_info *database_get_info(const sb_database *database) {
    (void)database;
    return &sb_get_calibrated_costs()->database;
}
SB_MOCK(database_get_info);

static const char *database_get_warnings(const sb_database *database) {
    (void)database;
    return "";
}
SB_MOCK(database_get_warnings);

static bool database_has_file(const sb_database *database, const char *path) {
    (void)database, (void)path;
    return false;
}
SB_MOCK(database_has_file);

static sb_status database_check_unchanged(const sb_database *database, sb_error *err) {
    (void)database, (void)err;
    return SB_OK;
}
SB_MOCK(database_check_unchanged);

static sb_status database_get_fragment(const sb_database *database, size_t first, size_t end,
                                       size_t count, sb_fragment *fragment, sb_error *err) {
    (void)database, (void)err;
    uint64_t bytes = sb_get_calibrated_costs()->database.byte_count * (end - first) / count /
                     (uint64_t)sb_get_simulation_model()->scale;
    get_rank_reader()->mapped_bytes += (double)bytes;
    add_views(fragment, bytes);
    return SB_OK;
}
SB_MOCK(database_get_fragment);

static void fragment_serialize(const sb_fragment *fragment, sb_write_callback *sink, void *state) {
    for (const sb_volume *view = fragment->data; view != fragment->data + fragment->count; view++)
        for (size_t position = 0, size = sb_volume_get_sequence_offset(view, 1); position < size;
             position += READ_AHEAD) {
            sb_simulate_read((double)SB_MIN(size - position, READ_AHEAD));
            sink(state, view->sequences, SB_MIN(size - position, READ_AHEAD));
        }
}
SB_MOCK(fragment_serialize);

static sb_status fragment_file_create(sb_fragment_file *file, const char *scratch_directory,
                                      sb_error *err) {
    (void)scratch_directory, (void)err;
    *file = SB_NO_FRAGMENT_FILE;
    return SB_OK;
}
SB_MOCK(fragment_file_create);

static void fragment_file_write(sb_fragment_file *file, const void *bytes, size_t size,
                                uint64_t offset) {
    (void)bytes, (void)offset;
    file->storage.file_size += size;
    simulate_transfer((double)size, STORE_RATE);
}
SB_MOCK(fragment_file_write);

static sb_status fragment_file_map(sb_fragment_file *file, bool is_protein, sb_fragment *fragment,
                                   sb_error *err) {
    (void)is_protein, (void)err;
    add_views(fragment, file->storage.file_size);
    return SB_OK;
}
SB_MOCK(fragment_file_map);

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    sb_transport *transport = sb_mpi_transport_create();
    sb_invocation invocation;
    sb_signal_state signal_state = {};
    sb_error err;
    sb_status status = sb_options_parse(argc, argv, &invocation, &err);
    const size_t memory_limit =
        sb_compute_memory_limit(&invocation.search, sb_get_calibrated_costs()->thread_count, 1);
    sb_resources resources = {.thread_count = 1,
                              .memory = sb_compute_memory_budget(memory_limit, true),
                              .isa = sb_isa_get_fastest(),
                              .signal_state = &signal_state};
    resources.memory.result_chunk /= (size_t)sb_get_simulation_model()->scale;
    if (status == SB_OK) status = sb_run_search(transport, &invocation.search, &resources, &err);
    if (status != SB_OK && transport->rank == 0) fprintf(stderr, "%s\n", err.text);
    sb_invocation_release(&invocation);
    MPI_Barrier(MPI_COMM_WORLD);
    sb_mpi_transport_destroy(transport);
    MPI_Finalize();
    return (int)status;
}
