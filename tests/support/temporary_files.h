/* Test files in a temporary directory that is deleted when the process exits. */
#pragma once

#include <stddef.h>

/* Writes a file and returns name. The first call creates the temporary directory and makes it the
 * working directory. */
const char *sb_test_write_file(const char *name, const void *bytes, size_t size);
const char *sb_test_write_text_file(const char *name, const char *text);
