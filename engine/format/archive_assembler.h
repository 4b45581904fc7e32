/* The final pass of -outfmt 11. An archive lists all its queries before their alignments, and
 * BLAST+ formats each archive of a file as a separate report, so this pass merges the queries'
 * records into few archives.
 *
 * The intermediate file consists of sections. Each is an sb_archive_section, ASN.1 text, and
 * SB_ARCHIVE_SECTION_END. Elements of a list have no separating comma yet. */
#pragma once

#include <stdio.h>

constexpr char SB_ARCHIVE_SECTION_END = '\1';

typedef enum : char {
    /* Once, at the start of the file. */
    SB_SECTION_HEAD = 'H',    /* all that precedes the first query */
    SB_SECTION_OPTIONS = 'O', /* from the last query to the last common option */
    /* For each query and iteration, in this order. */
    SB_SECTION_KEY =
        'K', /* a hexadecimal hash of the query's id; empty if it needs its own archive */
    SB_SECTION_QUERY = 'Q',
    SB_SECTION_PARAMETERS = 'P', /* from the last common option to the first alignment */
    SB_SECTION_ALIGNMENTS = 'A', /* any number */
    SB_SECTION_MASK = 'M',       /* any number */
    SB_SECTION_STATISTICS = 'S', /* from the last mask to the end */
} sb_archive_section;

/* Returns false, and sets errno, if I/O fails. */
[[nodiscard]] bool sb_archive_assemble_output(FILE *intermediate, FILE *out);
