/* Streams FASTA or FASTQ records, plain or compressed, from a file or pipe. A reader belongs
 * to one thread. docs/input.md specifies the accepted input. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/seq/sequence.h"

constexpr int SB_MAX_SEQUENCE_LENGTH = INT32_MAX;
constexpr int SB_MAX_TITLE_LENGTH = 1 << 24;

typedef struct sb_reader sb_reader;

/* Opens `path`; "-" is standard input. On failure *out is nullptr. Reader functions fail with
 * SB_EINPUT or SB_EMEMORY. */
sb_status sb_reader_open(const char *path, bool protein, sb_reader **out, sb_error *err);
void sb_reader_close(sb_reader *reader); /* accepts nullptr */

/* Call before the first record to parse like makeblastdb: a hyphen is stored, as N in DNA and as
 * code 0 in protein, and a title keeps its leading whitespace. */
void sb_reader_use_database_rules(sb_reader *reader);

/* *sequence is valid until the next call, and nullptr at the end of the input. Empty records are
 * returned too. Protein in nucleotide input fails as soon as the sample is large enough, at the
 * latest at the end of the input, so reading all records validates the file. */
sb_status sb_reader_read_record(sb_reader *reader, const sb_sequence **sequence, sb_error *err);

/* The file name for error messages, and the line number at which the last record starts. */
const char *sb_reader_get_name(const sb_reader *reader);
uint64_t sb_reader_get_record_line(const sb_reader *reader);
bool sb_reader_has_defline(const sb_reader *reader); /* only the first record may lack one */

/* Appends to `warnings` one '\n'-terminated line for each kind of problem found so far: dropped
 * letters, records with nothing to search, an empty file. verbose_warnings adds those that BLAST+
 * does not report. */
void sb_reader_append_query_warnings(const sb_reader *reader, bool verbose_warnings,
                                     sb_buffer *warnings);

/* Like sb_reader_append_query_warnings, for database input, where all-N or all-X records are
 * normal. */
void sb_reader_append_subject_warnings(const sb_reader *reader, bool verbose_warnings,
                                       sb_buffer *warnings);
