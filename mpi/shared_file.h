/* The file operations of sb_transport_operations, through MPI-IO. */
#pragma once

#include "engine/run/transport.h"

sb_shared_file *sb_shared_file_open(const char *path);
bool sb_shared_file_write(sb_shared_file *file, const sb_buffer *text, uint64_t offset,
                          sb_error *cause);
bool sb_shared_file_close(sb_shared_file *file, sb_error *cause);
