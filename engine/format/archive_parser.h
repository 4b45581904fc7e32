/* The state that the files of the archive reader share. */
#pragma once

#include "engine/format/archive_reader.h"

typedef struct {
    sb_asn_reader reader;
    sb_archive *archive;
    sb_buffer id, text; /* scratch */
} sb_archive_parser;

/* Advances to field `index` of a SEQUENCE and sets *name, as in: for (size_t i = 0;
 * sb_archive_next_field(parser, i, &name); i++). */
static inline bool sb_archive_next_field(sb_archive_parser *parser, size_t index, sb_bytes *name) {
    if (!sb_asn_next_item(&parser->reader, index)) return false;
    *name = sb_asn_read_identifier(&parser->reader);
    return true;
}

/* Returns the next string or Seq-id (in BER), which is valid until the next call. */
static inline sb_bytes sb_archive_read_text(sb_archive_parser *parser) {
    parser->text.count = 0;
    sb_asn_read_string(&parser->reader, &parser->text);
    return sb_bytes_from_buffer(&parser->text);
}

static inline sb_bytes sb_archive_read_id(sb_archive_parser *parser) {
    parser->id.count = 0;
    sb_seqid_read(&parser->reader, &parser->id);
    return sb_bytes_from_buffer(&parser->id);
}

/* Reads a Seq-id, and returns the index of that query. */
uint32_t sb_archive_read_query_id(sb_archive_parser *parser);

/* Reads a Bioseq-set, Seq-entry or PSSM, and adds the Bioseqs in it to the archive's queries. */
void sb_archive_read_queries(sb_archive_parser *parser);
void sb_archive_read_subjects(sb_archive_parser *parser); /* a list of Bioseq */

/* Reads a list of Blast4-mask, or a single one, and marks the masked query letters. */
void sb_archive_read_masks(sb_archive_parser *parser, bool is_list);

void sb_archive_read_alignments(sb_archive_parser *parser); /* a Seq-align-set */
