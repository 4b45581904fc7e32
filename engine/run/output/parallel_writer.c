#include "engine/run/output/parallel_writer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint64_t first_query;
    uint64_t offset; /* in the spill buffer */
} buffered_chunk;

/* Identifies a file across hosts. It omits the device number, which differs between the hosts that
 * mount one file system. */
typedef struct {
    uint64_t inode, size, seconds, nanoseconds;
} file_identity;

struct sb_parallel_writer {
    char path[PATH_MAX];
    const sb_transport_operations *operations;
    sb_shared_file *file;
    sb_spill_buffer spill_buffer;
    SB_ARRAY(buffered_chunk) chunks;
};

static file_identity get_file_identity(const char *path) {
    struct stat file_status = {};
    int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC); /* open() refreshes the NFS cache */
    if (fd < 0) return (file_identity){};
    fstat(fd, &file_status);
    close(fd);
    return (file_identity){file_status.st_ino, (uint64_t)file_status.st_size,
                           (uint64_t)file_status.st_mtim.tv_sec,
                           (uint64_t)file_status.st_mtim.tv_nsec};
}

void sb_refresh_nfs_cache(const char *path) { get_file_identity(path); }

static void destroy_writer(sb_parallel_writer *writer) {
    sb_spill_buffer_close(&writer->spill_buffer);
    free(writer->chunks.data);
    free(writer);
}

bool sb_parallel_writer_open(const sb_comm *world, bool is_master, const char *path,
                             const char *scratch_directory, sb_parallel_writer **out) {
    sb_parallel_writer *writer = SB_NEW(sb_parallel_writer, 1);
    writer->operations = world->transport->operations;
    writer->spill_buffer = sb_spill_buffer_create(scratch_directory);
    if (!path || !realpath(path, writer->path)) writer->path[0] = '\0';
    sb_comm_broadcast_value(world, writer->path, sizeof writer->path);
    file_identity local_identity = is_master ? get_file_identity(writer->path) : (file_identity){},
                  root_identity = local_identity;
    sb_comm_broadcast_value(world, &root_identity, sizeof root_identity);
    if (is_master && local_identity.inode &&
        !memcmp(&local_identity, &root_identity, sizeof local_identity))
        writer->file = writer->operations->open_file(writer->path);
    bool is_open = writer->file, is_usable = sb_comm_allreduce_and(world, is_open || !is_master);
    if (is_open && !is_usable) writer->operations->close_file(writer->file, &(sb_error){});
    *out = is_open && is_usable ? writer : nullptr;
    if (!*out) destroy_writer(writer);
    return is_usable;
}

sb_status sb_parallel_writer_buffer_chunk(sb_parallel_writer *writer, sb_output_chunk chunk,
                                          const char *text, sb_error *err) {
    SB_PUSH(writer->chunks,
            (buffered_chunk){chunk.first, sb_spill_buffer_get_size(&writer->spill_buffer)});
    return sb_spill_buffer_append(&writer->spill_buffer, text, chunk.size, err);
}

static sb_status set_write_error(const sb_parallel_writer *writer, const sb_error *cause,
                                 sb_error *err) {
    return sb_fail(err, SB_EOUTPUT, "cannot write to %s: %s", writer->path, cause->text);
}

sb_status sb_parallel_writer_write_chunk(sb_parallel_writer *writer, sb_output_chunk chunk,
                                         uint64_t offset, sb_error *err) {
    buffered_chunk *buffered = writer->chunks.data;
    while (buffered->first_query != chunk.first) buffered++;
    sb_buffer text = {};
    sb_status status = SB_OK;
    for (uint64_t position = 0; position < chunk.size && status == SB_OK; position += text.count) {
        status = sb_spill_buffer_read_chunk(&writer->spill_buffer, buffered->offset + position,
                                            chunk.size - position, &text, err);
        sb_error cause;
        if (status == SB_OK &&
            !writer->operations->write_file(writer->file, &text, offset + position, &cause))
            status = set_write_error(writer, &cause, err);
    }
    free(text.data);
    sb_spill_buffer_discard_range(&writer->spill_buffer, buffered->offset, chunk.size);
    *buffered = writer->chunks.data[--writer->chunks.count];
    if (!writer->chunks.count) sb_spill_buffer_close(&writer->spill_buffer);
    return status;
}

sb_status sb_parallel_writer_close(sb_parallel_writer *writer, sb_error *err) {
    if (!writer) return SB_OK;
    sb_error cause;
    sb_status status = writer->operations->close_file(writer->file, &cause)
                           ? SB_OK
                           : set_write_error(writer, &cause, err);
    destroy_writer(writer);
    return status;
}
