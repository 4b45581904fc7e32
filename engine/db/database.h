/* Opens the database named by -db or -subject: NCBI version 4 and 5 volumes, which are
 * memory-mapped, alias files, or a FASTA file, which is converted first. An open database is
 * read-only and thread-safe. Reading a mapped file that has been truncated raises SIGBUS. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/db/id_keys.h"
#include "engine/db/mask_catalog.h"
#include "engine/db/profile_files.h"
#include "engine/db/subset.h"
#include "engine/db/volume.h"
#include "engine/seq/sequence.h"

typedef struct {
    const char *db;        /* space-separated, optionally quoted names; or one path with spaces */
    const char *subject;   /* alternative to db: a FASTA file, or "-" */
    const char *directory; /* if set, replaces the search path */
    sb_subset subset;
    sb_mask_request masks;
    sb_range32 location; /* Range to keep of each FASTA sequence. If set, the sequence's full
                             length is appended to its header as a big-endian uint32. */
    const char *scratch_directory; /* if set, converted FASTA above memory_limit spills here */
    size_t memory_limit;
    sb_profile_content profiles; /* any but SB_PROFILES_NONE implies reject_fasta */
    bool protein;
    bool reject_fasta;     /* db must name BLAST databases */
    bool parse_deflines;   /* parse the ids in FASTA deflines */
    bool lcase_masking;    /* lower case in `subject` becomes soft masks */
    bool verbose_warnings; /* see sb_reader_append_query_warnings */
} sb_database_request;

/* Totals and identity of a database. Trivially copyable, so that it can be sent to ranks without
 * file access. */
typedef struct {
    uint64_t sequence_count, letter_count;               /* printed in reports */
    uint64_t stats_sequence_count, stats_letter_count;   /* used for E-values */
    uint64_t stored_sequence_count, stored_letter_count; /* including unselected sequences */
    uint64_t byte_count;                                 /* total size of all volumes' ranges */
    uint64_t fingerprint; /* equal for copies; changes with a rebuild or a different subset */
    uint32_t max_length;
    uint32_t min_length; /* known only for FASTA input, otherwise 0 */
    uint32_t version;    /* 4 or 5 */
    /* Nonzero if an alias sets stats_sequence_count or stats_letter_count, whatever the subset. */
    uint8_t has_fixed_sequence_count, has_fixed_letter_count;
    char date[64]; /* from the index file; empty for FASTA input */
    char title[4096];
    sb_mask_algorithm mask;         /* the requested one; zeroed if there is none */
    sb_profile_parameters profiles; /* zeroed unless profiles were requested */
} sb_database_info;

typedef struct sb_database sb_database;

/* Returns whether the first name in request->db is found. Does not validate its files. */
bool sb_database_exists(const sb_database_request *request);

/* Reads only the headers of the index files, unless a subset is requested. On failure *out is
 * nullptr and the status is SB_EDATABASE, SB_EINPUT for an invalid -subject or list file, or
 * SB_EOUTPUT for an error in scratch_directory. */
sb_status sb_database_open(const sb_database_request *request, sb_database **out, sb_error *err);
void sb_database_close(sb_database *database); /* accepts nullptr */

const sb_database_info *sb_database_get_info(const sb_database *database);
const char *sb_database_get_warnings(const sb_database *database); /* one per line */
const sb_mask_catalog *sb_database_get_mask_catalog(const sb_database *database);

/* Divides the database into partition_count possibly empty ranges of whole sequences with about
 * equal letter counts. Validates the offsets of partitions [first, end) and appends their volume
 * views, which point into `database`, to `fragment`. (first, end, partition_count) = (0, 1, 1)
 * selects the whole database. */
sb_status sb_database_get_fragment(const sb_database *database, size_t first, size_t end,
                                   size_t partition_count, sb_fragment *fragment, sb_error *err);

/* See sb_id_index_find_candidate_oids. */
uint8_t *sb_database_find_candidate_oids(const sb_database *database, const sb_key_set *keys);

/* For blastdbcmd -info. Appends a tab, an absolute path and a newline to `lines` for each volume.
 * Like BLAST+, it expands only the aliases in request->db, and lists nested aliases unexpanded. */
void sb_database_list_volumes(const sb_database *database, sb_buffer *lines);

typedef struct {
    uint64_t sequence_count, letter_count;
    uint32_t max_length;
} sb_database_size;

/* For blastdbcmd -info. If an alias's subset had to be counted, this is the size of the union of
 * the names in -db, whereas sb_database_info has the sum of their sizes. */
sb_database_size sb_database_get_size(const sb_database *database);

/* Returns whether `path` is the same file (device and inode) as one of the database's input
 * files. */
bool sb_database_has_file(const sb_database *database, const char *path);

/* Returns SB_EDATABASE if a mapped file was modified in place since it was opened. A file that was
 * replaced or removed is not an error, because the mapping keeps the old contents. */
sb_status sb_database_check_unchanged(const sb_database *database, sb_error *err);
