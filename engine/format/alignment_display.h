/* Writes one subject's deflines and pairwise alignments for -outfmt 0, and the numbered lines that
 * formats 1 to 4 share with it. */
#pragma once

#include "engine/format/query_report.h"

/* Displays the current hit, whose 1-based index in the report is `rank`. */
void sb_put_alignment_display(sb_buffer *out, sb_query_report *query_report, size_t rank);

/* The coordinates of a row of an alignment, which advance line by line. */
typedef struct {
    int64_t next_position, direction, letters_per_column;
} sb_row_coordinates;

sb_row_coordinates sb_make_row_coordinates(sb_seq_interval interval,
                                           sb_sequence_type sequence_type);

static inline void sb_row_coordinates_advance(sb_row_coordinates *coordinates,
                                              int64_t residue_count) {
    coordinates->next_position +=
        coordinates->direction * coordinates->letters_per_column * residue_count;
}

/* Returns the width of a column of coordinates. BLAST+ measures the 0-based one. */
size_t sb_get_coordinate_width(int64_t max_coordinate);

/* Appends the first coordinate in a column of `width`, then `letters` and the last coordinate, and
 * ends the line. The line also covers `hidden_count` residues that are not in `letters`. */
void sb_put_numbered_letters(sb_buffer *out, const sb_report *report,
                             sb_row_coordinates *coordinates, sb_bytes letters, size_t hidden_count,
                             size_t width);
