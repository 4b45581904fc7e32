/* Reads line-oriented text files, such as id lists and taxid lists, which may be compressed or
 * pipes. Skips empty lines, and comments from a '#' at the start of a token. */
#pragma once

#include "engine/base/bytes.h"

/* Returns nullptr on success, or an error message for `line`. */
typedef const char *sb_line_handler(void *state, sb_bytes line);

/* Calls handle_line for each line of `path`. On SB_EINPUT, `err` has the path, the line number and
 * the cause. */
sb_status sb_list_file_read(const char *path, sb_line_handler *handle_line, void *state,
                            sb_error *err);

/* Returns false unless `token` is a decimal number from 0 to INT32_MAX. */
bool sb_taxid_parse(sb_bytes token, uint32_t *taxid);
