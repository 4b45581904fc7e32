/* Reads the memory and CPU limits of this process's cgroups, version 1 or 2. */
#pragma once

#include <stdint.h>

/* Each is the minimum over the cgroup and its ancestors, or UINT64_MAX if there is no limit. */
typedef struct {
    uint64_t memory_bytes;
    uint64_t cpu_count; /* quota / period, rounded up */
} sb_cgroup_limits;

/* root_directory is prepended to the paths under /proc and /sys; it is "" except in tests. */
sb_cgroup_limits sb_cgroup_read_limits(const char *root_directory);
