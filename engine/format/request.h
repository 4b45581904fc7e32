/* Writes the parts of NCBI's Blast4-request, in ASN.1 text, that an archive (-outfmt 11) and a
 * search strategy share. */
#pragma once

#include "engine/db/database.h"
#include "engine/format/search_description.h"

/* The nesting depth of a request's fields in an archive. */
constexpr int SB_ARCHIVE_REQUEST_DEPTH = 3;

/* BLAST+ replaces the bytes of a title that are not ASCII. A user object of this type has the
 * original bytes. */
#define SB_TITLE_OBJECT_TYPE "scatterblast-title"

/* Opens the request's body, and the list of queries in it. */
void sb_request_open_queries(sb_writer *writer, const sb_search_description *search);

/* Writes a query as an element of that list. `sequence` is the part at offset `start` of
 * `full_length` letters; the others are written as N or X. */
void sb_request_write_query(sb_writer *writer, const sb_search_description *search,
                            const sb_sequence *sequence, uint32_t start, uint32_t full_length);

/* Closes the list of queries, and writes the name of -db, or the sequences of -subject, which are
 * in `database`. */
sb_status sb_request_write_subjects(sb_writer *writer, const sb_search_description *search,
                                    const sb_database *database, sb_error *err);

/* These write a Blast4-mask: ranges of one query in one `frame`, 0 for a protein. `from` and `to`
 * are 0-based and inclusive. */
void sb_request_open_mask(sb_writer *writer, const char *name);
void sb_request_write_masked_range(sb_writer *writer, const sb_seqid *query_id, int64_t from,
                                   int64_t to);
void sb_request_close_mask(sb_writer *writer, int frame);

/* These enclose the value of a Blast4-parameter, which the caller writes under the name of its
 * type. */
void sb_request_open_parameter(sb_writer *writer, const char *name);
void sb_request_close_parameter(sb_writer *writer);

void sb_request_write_integer_parameter(sb_writer *writer, const char *name, int64_t value);

/* Returns the name of the command that a request's `program` and `service` denote. */
const char *sb_request_get_command_name(const char *program, sb_bytes service);
