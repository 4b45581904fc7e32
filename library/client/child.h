/* A child process that runs the engine for one handle. The engine exits when an allocation fails,
 * since no error can leave an OpenMP loop; so does the OpenMP runtime, and the kernel kills a
 * process that exceeds its cgroup's limit. In a child, each of these becomes an error for the
 * caller and frees all memory. The child is an executable, library/service, because a fork would
 * run the caller's pthread_atfork handlers and inherit the locks that its other threads hold. */
#pragma once

#include "engine/base/status.h"

#include <sys/types.h>

/* Zero-initialized, it is not running. */
typedef struct {
    pid_t pid, parent_pid;
    int socket;
    int log_fd; /* the child's standard error */
} sb_child;

/* `directory_fd` becomes the child's working directory. The child exits when `socket` is closed. */
sb_status sb_child_start(sb_child *child, int directory_fd, sb_error *err);

/* If this process is a fork of the one that started `child`, releases the inherited descriptors
 * without disturbing the child, and returns true. */
bool sb_child_disown_if_inherited(sb_child *child);

void sb_child_stop(sb_child *child); /* accepts a child that is not running */

/* Stops a child that has closed its socket, and returns the cause. */
sb_status sb_child_diagnose_exit(sb_child *child, sb_error *err);

/* Moves the child's standard error so far to `text`, truncated to fit `size` bytes. */
void sb_child_take_log(const sb_child *child, char *text, size_t size);
