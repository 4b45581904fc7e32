/* Writes masks in the XML encoding of NCBI's ASN.1 types, which has an element for each type and
 * each field. `writer` has SB_ENCODING_XML and an empty prefix. */
#pragma once

#include "engine/db/mask_catalog.h"
#include "engine/db/seqid.h"
#include "engine/seq/range.h"

/* Writes a Blast-db-mask-info up to the start tag of its list, without the newline after it. */
void sb_mask_xml_begin_info(sb_writer *writer, int algorithm_id, sb_mask_program program,
                            const char *parameters);
void sb_mask_xml_end_info(sb_writer *writer, bool has_locations);

/* Writes a Seq-loc: an element of that list, or at depth 0 a document. */
void sb_mask_xml_write_location(sb_writer *writer, const sb_seqid *id, const sb_ranges *ranges);
