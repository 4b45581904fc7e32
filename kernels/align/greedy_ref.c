/* The scalar reference of the greedy extension, and the code that all variants share: score
 * conversion and traceback. */
#include "kernels/align/greedy.h"

constexpr int BEST = SB_GREEDY_BEST;
constexpr int QUERY_GAP = SB_GREEDY_QUERY_GAP;
constexpr int SUBJECT_GAP = SB_GREEDY_SUBJECT_GAP;

static int32_t max(int32_t a, int32_t b) { return a > b ? a : b; }

sb_greedy_scoring sb_greedy_make_scoring(int32_t reward, int32_t penalty, int32_t gap_open,
                                         int32_t gap_extend, int32_t xdrop) {
    const int32_t mismatch = 2 * (reward - penalty), open = 2 * gap_open,
                  extend = 2 * gap_extend + reward;
    if (!gap_open && !gap_extend)
        return (sb_greedy_scoring){reward, 2 * xdrop, mismatch, false, 1, 1, 1};
    int32_t cost_unit = mismatch;
    while (mismatch % cost_unit || open % cost_unit || extend % cost_unit) cost_unit--;
    return (sb_greedy_scoring){reward,
                               2 * xdrop,
                               cost_unit,
                               true,
                               mismatch / cost_unit,
                               (open + extend) / cost_unit,
                               extend / cost_unit};
}

typedef struct {
    sb_greedy_scoring scoring;
    const sb_greedy_wavefront *wavefronts; /* the wavefront of distance d is wavefronts[-d] */
} wavefront_table;

static int32_t get_column(const wavefront_table *table, int32_t distance, int32_t diagonal,
                          int state) {
    if (distance < 0 || (state != BEST && (!table->scoring.is_affine || distance == 0)))
        return SB_GREEDY_UNREACHABLE;
    const sb_greedy_wavefront *wavefront = &table->wavefronts[-distance];
    if (diagonal < wavefront->min_diagonal || diagonal > wavefront->max_diagonal)
        return SB_GREEDY_UNREACHABLE;
    return wavefront->columns[state * wavefront->stride + diagonal - wavefront->min_diagonal];
}

/* A gap in the query consumes a subject base, so it comes from diagonal + 1. */
static int32_t get_source_diagonal(int32_t diagonal, int gap_state) {
    return gap_state == QUERY_GAP ? diagonal + 1 : diagonal - 1;
}

static int32_t get_gap_open_column(const wavefront_table *table, int32_t distance, int32_t diagonal,
                                   int gap_state) {
    return get_column(table, distance - table->scoring.gap_open_extend,
                      get_source_diagonal(diagonal, gap_state), BEST) +
           (gap_state == QUERY_GAP);
}

static int32_t get_gap_extend_column(const wavefront_table *table, int32_t distance,
                                     int32_t diagonal, int gap_state) {
    return get_column(table, distance - table->scoring.gap_extend,
                      get_source_diagonal(diagonal, gap_state), gap_state) +
           (gap_state == QUERY_GAP);
}

/* Sets columns[state] to the column at which each state enters the cell; BEST enters by a
 * mismatch. */
static void compute_entry_columns(const wavefront_table *table, int32_t distance, int32_t diagonal,
                                  int32_t *columns) {
    columns[BEST] = get_column(table, distance - table->scoring.mismatch, diagonal, BEST) + 1;
    for (int gap_state = QUERY_GAP; gap_state <= SUBJECT_GAP; gap_state++)
        columns[gap_state] = max(get_gap_open_column(table, distance, diagonal, gap_state),
                                 get_gap_extend_column(table, distance, diagonal, gap_state));
}

static int32_t extend_matches(const sb_xdrop_extension *extension, int32_t row, int32_t column,
                              sb_greedy_match_run *longest_run) {
    int32_t length = 0;
    while (extension->query[extension->query_offset + extension->step * (row + length)] ==
           extension->subject[extension->step * (column + length)])
        length++;
    if (length > longest_run->length && (length >= SB_GREEDY_MIN_MATCH_RUN || row + column == 0))
        *longest_run = (sb_greedy_match_run){row, column, length};
    return column + length;
}

/* Computes the cells of wavefront, and shrinks its diagonal range to those that pass the X-drop
 * test. */
static void fill_wavefront(const wavefront_table *table, int32_t distance,
                           sb_xdrop_extension *extension, sb_greedy_wavefront *wavefront,
                           sb_greedy_match_run *longest_run) {
    const sb_greedy_scoring *scoring = &table->scoring;
    const int32_t lag = sb_greedy_get_xdrop_lag(*scoring), cost = distance * scoring->cost_unit;
    const int32_t min_score =
        (distance < lag ? 0 : table->wavefronts[lag - distance].best_score) - scoring->xdrop;
    int32_t *cell = wavefront->columns, score_to_beat = extension->score + scoring->is_affine;
    const int32_t low = wavefront->min_diagonal, high = wavefront->max_diagonal;
    wavefront->min_diagonal = 1, wavefront->max_diagonal = 0;
    for (int32_t diagonal = low; diagonal <= high; diagonal++, cell++) {
        int32_t columns[SB_GREEDY_STATE_COUNT];
        compute_entry_columns(table, distance, diagonal, columns);
        const int32_t column = max(columns[BEST], max(columns[QUERY_GAP], columns[SUBJECT_GAP]));
        const bool is_live = column >= 0 && column <= extension->subject_length &&
                             column + diagonal <= extension->query_length &&
                             (2 * column + diagonal) * scoring->reward - cost >= min_score;
        for (int state = 0; state < SB_GREEDY_STATE_COUNT; state++)
            cell[state * wavefront->stride] = is_live ? columns[state] : SB_GREEDY_UNREACHABLE;
        if (!is_live) continue;
        if (wavefront->max_diagonal < wavefront->min_diagonal)
            wavefront->columns = cell, wavefront->min_diagonal = diagonal;
        wavefront->max_diagonal = diagonal;
        *cell = extend_matches(extension, column + diagonal, column, longest_run);
        const int32_t score = (2 * *cell + diagonal) * scoring->reward - cost;
        if (score < score_to_beat) continue;
        extension->score = score, extension->query_extent = *cell + diagonal,
        extension->subject_extent = *cell;
        score_to_beat = score + 1;
    }
    wavefront->best_score = extension->score;
}

static bool extend(sb_greedy_scoring scoring, sb_xdrop_extension *extension,
                   sb_greedy_match_run *longest_run) {
    sb_greedy_wavefront *wavefronts = sb_greedy_get_wavefronts(extension);
    const wavefront_table table = {scoring, wavefronts};
    int32_t *cells = extension->workspace;
    *longest_run = (sb_greedy_match_run){0, 0, 0};
    extension->query_extent = extension->subject_extent = *cells =
        extend_matches(extension, 0, 0, longest_run);
    extension->score = 2 * scoring.reward * *cells;
    *wavefronts = (sb_greedy_wavefront){cells++, 0, 0, 0, extension->score};
    for (int32_t distance = 1;; distance++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (int32_t offset = 1;
             offset <= max(scoring.mismatch, scoring.gap_open_extend) && offset <= distance;
             offset++) {
            const sb_greedy_wavefront *previous = &wavefronts[offset - distance];
            if (previous->min_diagonal <= previous->max_diagonal)
                low = -max(-low, 1 - previous->min_diagonal),
                high = max(high, previous->max_diagonal + 1);
        }
        if (low > high) return true;
        sb_greedy_wavefront *wavefront = &wavefronts[-distance];
        const int32_t width = high - low + 1;
        if ((void *)(cells + SB_GREEDY_STATE_COUNT * width) > (void *)wavefront) return false;
        *wavefront = (sb_greedy_wavefront){cells, low, high, width, 0};
        cells += SB_GREEDY_STATE_COUNT * width;
        fill_wavefront(&table, distance, extension, wavefront, longest_run);
    }
}

const sb_greedy_kernels sb_greedy_kernels_reference = {extend};

/* A gap wins a tie with a mismatch. To choose between the two gap states, linear gap costs compare
 * the source columns, and affine costs the destination columns. */
static int select_entry_state(bool is_affine, const int32_t *columns) {
    if (columns[BEST] > max(columns[QUERY_GAP], columns[SUBJECT_GAP])) return BEST;
    return columns[SUBJECT_GAP] >= columns[QUERY_GAP] + is_affine ? SUBJECT_GAP : QUERY_GAP;
}

size_t sb_greedy_trace_back(sb_greedy_scoring scoring, const sb_xdrop_extension *extension,
                            uint32_t *edit_ops) {
    const wavefront_table table = {scoring, sb_greedy_get_wavefronts(extension)};
    int32_t column = extension->subject_extent, diagonal = extension->query_extent - column;
    size_t count = 0;
    for (int32_t distance =
             ((extension->query_extent + column) * scoring.reward - extension->score) /
             scoring.cost_unit;
         distance > 0;) {
        int32_t columns[SB_GREEDY_STATE_COUNT];
        compute_entry_columns(&table, distance, diagonal, columns);
        const int state = select_entry_state(scoring.is_affine, columns);
        const int32_t entry_column = columns[state] - (state == BEST);
        count = sb_xdrop_append_edit_op(edit_ops, count, SB_XDROP_OP_MATCH, column - entry_column);
        column = entry_column;
        if (state == BEST) distance -= scoring.mismatch;
        for (bool in_gap = state != BEST; in_gap; diagonal = get_source_diagonal(diagonal, state)) {
            in_gap = get_gap_extend_column(&table, distance, diagonal, state) >=
                     get_gap_open_column(&table, distance, diagonal, state);
            count = sb_xdrop_append_edit_op(
                edit_ops, count, state == QUERY_GAP ? SB_XDROP_OP_DELETION : SB_XDROP_OP_INSERTION,
                1);
            distance -= in_gap ? scoring.gap_extend : scoring.gap_open_extend;
            column -= state == QUERY_GAP;
        }
    }
    return sb_xdrop_append_edit_op(edit_ops, count, SB_XDROP_OP_MATCH, column);
}
