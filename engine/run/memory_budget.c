#include "engine/run/memory_budget.h"

#include "engine/base/spill_buffer.h"

static constexpr size_t BASE_BYTES = 40 << 20; /* code, libraries and spill buffers */
static constexpr size_t MPI_BYTES = 16 << 20;  /* libraries, shared memory and I/O buffers */
static constexpr size_t MAX_RESULT_CHUNK_BYTES = 96 << 20;
static constexpr size_t RESULT_COPIES = 3;
static constexpr size_t MAX_MAPPED_SPILL_BYTES = 128 << 20;
static constexpr size_t MAX_BATCH_TITLE_BYTES = 32 << 20;

sb_memory_budget sb_compute_memory_budget(size_t limit, bool uses_mpi) {
    const size_t usable = limit - (uses_mpi ? SB_MIN(MPI_BYTES, limit / 4) : 0);
    const size_t result_chunk = SB_MIN(usable / 24, MAX_RESULT_CHUNK_BYTES);
    const size_t results = RESULT_COPIES * result_chunk;
    return (sb_memory_budget){.limit = limit,
                              .search = usable - SB_MIN(BASE_BYTES + results, usable / 2),
                              .results = results,
                              .result_chunk = result_chunk,
                              .mapped_spill =
                                  SB_MIN(SB_MAX(usable, BASE_BYTES) / 16, MAX_MAPPED_SPILL_BYTES),
                              .batch_titles = SB_MIN(usable / 32, MAX_BATCH_TITLE_BYTES),
                              .converted_fasta = SB_MAX(usable / 8, (size_t)SB_SPILL_BUFFER_MEMORY),
                              .received_fragment = limit / 4,
                              .large_fragment = SB_MAX(usable / 8, BASE_BYTES),
                              .release_threshold = usable / 4 * 3,
                              .min_released_bytes = limit / 8};
}
