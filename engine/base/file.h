/* File reads and writes that retry until all bytes are transferred, and temporary files. A function
 * that returns false sets errno. */
#pragma once

#include "engine/base/buffer.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

bool sb_write_all(int fd, const void *bytes, size_t size);
bool sb_pwrite_all(int fd, const void *bytes, size_t size, uint64_t offset);
bool sb_pread_all(int fd, void *bytes, size_t size, uint64_t offset); /* ENODATA at end of file */

/* Sets `err` to "cannot write to NAME: " and the text of errno, and returns `status`. */
sb_status sb_set_write_error(const char *name, sb_status status, sb_error *err);

sb_status sb_write_stdout(const sb_buffer *text, sb_error *err);

sb_status sb_write_file(const char *path, const sb_buffer *text, sb_error *err);

/* Returns `option_value` (-scratch) or, if it is nullptr, $TMPDIR; "/tmp" if that is unset or
 * empty. */
const char *sb_get_temporary_directory(const char *option_value);

/* Creates a file in `directory` and unlinks it, so that it is deleted however the process exits. */
sb_status sb_create_temporary_file(const char *directory, int *fd, sb_error *err);

/* Opens a stream on a duplicate of `fd`. Returns nullptr with errno set on failure. */
FILE *sb_open_duplicate_stream(int fd, const char *mode);
