/* Converts between a query's defline and the id and title in a PSSM file. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/seq/sequence.h"
#include "engine/serial/writer.h"

/* Writes the `id` and `descr` fields of a Bioseq. With `parse_deflines` the title's first token is
 * the id; otherwise, and for an empty title, the id is Query_N. */
void sb_query_id_write(sb_writer *writer, const sb_sequence *query, bool parse_deflines);

/* Appends the defline id for the BER-encoded `ids`: a FASTA id with `parse_deflines`, otherwise
 * accession.version, or nothing for Query_N. */
void sb_query_id_put_token(sb_buffer *out, sb_bytes ids, bool parse_deflines);
