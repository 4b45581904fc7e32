#include "engine/cli/log_file.h"

#include "engine/base/file.h"
#include "engine/base/path.h"

#include <fcntl.h>
#include <unistd.h>

static sb_status check_unshared(const sb_invocation *invocation, int fd, sb_error *err) {
    struct stat log_status, file_status;
    if (fstat(fd, &log_status) || !S_ISREG(log_status.st_mode)) return SB_OK;
    for (size_t i = 0; i < invocation->paths.count; i++)
        if (!stat(invocation->paths.data[i], &file_status) &&
            sb_is_same_file(&log_status, &file_status))
            return sb_fail(err, SB_EINPUT, "-logfile %s is also an input or output file",
                           invocation->logfile);
    return SB_OK;
}

sb_status sb_redirect_log(const sb_invocation *invocation, sb_error *err) {
    const char *path = invocation->logfile;
    if (!path || !strcmp(path, "-")) return SB_OK;
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0) return sb_set_write_error(path, SB_EINPUT, err);
    sb_status status = check_unshared(invocation, fd, err);
    if (status == SB_OK && dup2(fd, STDERR_FILENO) < 0)
        status = sb_set_write_error(path, SB_EINPUT, err);
    close(fd);
    return status;
}
