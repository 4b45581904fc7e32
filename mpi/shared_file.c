#include "mpi/shared_file.h"

#include <mpi.h>

struct sb_shared_file {
    MPI_File handle;
};

/* Each rank opens the file independently: their writes are disjoint, and a collective open that
 * fails on some ranks can hang. */
sb_shared_file *sb_shared_file_open(const char *path) {
    MPI_File handle;
    if (MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_WRONLY, MPI_INFO_NULL, &handle) != MPI_SUCCESS)
        return nullptr;
    sb_shared_file *file = SB_NEW(sb_shared_file, 1);
    file->handle = handle;
    return file;
}

static bool check_result(int code, sb_error *cause) {
    if (code == MPI_SUCCESS) return true;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    sb_error_set(cause, "%s", text);
    return false;
}

bool sb_shared_file_write(sb_shared_file *file, const sb_buffer *text, uint64_t offset,
                          sb_error *cause) {
    MPI_Status status;
    int code = MPI_File_write_at(file->handle, (MPI_Offset)offset, text->data, (int)text->count,
                                 MPI_BYTE, &status);
    if (!check_result(code, cause)) return false;
    /* On a full disk Open MPI returns MPI_SUCCESS; only the count shows the short write. */
    int written_size;
    MPI_Get_count(&status, MPI_BYTE, &written_size);
    if (written_size == (int)text->count) return true;
    sb_error_set(cause, "short write; is the disk full?");
    return false;
}

bool sb_shared_file_close(sb_shared_file *file, sb_error *cause) {
    int sync_code = MPI_File_sync(file->handle), close_code = MPI_File_close(&file->handle);
    free(file);
    return check_result(sync_code, cause) && check_result(close_code, cause);
}
