#include "library/client/child.h"

#include "engine/base/memory.h"
#include "library/protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char ERROR_PREFIX[] = "scatterblast: error: ";
static char executable_path[PATH_MAX + sizeof SB_CHILD_PATH];

/* Runs when the library is loaded, because its path may be relative to the working directory. */
[[gnu::constructor]] static void find_executable(void) {
    Dl_info library;
    if (dladdr(ERROR_PREFIX, &library) && realpath(library.dli_fname, executable_path))
        memcpy(strrchr(executable_path, '/') + 1, SB_CHILD_PATH, sizeof SB_CHILD_PATH);
    else
        *executable_path = '\0';
}

/* Renumbers `fd` above the descriptors that the child is given. If the caller has closed a standard
 * stream, `fd` may have its number. Accepts and returns -1 for a failure. */
static int move_descriptor(int fd) {
    if (fd < 0 || fd > SB_CHILD_SOCKET) return fd;
    const int moved_fd = fcntl(fd, F_DUPFD_CLOEXEC, SB_CHILD_SOCKET + 1);
    close(fd);
    return moved_fd;
}

/* The child blocks all other signals: the parent decides what Ctrl-C means. */
static sigset_t build_signal_mask(void) {
    const int unblocked_signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTERM, SIGTSTP};
    sigset_t mask;
    sigfillset(&mask);
    for (size_t i = 0; i < countof(unblocked_signals); i++) sigdelset(&mask, unblocked_signals[i]);
    return mask;
}

/* Returns an errno value. The parent's other files are closed, or else their pipes would stay open
 * while the handle does. */
static int spawn_executable(sb_child *child, int directory_fd, int child_socket) {
    const sigset_t mask = build_signal_mask();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int result = posix_spawn_file_actions_addfchdir_np(&actions, directory_fd);
    if (!result)
        result =
            posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!result) result = posix_spawn_file_actions_adddup2(&actions, child->log_fd, STDERR_FILENO);
    if (!result) result = posix_spawn_file_actions_adddup2(&actions, child_socket, SB_CHILD_SOCKET);
    if (!result) result = posix_spawn_file_actions_addclosefrom_np(&actions, SB_CHILD_SOCKET + 1);
    if (!result)
        result = posix_spawn(&child->pid, executable_path, &actions, &attributes,
                             (char *[]){executable_path, nullptr}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return result;
}

static void close_descriptors(sb_child *child) {
    if (child->socket >= 0) close(child->socket);
    if (child->log_fd >= 0) close(child->log_fd);
    *child = (sb_child){};
}

sb_status sb_child_start(sb_child *child, int directory_fd, sb_error *err) {
    int sockets[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets);
    const int child_socket = move_descriptor(sockets[1]);
    *child = (sb_child){.parent_pid = getpid(), .socket = move_descriptor(sockets[0])};
    child->log_fd = move_descriptor(memfd_create("scatterblast", MFD_CLOEXEC));
    const int error_number = child_socket < 0 || child->socket < 0 || child->log_fd < 0
                                 ? errno
                                 : spawn_executable(child, directory_fd, child_socket);
    if (child_socket >= 0) close(child_socket);
    if (!error_number) return SB_OK;
    close_descriptors(child);
    return sb_fail(err, error_number == ENOMEM ? SB_EMEMORY : SB_EENGINE,
                   "cannot start the search process %.900s: %s", executable_path,
                   strerror(error_number));
}

bool sb_child_disown_if_inherited(sb_child *child) {
    if (!child->pid || child->parent_pid == getpid()) return false;
    close_descriptors(child);
    return true;
}

/* Returns the wait status, or 0 if the application reaps children itself. No signal is sent, since
 * the pid could then have been reused. */
static int wait_for_exit(const sb_child *child) {
    shutdown(child->socket, SHUT_RDWR);
    int wait_status = 0;
    while (waitpid(child->pid, &wait_status, 0) < 0 && errno == EINTR) {
    }
    return wait_status;
}

void sb_child_stop(sb_child *child) {
    if (!child->pid || sb_child_disown_if_inherited(child)) return;
    wait_for_exit(child);
    close_descriptors(child);
}

/* Reads the last lines of the log, without a final newline. */
static void read_log_tail(const sb_child *child, char *text, size_t size) {
    off_t start = SB_MAX(lseek(child->log_fd, 0, SEEK_END) - (off_t)size + 1, 0);
    ssize_t length = SB_MAX(pread(child->log_fd, text, size - 1, start), 0);
    text[length - (length && text[length - 1] == '\n')] = '\0';
}

sb_status sb_child_diagnose_exit(sb_child *child, sb_error *err) {
    const int wait_status = wait_for_exit(child);
    char log[sizeof err->text + sizeof ERROR_PREFIX];
    read_log_tail(child, log, sizeof log);
    close_descriptors(child);
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL)
        return sb_fail(err, SB_EMEMORY,
                       "the search process was killed, probably because it ran out of memory");
    if (WIFSIGNALED(wait_status))
        return sb_fail(err, SB_EENGINE, "the search process was terminated by signal %d",
                       WTERMSIG(wait_status));
    if (!wait_status && !*log)
        return sb_fail(err, SB_EENGINE,
                       "the search process was terminated, possibly because it ran out of memory");
    const sb_status status = wait_status ? (sb_status)WEXITSTATUS(wait_status) : SB_EENGINE;
    const char *message = strstr(log, ERROR_PREFIX);
    if (message) return sb_fail(err, status, "%s", message + strlen(ERROR_PREFIX));
    /* The dynamic loader's status is not one of the library's. */
    return sb_fail(err, status == SB_EMEMORY ? status : SB_EENGINE, "the search process exited: %s",
                   log + strspn(log, "\n"));
}

void sb_child_take_log(const sb_child *child, char *text, size_t size) {
    text[SB_MAX(pread(child->log_fd, text, size - 1, 0), 0)] = '\0';
    if (!ftruncate(child->log_fd, 0)) lseek(child->log_fd, 0, SEEK_SET);
}
