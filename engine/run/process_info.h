/* Reads the state of other processes from /proc. A process that does not exist, or that belongs to
 * another user, appears empty. */
#pragma once

#include "engine/base/buffer.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t parent_pid;
    uint64_t start_time; /* distinguishes processes that have had the same pid */
} sb_process_info;

sb_process_info sb_process_read_info(pid_t pid);

/* Returns /proc/`pid`/`name`, followed by a NUL that is not counted. The caller frees its data. */
sb_buffer sb_process_read_file(pid_t pid, const char *name);

/* Returns the value of variable `name` in the contents of an "environ" file, or nullptr. */
const char *sb_process_find_variable(const sb_buffer *environment, const char *name);
