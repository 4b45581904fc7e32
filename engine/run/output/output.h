/* Writes output chunks, which arrive in any order, in query order. A regular file is written in
 * place, since callers may hold it open, and has a journal until it is finished.
 *
 * Chunks go to an intermediate file (OUT.incomplete.draft, or else a temporary file) if the format
 * requires one, or if -resume finds an output without a journal: that output is overwritten only
 * when the intermediate file is complete. */
#pragma once

#include "engine/format/postprocess.h"
#include "engine/run/transport.h"

typedef struct {
    const char *path; /* "-" is standard output */
    const char *scratch_directory;
    bool resume;
    sb_postprocessor *assemble_output; /* nullptr unless the format needs an intermediate file */
    sb_run_identity identity;
    uint64_t query_count;
    const sb_buffer *prologue;
    sb_transport *transport; /* needed only for sb_output_add_remote_chunk */
} sb_output_request;

typedef struct sb_output sb_output;

/* Returns whether `path` is or will be a regular file, which -resume and -writer parallel
 * require. */
bool sb_output_is_file(const char *path);

/* Returns the path of the intermediate file of `output_path`; the caller frees it. */
char *sb_output_build_intermediate_path(const char *output_path);

/* On failure *out is nullptr, and an existing file at request->path is unchanged unless a write
 * failed. */
sb_status sb_output_open(const sb_output_request *request, sb_output **out, sb_error *err);
void sb_output_close(sb_output *output); /* accepts nullptr; keeps an unfinished output's journal */

/* As sb_journal_set_query_hash. */
sb_status sb_output_set_query_hash(sb_output *output, uint64_t hash, sb_error *err);

/* Returns the path of the file that receives the chunks, or nullptr if it is an unlinked temporary
 * file. */
const char *sb_output_get_chunk_path(const sb_output *output);
const char *sb_output_get_warning(const sb_output *output); /* why -resume restarted, or "" */
bool sb_output_can_resume(const sb_output *output);
uint64_t sb_output_get_next_query_index(const sb_output *output); /* first unwritten query */

/* sb_output_find_missing_queries returns the first range of queries, at or after `first`, whose
 * text is neither written nor buffered. */
typedef struct {
    uint64_t first, end;
} sb_query_range;

sb_query_range sb_output_find_missing_queries(const sb_output *output, uint64_t first);

sb_status sb_output_add_chunk(sb_output *output, sb_output_chunk chunk, const char *text,
                              sb_error *err);

/* As sb_output_add_chunk, but `writer_rank` keeps the text, and writes it when it receives
 * SB_MESSAGE_CHUNK_OFFSET. */
sb_status sb_output_add_remote_chunk(sb_output *output, sb_output_chunk chunk, int writer_rank,
                                     sb_error *err);

/* Writes `epilogue`, completes the output and removes the journal. Call it after every chunk is
 * written. */
sb_status sb_output_finish(sb_output *output, const sb_buffer *epilogue, sb_error *err);
