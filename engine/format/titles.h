/* Formats sequence titles and subject ids for reports. These functions append user-supplied text
 * unescaped: see escape.h. */
#pragma once

#include "engine/format/query_report.h"

/* Appends the title as NCBI's tools normalize it: single spaces, no space before a comma, no
 * trailing period, and "unnamed protein product" for a protein without a title. */
void sb_put_normalized_title(sb_buffer *out, const sb_defline *defline, bool is_protein);

void sb_put_normalized_query_title(sb_buffer *out, const sb_query_report *query_report);

/* Appends a title for XML and JSON: verbatim from a database, normalized from -subject. */
void sb_put_subject_title(sb_buffer *out, const sb_query_report *query_report,
                          const sb_defline *defline);

/* Like sb_put_id, but an unparsed sequence of -subject is named by its title or as Subject_N,
 * because it has no database ordinal id. */
void sb_put_subject_id(sb_buffer *out, const sb_query_report *query_report,
                       const sb_defline *defline, sb_id_format form);

/* Like sb_put_id, but an unparsed sequence is named by its OID, or as Subject_N. */
void sb_put_short_subject_id(sb_buffer *out, const sb_search_description *search,
                             const sb_defline *defline, sb_id_format form);

/* Holds the text of a generated id. */
typedef struct {
    char text[32];
} sb_id_storage;

/* Both return the id by which ASN.1 output refers to a sequence. It points into `defline` or
 * `storage`. */
sb_seqid sb_get_query_reference_id(const sb_defline *defline, uint64_t record_index,
                                   sb_id_storage *storage);
sb_seqid sb_get_subject_reference_id(const sb_search_description *search, const sb_defline *defline,
                                     sb_id_storage *storage);

/* Shortens the text from offset `start` to `width` bytes, of which the last are "...", if it is
 * longer. */
void sb_truncate_with_ellipsis(sb_buffer *out, size_t start, size_t width);

/* Appends Subject_N (N = oid + 1), the name of an unparsed sequence of -subject. */
void sb_put_subject_number(sb_buffer *out, uint64_t oid);

/* Decodes XML entities such as &amp; in place, from offset `start` to the end of `out`, as -outfmt
 * 0 does in normalized titles. */
void sb_decode_xml_entities(sb_buffer *out, size_t start);

/* Wraps `text` at 68 bytes, at a space where possible. The last line has no trailing newline. */
void sb_put_wrapped_text(sb_buffer *out, const char *text);
