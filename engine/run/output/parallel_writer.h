/* Implements -writer parallel. A group's master buffers its output chunks until rank 0, which knows
 * the sizes of all preceding chunks, sends their offsets; it then writes them through the
 * transport's MPI-IO. */
#pragma once

#include "engine/run/comm.h"

typedef struct sb_parallel_writer sb_parallel_writer;

/* Collective. Rank 0 passes the `path` of the file that it has opened. Returns false on all ranks
 * unless every master can open that same file; otherwise sets *out on the masters. */
bool sb_parallel_writer_open(const sb_comm *world, bool is_master, const char *path,
                             const char *scratch_directory, sb_parallel_writer **out);

sb_status sb_parallel_writer_buffer_chunk(sb_parallel_writer *writer, sb_output_chunk chunk,
                                          const char *text, sb_error *err);
sb_status sb_parallel_writer_write_chunk(sb_parallel_writer *writer, sb_output_chunk chunk,
                                         uint64_t offset, sb_error *err);
sb_status sb_parallel_writer_close(sb_parallel_writer *writer, sb_error *err); /* accepts nullptr */

/* Call it on rank 0 after all writers are closed: NFS guarantees that other hosts' writes are
 * visible only after an open(). */
void sb_refresh_nfs_cache(const char *path);
