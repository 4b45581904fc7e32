/* The journal, OUT.incomplete, exists while the output is unfinished. It identifies the search,
 * records the offset of each written chunk, and stores chunks that arrive out of order.
 *
 * It is append-only, and every entry and every chunk has a checksum. So no fsync is needed: a torn
 * or lost write is detected on -resume, and its queries are searched again. */
#pragma once

#include "engine/base/spill_buffer.h"

/* Describes the formatted text of queries [first, end). */
typedef struct {
    uint64_t first, end;
    uint64_t size, hash;
} sb_output_chunk;

/* Hashes of everything that determines the output. */
typedef struct {
    uint64_t version, options, queries, database;
    uint64_t content; /* of every byte of the database and the taxdb; 0 if they were not read */
} sb_run_identity;

typedef struct {
    sb_run_identity identity;
    uint64_t is_in_place; /* 1 if chunks go to the output itself, 0 if to the intermediate file */
} sb_journal_header;

typedef struct {
    sb_output_chunk chunk;
    uint64_t offset; /* of the text: in the output if is_in_output, else in the journal */
    bool is_in_output;
} sb_journal_entry;

typedef SB_ARRAY(sb_journal_entry) sb_journal_entries;

/* A journal is a spill buffer with a named file. One without a path only stores out-of-order
 * chunks, as for output to a stream. */
typedef struct {
    sb_spill_buffer storage;
    char *path; /* nullptr if there is no journal file */
} sb_journal;

/* Returns the journal's path; the caller frees it. */
char *sb_journal_build_path(const char *output_path);

/* Opens and locks the journal of `output_path`, without modifying either file. The journal has no
 * path if `output_path` is nullptr or its directory is not writable. SB_EOUTPUT: another run holds
 * the lock. With `resume` it retries for 5 seconds, since ranks outlive a killed launcher by one or
 * two. */
sb_status sb_journal_open(sb_journal *journal, const char *output_path,
                          const char *scratch_directory, bool resume, sb_error *err);
void sb_journal_close(sb_journal *journal, bool should_remove);

/* Returns whether the journal file has a header, as written by sb_journal_reset. */
bool sb_journal_has_header(const sb_journal *journal);

/* Truncates the journal and writes `header`, for a new run. */
sb_status sb_journal_reset(sb_journal *journal, const sb_journal_header *header, sb_error *err);

/* Stores identity.queries in the header. It is 0 until the end of piped queries has been read. */
sb_status sb_journal_set_query_hash(sb_journal *journal, uint64_t hash, sb_error *err);

/* Reads an earlier run's header. SB_EINPUT: the file is not a journal, or does not match
 * `identity`. */
sb_status sb_journal_read_header(const sb_journal *journal, const sb_run_identity *identity,
                                 sb_journal_header *header, sb_error *err);

/* Appends the earlier run's entries to `entries`, oldest first, and truncates the journal after the
 * last valid one. Does not verify the chunks' text. */
sb_status sb_journal_recover_entries(sb_journal *journal, sb_journal_entries *entries,
                                     sb_error *err);

sb_status sb_journal_record_chunk(sb_journal *journal, sb_output_chunk chunk, uint64_t offset,
                                  sb_error *err);

/* Stores `text` in the journal, and sets *offset to its position in journal->storage. */
sb_status sb_journal_store_chunk(sb_journal *journal, sb_output_chunk chunk, const char *text,
                                 uint64_t *offset, sb_error *err);
