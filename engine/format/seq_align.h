/* Describes alignments to a writer as NCBI's ASN.1 type Seq-align. */
#pragma once

#include "engine/format/query_report.h"

constexpr int SB_ASN_REAL_DIGITS = 15;

/* Writes the Seq-aligns of the current hit as elements of a list: one per alignment or, in an
 * ungapped search, one in all. */
void sb_write_seq_aligns(sb_writer *writer, sb_query_report *query_report);

/* Writes `id` as the field `name`, or as an element of a list if `name` is nullptr. */
void sb_write_seqid_choice(sb_writer *writer, const char *name, const sb_seqid *id);

/* Writes the field `name`: an Object-id with the string `text`. */
void sb_write_object_id(sb_writer *writer, const char *name, const char *text);
