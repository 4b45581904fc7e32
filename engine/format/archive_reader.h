/* Reads archives (-outfmt 11) and search strategies in ASN.1 text notation, from BLAST+ or
 * scatterblast. */
#pragma once

#include "engine/db/id_keys.h"
#include "engine/hits/hsp.h"
#include "engine/seq/line_reader.h"
#include "engine/stats/karlin.h"

#define SB_ARCHIVE_TYPE "Blast4-archive"
#define SB_STRATEGY_TYPE "Blast4-request"

/* Parameters in the request's format-options, where BLAST+ ignores unknown names. */
#define SB_PARAMETER_ITERATION "Web_StepNumber"
#define SB_PARAMETER_CONVERGED "ScatterblastConverged"
/* The database's sequences and letters as reported, and then as used for E-values. */
#define SB_PARAMETER_TOTALS "ScatterblastTotals"

constexpr size_t SB_MAX_ARCHIVE_BYTES = (size_t)4 << 30; /* of each archive in a file */

typedef struct {
    sb_buffer ids; /* BER-encoded */
    sb_buffer title;
    sb_buffer letters; /* codes of alphabet.h; a query's masked letters have SB_LOWER_CASE */
} sb_archive_sequence;

typedef struct {
    SB_ARRAY(sb_archive_sequence) list;
    sb_key_set ids; /* BER-encoded */
    SB_ARRAY(uint32_t)
    indexes; /* into `list`, for each of `ids`; UINT32_MAX if the id is not unique */
} sb_archive_sequences;

/* A value is in command-line notation: true, 1e-05, or 9606,10090. */
typedef struct {
    char *name, *value;
} sb_archive_parameter;

/* 0-based and half-open, on the forward strand. */
typedef struct {
    int64_t start, end;
    bool is_minus;
} sb_archive_interval;

typedef struct {
    sb_hsp hsp; /* only the scores, `method`, linked_count and script_offset */
    sb_archive_interval query,
        subject; /* as long as the edit script, but not checked against the sequences */
    uint32_t query_index, subject_id_index;
    uint64_t line_number;
} sb_archive_hsp;

/* A zero-initialized archive is empty. A strategy has no results. */
typedef struct {
    sb_buffer program, service, database;
    SB_ARRAY(sb_archive_parameter) parameters;
    sb_archive_sequences queries, subjects;
    bool has_pssm, has_masks;
    bool has_query_ids_only; /* the queries have no titles, letters or masks */

    SB_ARRAY(sb_archive_hsp) hsps; /* in file order */
    sb_edit_scripts edit_scripts;
    sb_key_set subject_ids;     /* BER-encoded; those that `hsps` refer to */
    sb_karlin ungapped, gapped; /* of the first query */
} sb_archive;

/* Reads the next archive or, if `is_strategy`, request from the untrusted `lines`. At the end of
 * the file, archive->program stays empty. Returns SB_EINPUT for malformed input. Release `archive`
 * even on failure. */
sb_status sb_archive_read(sb_line_reader *lines, bool is_strategy, sb_archive *archive,
                          sb_error *err);
void sb_archive_release(sb_archive *archive); /* leaves it empty */

/* Returns the last value of the parameter `name`, or nullptr. */
const char *sb_archive_find_parameter(const sb_archive *archive, const char *name);

/* Returns the index of the one sequence with the BER-encoded `id`, or UINT32_MAX. */
uint32_t sb_archive_find_sequence(const sb_archive_sequences *sequences, sb_bytes id);

/* Returns whether the ids are from -parse_deflines, not Query_N and Subject_N. */
bool sb_archive_has_parsed_ids(const sb_archive *archive);

/* Appends the FASTA defline, without '>', that `sequence` was read from. */
void sb_archive_put_defline(sb_buffer *out, const sb_archive_sequence *sequence);

/* Both depend on the archive's program. */
bool sb_archive_is_protein(sb_archive *archive, bool is_subject);
bool sb_archive_is_translated(sb_archive *archive, bool is_subject);
