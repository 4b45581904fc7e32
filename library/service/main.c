/* The entry point of the library's child process; see library/client/child.h. */
#include "engine/base/file.h"
#include "library/protocol.h"
#include "library/service/service.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* Otherwise the kernel could choose a parent that is larger. Best effort. */
static void raise_oom_score(void) {
    int fd = open("/proc/self/oom_score_adj", O_WRONLY);
    if (fd < 0) return;
    sb_write_all(fd, "1000", 4);
    close(fd);
}

/* Only the OpenMP runtime calls exit(), when it cannot allocate memory or a thread. */
static void exit_with_memory_status(void) { _exit(SB_EMEMORY); }

/* The parent closes the socket to cancel an operation, and so does its termination. */
static void *exit_on_disconnect([[maybe_unused]] void *argument) {
    while (poll(&(struct pollfd){.fd = SB_CHILD_SOCKET, .events = POLLRDHUP}, 1, -1) < 0) {
    }
    _exit(SB_OK);
}

int main(void) {
    struct stat socket;
    if (fstat(SB_CHILD_SOCKET, &socket) || !S_ISSOCK(socket.st_mode))
        sb_exit_with_error(SB_EINPUT, "this program is started only by libscatterblast");
    /* A file that is opened later must not become standard input. */
    if (fcntl(STDIN_FILENO, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    raise_oom_score();
    pthread_t thread;
    if (atexit(exit_with_memory_status) ||
        pthread_create(&thread, nullptr, exit_on_disconnect, nullptr))
        sb_exit_with_error(SB_EMEMORY, "out of memory: cannot start a thread");
    sb_run_service();
    _exit(SB_OK);
}
