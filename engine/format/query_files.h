/* The final pass of -outfmt 13 and 14. The intermediate file has one document per query. This pass
 * writes document N to OUT_N.json or OUT_N.xml, and an index of those files to OUT. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/format/format_options.h"

#include <stdio.h>

#define SB_XML_DECLARATION "<?xml version=\"1.0\"?>\n"
#define SB_XML2_NAMESPACE "xmlns=\"http://www.ncbi.nlm.nih.gov\""
#define SB_XML2_SCHEMA(separator)                                                                  \
    "xmlns:xs=\"http://www.w3.org/2001/XMLSchema-instance\"" separator                             \
    "xs:schemaLocation=\"http://www.ncbi.nlm.nih.gov "                                             \
    "http://www.ncbi.nlm.nih.gov/data_specs/schema_alt/NCBI_BlastOutput2.xsd\""

/* Replaces query_path with the path of document `number`, for -out `path`. */
void sb_build_query_file_path(const sb_format *format, const char *path, size_t number,
                              sb_buffer *query_path);

/* `path` is OUT, which is open as `index`. Both return false, and set errno, if I/O fails. */
[[nodiscard]] bool sb_write_json_query_files(FILE *intermediate, FILE *index, const char *path);
[[nodiscard]] bool sb_write_xml_query_files(FILE *intermediate, FILE *index, const char *path);
