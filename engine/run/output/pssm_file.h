/* Serializes the files of -out_pssm and -out_ascii_pssm for the coordinator, which writes them. A
 * serialized file is one buffer: a header with the format and the PSSM number, then the text. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/run/options.h"

typedef SB_ARRAY(sb_buffer) sb_pssm_files;

/* `pssm_number` counts a query's PSSMs from 1. Without -save_each_pssm, the file replaces the
 * previous one of the same `form`. */
void sb_pssm_files_add(sb_pssm_files *files, const sb_search_options *options, sb_pssm_format form,
                       uint32_t pssm_number, const char *text, size_t length);

/* Appends the path under which PSSM `pssm_number` is saved. */
void sb_append_pssm_path(sb_buffer *out, const sb_search_options *options, sb_pssm_format form,
                         uint32_t pssm_number);

sb_status sb_pssm_file_write(const sb_buffer *file, const sb_search_options *options,
                             sb_error *err);
