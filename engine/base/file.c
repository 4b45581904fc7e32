#include "engine/base/file.h"

#include "engine/base/spillable.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

bool sb_write_all(int fd, const void *bytes, size_t size) {
    for (size_t offset = 0; offset < size;) {
        size_t length = SB_MIN(size - offset, sb_spillable_get_chunk_size());
        ssize_t written = write(fd, (const char *)bytes + offset, length);
        if (written >= 0)
            offset += (size_t)written;
        else if (errno == EAGAIN) /* the caller's pipe may be non-blocking */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
        sb_spillable_touch((const char *)bytes + offset, length);
    }
    return true;
}

bool sb_pwrite_all(int fd, const void *bytes, size_t size, uint64_t offset) {
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && sb_write_all(fd, bytes, size);
}

bool sb_pread_all(int fd, void *bytes, size_t size, uint64_t offset) {
    for (size_t total_read = 0; total_read < size;) {
        ssize_t read_size =
            pread(fd, (char *)bytes + total_read, size - total_read, (off_t)(offset + total_read));
        if (read_size == 0) errno = ENODATA;
        if (read_size > 0)
            total_read += (size_t)read_size;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

sb_status sb_set_write_error(const char *name, sb_status status, sb_error *err) {
    return sb_fail(err, status, "cannot write to %s: %s", name, strerror(errno));
}

sb_status sb_write_stdout(const sb_buffer *text, sb_error *err) {
    if (sb_write_all(STDOUT_FILENO, text->data, text->count)) return SB_OK;
    return sb_set_write_error("standard output", SB_EOUTPUT, err);
}

static bool has_content(const char *path, const sb_buffer *text) {
    struct stat file_status;
    if (stat(path, &file_status) || !S_ISREG(file_status.st_mode) ||
        (size_t)file_status.st_size != text->count)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    SB_AUTO_FREE char *content = SB_NEW(char, text->count);
    bool equal = text->count && sb_pread_all(fd, content, text->count, 0) &&
                 memcmp(content, text->data, text->count) == 0;
    close(fd);
    return equal;
}

sb_status sb_write_file(const char *path, const sb_buffer *text, sb_error *err) {
    /* A repeated run that fails here must not truncate the identical output of an earlier run. */
    int truncation_flag = has_content(path, text) ? 0 : O_TRUNC;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | truncation_flag, 0666);
    bool succeeded = fd >= 0 && sb_write_all(fd, text->data, text->count);
    if (fd >= 0 && close(fd)) succeeded = false;
    if (succeeded) return SB_OK;
    return sb_set_write_error(path, SB_EOUTPUT, err);
}

const char *sb_get_temporary_directory(const char *option_value) {
    const char *directory = option_value ? option_value : getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

sb_status sb_create_temporary_file(const char *directory, int *fd, sb_error *err) {
    SB_AUTO_FREE sb_buffer path = {};
    sb_put_format(&path, "%s/scatterblast-XXXXXX", directory);
    *fd = mkostemp(path.data, O_CLOEXEC); /* network file systems lack O_TMPFILE */
    if (*fd < 0)
        sb_error_set(
            err, "cannot create a scratch file in %s: %s; specify another directory with -scratch",
            directory, strerror(errno));
    else
        unlink(path.data);
    return *fd < 0 ? SB_EOUTPUT : SB_OK;
}

FILE *sb_open_duplicate_stream(int fd, const char *mode) {
    const int duplicate = dup(fd);
    if (duplicate < 0) return nullptr;
    FILE *stream = fdopen(duplicate, mode);
    if (!stream) close(duplicate);
    return stream;
}
