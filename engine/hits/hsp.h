/* An HSP (one local alignment) and its edit script. Ranges are 0-based and half-open, in residues
 * from the start of the aligned strand or frame. */
#pragma once

#include "engine/base/memory.h"

#include <stdint.h>

/* The composition adjustment that was applied to the scoring matrix. */
typedef enum { SB_MATRIX_UNADJUSTED, SB_MATRIX_SCALED, SB_MATRIX_ADJUSTED } sb_matrix_method;

typedef struct {
    double evalue, bit_score;
    int32_t score;
    int32_t query_start, query_end, subject_start, subject_end;
    int32_t query_seed, subject_seed; /* start point of the gapped extension */
    /* Offset of the edit script in an sb_edit_scripts. Before traceback, any number that increases
     * in order of HSP creation. The lower value breaks ties between otherwise equal HSPs. */
    uint32_t script_offset;
    uint8_t method;        /* an sb_matrix_method */
    uint8_t context;       /* index into the query's contexts */
    int8_t subject_frame;  /* same convention as sb_context.frame */
    bool is_culled;        /* by -culling_limit or -best_hit_*, but still part of its chain */
    uint16_t linked_count; /* size of the linked set that shares this E-value */
} sb_hsp;

typedef SB_ARRAY(sb_hsp) sb_hsps;

/* An edit script is a sequence of run-length encoded operations, from the alignment's start. */
typedef enum {
    SB_EDIT_MATCH,     /* an aligned pair: match or substitution */
    SB_EDIT_INSERTION, /* a gap in the subject */
    SB_EDIT_DELETION,  /* a gap in the query */
} sb_edit_type;

typedef uint32_t sb_edit_op;
static inline sb_edit_op sb_edit_make_op(sb_edit_type type, uint32_t length) {
    return length << 2 | type;
}
static inline sb_edit_type sb_edit_get_type(sb_edit_op op) {
    return op & 3; /* NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange): 3 is never stored */
}
static inline uint32_t sb_edit_get_length(sb_edit_op op) { return op >> 2; }

/* Return the number of query residues, and of subject residues, that `op` consumes. */
static inline int32_t sb_edit_get_query_length(sb_edit_op op) {
    return sb_edit_get_type(op) == SB_EDIT_DELETION ? 0 : (int32_t)sb_edit_get_length(op);
}

static inline int32_t sb_edit_get_subject_length(sb_edit_op op) {
    return sb_edit_get_type(op) == SB_EDIT_INSERTION ? 0 : (int32_t)sb_edit_get_length(op);
}

/* Concatenated edit scripts, each preceded by its operation count. */
typedef SB_ARRAY(sb_edit_op) sb_edit_scripts;
