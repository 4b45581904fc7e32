/* Gapped X-drop extension from a fixed origin, and its traceback, with BLAST's end points and
 * tie-breaking (Zhang, Berman and Miller 1998; Altschul et al. 1997).
 *
 * Rows are query positions and columns are subject positions. A cell is pruned if it scores more
 * than xdrop below the best score so far in row-major order, and is live otherwise. The extension
 * ends at the first cell in that order with the best score. */
#pragma once

#include "kernels/simd/isa.h"

#include <stddef.h>
#include <stdint.h>

constexpr int SB_XDROP_ALPHABET_SIZE = 32; /* entries per score row; subject codes are below this */
constexpr int SB_XDROP_PADDING = 64;       /* zeros required on both sides of a subject */
constexpr int SB_XDROP_MAX_EXTENSIONS = 4; /* per call of extend */

typedef struct {
    /* One row per query residue code, or per PSSM position. Subject code 0 must score below 0. */
    const int16_t (*scores16)[SB_XDROP_ALPHABET_SIZE];
    const int8_t (
        *scores8)[SB_XDROP_ALPHABET_SIZE]; /* the same, or nullptr if they exceed 8 bits */
    int32_t max_score;                     /* upper bound on the scores; at least 0 */
    int32_t gap_open, gap_extend; /* a gap of length k costs open + k * extend; extend > 0 */
    int32_t xdrop;
} sb_xdrop_scoring;

/* The inputs and results of an extension in one direction. */
typedef struct {
    const uint8_t *query;   /* the whole sequence; nullptr for a PSSM */
    const uint8_t *subject; /* points to the first residue to align */
    int32_t query_offset;   /* the first query position to align */
    int32_t step;           /* 1, or -1 to go backward */
    int32_t query_length;   /* query residues available in this direction */
    int32_t subject_length; /* subject residues up to the padding */
    void *workspace;        /* 64-byte aligned; retains the data for trace_back */
    size_t workspace_size;  /* a multiple of 64, and at least 4096 */

    int32_t score, query_extent, subject_extent; /* results; extents count aligned residues */
} sb_xdrop_extension;

/* An edit operation is length << 2 | type. As in CIGAR, a match may be a mismatch, an insertion
 * consumes only the query, and a deletion only the subject. */
enum { SB_XDROP_OP_MATCH, SB_XDROP_OP_INSERTION, SB_XDROP_OP_DELETION };

typedef struct {
    /* Computes count extensions. Each row depends on the previous one, so several interleaved
     * extensions take little longer than one. Returns false, with no results, if a workspace is too
     * small. */
    bool (*extend)(const sb_xdrop_scoring *scoring, sb_xdrop_extension *extensions, size_t count);

    /* Writes the edit script of a completed extension to edit_ops, from its end point back to its
     * origin, and returns the number of operations: at most query_extent + subject_extent. Ties
     * prefer a match, then an insertion, then a deletion, and a longer gap to a shorter one. */
    size_t (*trace_back)(const sb_xdrop_scoring *scoring, const sb_xdrop_extension *extension,
                         uint32_t *edit_ops);
} sb_xdrop_kernels;

SB_KERNEL_FAMILY(sb_xdrop_kernels)

/* Returns the index in the score tables for the extension's 1-based row. */
static inline size_t sb_xdrop_get_score_row_index(const sb_xdrop_extension *extension,
                                                  int32_t row) {
    int32_t position = extension->query_offset + extension->step * (row - 1);
    return extension->query ? extension->query[position] : (size_t)position;
}

/* Appends to an edit script of count operations, merging with the last one if it has the same
 * op_type. Returns the new count. */
static inline size_t sb_xdrop_append_edit_op(uint32_t *edit_ops, size_t count, uint32_t op_type,
                                             int32_t length) {
    if (length == 0) return count;
    if (count == 0 || (edit_ops[count - 1] & 3) != op_type) edit_ops[count++] = op_type;
    edit_ops[count - 1] += (uint32_t)length << 2;
    return count;
}
