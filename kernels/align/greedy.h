/* Greedy gapped extension of similar DNA: for each distance (total cost of differences), finds the
 * furthest-reaching point on every diagonal (Zhang, Schwartz, Wagner and Miller, 2000).
 *
 * Scores are doubled to keep them integral: every base of either sequence adds reward, and each
 * difference costs a multiple of cost_unit. Extensions and edit scripts are as in xdrop.h. Bases
 * match if their bytes are equal, so the padding after the subject must match no query byte, and
 * the query must be followed by SB_XDROP_PADDING bytes that match no subject byte. */
#pragma once

#include "kernels/align/xdrop.h"

typedef struct {
    int32_t reward, xdrop; /* xdrop is doubled, reward is not */
    int32_t cost_unit;
    /* The three costs are multiples of cost_unit. For linear gap costs, is_affine is false and all
     * three are 1. */
    bool is_affine;
    int32_t mismatch, gap_open_extend, gap_extend;
} sb_greedy_scoring;

/* Converts ordinary (undoubled) scores. gap_open = gap_extend = 0 selects linear gap costs of
 * reward / 2 - penalty per base. */
sb_greedy_scoring sb_greedy_make_scoring(int32_t reward, int32_t penalty, int32_t gap_open,
                                         int32_t gap_extend, int32_t xdrop);

/* sb_greedy_match_run is the first longest run of matches that an extension encountered. A run
 * shorter than SB_GREEDY_MIN_MATCH_RUN counts only if it starts at the origin. */
constexpr int SB_GREEDY_MIN_MATCH_RUN = 8;

typedef struct {
    int32_t row, column, length;
} sb_greedy_match_run;

typedef struct {
    /* Among end points with equal scores, selects the greatest distance for linear gap costs and
     * the smallest for affine ones. Returns false, with no results, if extension->workspace is too
     * small. */
    bool (*extend)(sb_greedy_scoring scoring, sb_xdrop_extension *extension,
                   sb_greedy_match_run *longest_run);
} sb_greedy_kernels;

SB_KERNEL_FAMILY(sb_greedy_kernels)

/* Writes the edit script of a completed extension to edit_ops, from its end point back to its
 * origin, and returns the number of operations. Ties are broken as in megablast. */
size_t sb_greedy_trace_back(sb_greedy_scoring scoring, const sb_xdrop_extension *extension,
                            uint32_t *edit_ops);

/* Workspace layout, common to all variants: for each distance, a wavefront holds the furthest
 * column reached on a range of diagonals (row - column). Cells grow from the start of the
 * workspace, and sb_greedy_wavefront entries grow backward from its end. */
constexpr int SB_GREEDY_UNREACHABLE = -(1 << 28);

/* The DP states of a cell. Linear gap costs use only SB_GREEDY_BEST. */
enum { SB_GREEDY_BEST, SB_GREEDY_QUERY_GAP, SB_GREEDY_SUBJECT_GAP, SB_GREEDY_STATE_COUNT };

typedef struct {
    int32_t *columns; /* starts at min_diagonal; states are stride entries apart */
    int32_t min_diagonal, max_diagonal, stride; /* max < min if the wavefront is empty */
    int32_t best_score;                         /* best score at this or any smaller distance */
} sb_greedy_wavefront;

static inline sb_greedy_wavefront *sb_greedy_get_wavefronts(const sb_xdrop_extension *extension) {
    return (sb_greedy_wavefront *)((uint8_t *)extension->workspace + extension->workspace_size) - 1;
}

/* Returns the lag: a cell at distance d is pruned if it scores more than xdrop below the best score
 * at distance d - lag. */
static inline int32_t sb_greedy_get_xdrop_lag(sb_greedy_scoring scoring) {
    return (scoring.xdrop + scoring.reward) / scoring.cost_unit + 1;
}
