/* Serializes a database fragment for transmission, and stores a received fragment in an unlinked
 * file. All ranks of a host map the same file, which is deleted when the last of them closes it. */
#pragma once

#include "engine/base/spill_buffer.h"
#include "engine/db/volume.h"

#include <sys/types.h>

typedef void sb_write_callback(void *state, const void *bytes, size_t size);

/* Passes the serialized `fragment` to write_bytes, releasing mapped pages as it proceeds. A
 * concatenation of serialized fragments in OID order is also a valid serialized fragment. */
void sb_fragment_serialize(const sb_fragment *fragment, sb_write_callback *write_bytes,
                           void *state);
uint64_t sb_fragment_get_serialized_size(const sb_fragment *fragment);

typedef struct {
    sb_spill_buffer storage; /* reduce its file_size to discard appended bytes */
    int write_errno;         /* of the first failed write */
} sb_fragment_file;

#define SB_NO_FRAGMENT_FILE ((sb_fragment_file){.storage.fd = -1})

/* Creates the file in scratch_directory, or in memory if that is nullptr. */
sb_status sb_fragment_file_create(sb_fragment_file *file, const char *scratch_directory,
                                  sb_error *err);

/* Writes `size` bytes at `offset`. An error is deferred to sb_fragment_file_map, so that the rank
 * can keep forwarding data to other ranks. */
void sb_fragment_file_write(sb_fragment_file *file, const void *bytes, size_t size,
                            uint64_t offset);

/* Like sb_fragment_file_write, at the end of the file. An sb_write_callback whose `state` is the
 * sb_fragment_file. */
void sb_fragment_file_append(void *state, const void *bytes, size_t size);

/* Opens the file that process owner_pid on this host has open as descriptor `fd`. */
sb_status sb_fragment_file_open_shared(sb_fragment_file *file, pid_t owner_pid, int fd,
                                       uint64_t size, sb_error *err);

/* Maps and validates the file, and appends views that point into the mapping to `fragment`. */
sb_status sb_fragment_file_map(sb_fragment_file *file, bool protein, sb_fragment *fragment,
                               sb_error *err);
