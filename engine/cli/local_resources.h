/* Prepares this process for a search. */
#pragma once

#include "engine/cli/options.h"
#include "engine/run/resources.h"

/* glibc retains up to 64 MB of freed blocks per thread to avoid page faults. With a low
 * `memory_limit`, makes it return large blocks to the system instead. */
void sb_configure_heap(size_t memory_limit);

/* For a search without other ranks: chooses the threads, memory and instruction set, configures the
 * heap and installs the signal handlers. */
sb_status sb_init_local_resources(const sb_invocation *invocation, sb_resources *resources,
                                  sb_error *err);
