/* Each slot is one 128-bit subvector of a vector group; xdrop_batch_rows.h computes its rows.
 *
 * After each block of BLOCK_ROWS rows, every band is shifted to follow its live cells and its
 * scores are rebased on its best score, so the lane size depends on xdrop and not on the sequence
 * length. That step avoids score-dependent branches, which would be mispredicted in most blocks. */
#include "kernels/align/xdrop_batch.h"
#include "kernels/align/xdrop_batch_input.h"
#include "kernels/align/xdrop_traceback.h"

#include <string.h>

constexpr int GROUP_COUNT = 2;
constexpr int BAND_MARGIN = 32; /* diagonals needed beyond the longest gap in each direction */
constexpr int MAX_BLOCKS = 256; /* blocks retained for traceback */

#define NARROW_8 ((band_shape){1, 6, GROUP_COUNT})
#define WIDE_8 ((band_shape){1, 10, GROUP_COUNT})
#define WIDE_16 ((band_shape){2, MAX_DEPTH, 1})
#define DISPATCH_SHAPE(shape, function, ...)                                                       \
    ((shape).depth == NARROW_8.depth ? function(NARROW_8, __VA_ARGS__)                             \
     : (shape).depth == WIDE_8.depth ? function(WIDE_8, __VA_ARGS__)                               \
                                     : function(WIDE_16, __VA_ARGS__))

/* Returns the offset in vectors of a row within a block, which is ordered by group and then by
 * row. */
SB_INLINE ptrdiff_t get_row_offset(band_shape shape, size_t group_index, int row) {
    return ((ptrdiff_t)group_index * BLOCK_ROWS + row) * get_row_vector_count(shape);
}

/* A copy of the row in which an extension reached its best score. */
typedef struct {
    uint8_t cells[MAX_DEPTH][SUBVEC_BYTES];
    int32_t row, first_diagonal, best_lane_value;
} best_row;

typedef struct {
    alignas(64) const uint8_t *score_rows[BLOCK_ROWS + 1]; /* for the current block */
    const uint8_t *table;
    const sb_xdrop_scoring *scoring;
    sb_xdrop_extension *result;
    sb_xdrop_extension extension; /* its score is the best so far */
    int32_t row;                  /* the next row to compute */
    int32_t first_diagonal;       /* the diagonal (column - row) of the first cell */
    int32_t lane_shift;           /* band shift before the next block */
    size_t first_block;           /* index of the extension's first block */
    best_row best_rows[2];        /* [0] is a dummy, written when the best score is unchanged */
} slot_state;

typedef struct {
    subvec_array *rows;
    int32_t first_diagonals[GROUP_COUNT * SUBVEC_COUNT],
        best_scores[GROUP_COUNT * SUBVEC_COUNT]; /* per slot, at block start */
} block_record;

typedef struct {
    subvec_array keys[MAX_DEPTH + BLOCK_ROWS];
    subvec_array above[ROW_CELLS + MAX_DEPTH]; /* the row before the block */
    subvec_array f_row[MAX_DEPTH];
    /* By how much the last block raised the best score, and the last row that raised it. */
    subvec_array best_increase, best_row_index;
    uint64_t pruned_mask, in_band_mask; /* lanes of the last row; edges without overflow */
    subject_cursors subjects;
    slot_state slots[SUBVEC_COUNT];
} vector_group;

typedef struct {
    vector_group groups[GROUP_COUNT];
    cost_vectors costs;
    subvec_array origin; /* the first cell vector of the row before row 0 */
    band_shape shape;
    int32_t xdrop;
    int32_t best_lane_value; /* represents the best score; pruned + any score is over xdrop below */
    bool needs_traceback;
    unsigned active_mask, new_mask;

    size_t next_block, oldest_block; /* block t is history[t % MAX_BLOCKS] */
    block_record history[MAX_BLOCKS];
    subvec_array *free_blocks[MAX_BLOCKS], *last_block, *unallocated; /* LIFO, for cache reuse */
    size_t free_count;
    subvec_array blocks[];
} batch_state;

static_assert(sizeof(batch_state) +
                      sizeof(vec) * MAX_BLOCKS * BLOCK_ROWS * (ROW_CELLS + MAX_DEPTH) <=
                  SB_XDROP_BATCH_WORKSPACE_SIZE,
              "the workspace must hold MAX_BLOCKS blocks");

/* Returns the number of lanes to keep left of the live cells. The live range grows left by at most
 * one cell per row, but may grow right by many. */
SB_INLINE int32_t get_left_margin(band_shape shape) {
    return (BLOCK_ROWS + shape.depth - 1) / shape.depth;
}

static bool is_shape_sufficient(band_shape shape, const sb_xdrop_scoring *scoring) {
    const int64_t max_gap_length = (scoring->xdrop - scoring->gap_open) / scoring->gap_extend;
    return (shape.lane_size == 2 || scoring->scores8) &&
           2 * max_gap_length + BAND_MARGIN <= get_band_width(shape) &&
           max_gap_length >= shape.depth &&
           (int64_t)scoring->max_score + scoring->xdrop < ~lanes_get_min_value(shape.lane_size);
}

static const uint8_t zeros[2 * SB_XDROP_BATCH_PADDING];

SB_INLINE void clear_slot(band_shape shape, vector_group *group, size_t subvector) {
    group->subjects.positions[subvector] = zeros + SB_XDROP_BATCH_PADDING;
    group->slots[subvector].lane_shift = get_lane_count(shape);
    SB_UNROLL
    for (int r = 0; r < BLOCK_ROWS; r++) group->slots[subvector].score_rows[r] = zeros;
}

static bool select_shape(const sb_xdrop_scoring *scoring, size_t tier, band_shape *selected) {
    const band_shape shapes[] = {NARROW_8, WIDE_8, WIDE_16};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        *selected = shapes[i];
        if (is_shape_sufficient(*selected, scoring) && tier-- == 0) return true;
    }
    return false;
}

static size_t init_batch(void *workspace, const sb_xdrop_scoring *scoring, size_t tier,
                         bool needs_traceback) {
    batch_state *batch = workspace;
    band_shape shape;
    if (!select_shape(scoring, tier, &shape)) return 0;
    batch->shape = shape;
    batch->costs = make_cost_vectors(shape, scoring->gap_open, scoring->gap_extend, scoring->xdrop);
    batch->xdrop = scoring->xdrop;
    batch->best_lane_value =
        lanes_get_min_value(shape.lane_size) + scoring->max_score + 2 + scoring->xdrop;
    batch->needs_traceback = needs_traceback;
    batch->active_mask = batch->new_mask = 0;
    batch->next_block = batch->oldest_block = batch->free_count = 0;
    batch->last_block = batch->unallocated = batch->blocks;
    batch->origin.vector = lanes_broadcast(shape.lane_size, lanes_get_min_value(shape.lane_size));
    for (size_t subvector = 0; subvector < SUBVEC_COUNT; subvector++)
        subvec_set_lane(shape.lane_size, &batch->origin, subvector, (size_t)get_left_margin(shape),
                        batch->best_lane_value);
    for (vector_group *group = batch->groups; group < batch->groups + GROUP_COUNT; group++) {
        group->subjects.backward_mask = 0;
        for (size_t subvector = 0; subvector < SUBVEC_COUNT; subvector++)
            clear_slot(shape, group, subvector);
    }
    return (size_t)shape.group_count * SUBVEC_COUNT;
}

/* Sets slot->score_rows for the next block. Row 0, which only propagates the origin's score, and
 * rows past the end of the query use zeros, which cannot raise the best score. */
SB_INLINE void set_score_rows(int lane_size, slot_state *slot) {
    const sb_xdrop_extension *extension = &slot->extension;
    const ptrdiff_t row_bytes = SB_XDROP_ALPHABET_SIZE * lane_size;
    const int32_t is_first_row = !slot->row, row = slot->row + is_first_row,
                  remaining = extension->query_length + 1 - row;
    const uint8_t **rows = slot->score_rows + is_first_row;
    slot->score_rows[0] = zeros;
    if (remaining >= BLOCK_ROWS) {
        const bool backward = extension->step < 0;
        const ptrdiff_t min_position =
            extension->query_offset + extension->step * (row - 1) - backward * (BLOCK_ROWS - 1);
        compute_row_addresses(
            lane_size, extension->query ? slot->table : slot->table + min_position * row_bytes,
            extension->query ? extension->query + min_position : subvec_get_shift_indexes(0),
            backward, rows);
        return;
    }
    SB_UNROLL
    for (int r = 0; r < BLOCK_ROWS; r++) rows[r] = zeros;
    for (int r = 0; r < remaining; r++)
        rows[r] =
            slot->table + (ptrdiff_t)sb_xdrop_get_score_row_index(extension, row + r) * row_bytes;
}

static void assign_slot(void *workspace, size_t slot_index, const sb_xdrop_scoring *scoring,
                        sb_xdrop_extension *extension) {
    batch_state *batch = workspace;
    const band_shape shape = batch->shape;
    const size_t subvector = slot_index % SUBVEC_COUNT;
    vector_group *group = &batch->groups[slot_index / SUBVEC_COUNT];
    slot_state *slot = &group->slots[subvector];
    slot->scoring = scoring;
    slot->result = extension;
    slot->extension = *extension;
    slot->extension.score = slot->row = 0;
    slot->table = shape.lane_size == 1 ? (const uint8_t *)scoring->scores8
                                       : (const uint8_t *)scoring->scores16;
    slot->first_diagonal = -get_left_margin(shape) * shape.depth;
    slot->first_block = batch->next_block;
    group->subjects.positions[subvector] =
        extension->subject + extension->step * (slot->first_diagonal - 1);
    group->subjects.backward_mask = (group->subjects.backward_mask & ~(1U << subvector)) |
                                    (unsigned)(extension->step < 0) << subvector;
    batch->active_mask |= 1U << slot_index;
    batch->new_mask |= 1U << slot_index;
}

/* Initializes the row before the next block from the row `last`: shifts each band by its lane_shift
 * and subtracts its best_increase. Lanes shifted in are pruned. */
SB_INLINE void shift_bands(band_shape shape, const batch_state *batch, vector_group *group,
                           const subvec_array *last, unsigned new_mask, group_state *state) {
    const uint8_t *index_sources[SUBVEC_COUNT];
    SB_UNROLL
    for (size_t subvector = 0; subvector < SUBVEC_COUNT; subvector++)
        index_sources[subvector] =
            subvec_get_shift_indexes(group->slots[subvector].lane_shift * shape.lane_size);
    const vec indexes = subvec_load(index_sources, 0);
    const vec decrement =
        v8_blend(indexes, lanes_broadcast(shape.lane_size, ~lanes_get_min_value(shape.lane_size)),
                 group->best_increase.vector);
    SB_UNROLL
    for (int k = 0; k < get_row_vector_count(shape); k++)
        group->above[k].vector =
            lanes_subtract(shape.lane_size, V(shuffle_epi8)(last[k].vector, indexes), decrement);
    SB_UNROLL
    for (int k = 0; k < shape.depth; k++)
        group->f_row[k].vector = lanes_subtract(
            shape.lane_size, V(shuffle_epi8)(group->f_row[k].vector, indexes), decrement);
    group->above[ROW_CELLS].vector =
        subvec_blend(new_mask, batch->origin.vector, group->above[ROW_CELLS].vector);
    state->e_carry = group->above[ROW_E_CARRY].vector;
    state->threshold = group->above[ROW_THRESHOLD].vector;
    state->min_live_score = lanes_broadcast(shape.lane_size, batch->best_lane_value - batch->xdrop);
    state->overflow =
        lanes_subtract(shape.lane_size, group->f_row[0].vector, state->min_live_score);
    state->f_row = group->f_row;
}

SB_INLINE void summarize_block(band_shape shape, const batch_state *batch, vector_group *group,
                               const subvec_array *rows, const group_state *state) {
    const int lane_size = shape.lane_size;
    vec best_row_index = v_zero();
    SB_UNROLL
    for (int r = 1; r < BLOCK_ROWS; r++)
        best_row_index =
            lanes_count_above(lane_size, best_row_index, state->min_live_score,
                              rows[get_row_offset(shape, 0, r) + ROW_THRESHOLD].vector);
    group->best_row_index.vector = best_row_index;
    group->best_increase.vector =
        lanes_subtract(lane_size, state->min_live_score,
                       lanes_broadcast(lane_size, batch->best_lane_value - batch->xdrop));
    group->pruned_mask = lanes_compare_negative(
        lane_size, lanes_subtract(lane_size, lanes_max(lane_size, state->row_max, state->e_carry),
                                  state->threshold));
    const vec lane_overflow =
        lanes_subtract(lane_size, group->best_increase.vector,
                       lanes_broadcast(lane_size, ~lanes_get_min_value(lane_size)));
    group->in_band_mask =
        lanes_compare_negative(lane_size, lanes_max(lane_size, state->overflow, lane_overflow));
}

SB_INLINE void fill_block(band_shape shape, batch_state *batch, subvec_array *block) {
    group_state states[GROUP_COUNT];
    row_state rows[GROUP_COUNT];
    SB_UNROLL
    for (size_t i = 0; i < (size_t)shape.group_count; i++) {
        vector_group *group = &batch->groups[i];
        make_keys(shape, &group->subjects, group->keys);
        shift_bands(shape, batch, group,
                    batch->last_block + get_row_offset(shape, i, BLOCK_ROWS - 1),
                    batch->new_mask >> i * SUBVEC_COUNT, &states[i]);
        rows[i].cells = group->above;
    }
    const cost_vectors c = batch->costs;
    for (int r = 0; r < BLOCK_ROWS; r++) {
        SB_UNROLL
        for (size_t i = 0; i < (size_t)shape.group_count; i++) {
            const uint8_t *tables[SUBVEC_COUNT];
            SB_UNROLL
            for (size_t subvector = 0; subvector < SUBVEC_COUNT; subvector++)
                tables[subvector] = batch->groups[i].slots[subvector].score_rows[r];
            rows[i] =
                (row_state){subvec_load_tables(shape.lane_size, tables), batch->groups[i].keys + r,
                            .above = rows[i].cells, .cells = block + get_row_offset(shape, i, r)};
        }
        fill_rows(shape, &c, states, rows);
    }
    SB_UNROLL
    for (size_t i = 0; i < (size_t)shape.group_count; i++)
        summarize_block(shape, batch, &batch->groups[i], block + get_row_offset(shape, i, 0),
                        &states[i]);
    batch->last_block = block;
    batch->new_mask = 0;
}

SB_INLINE void record_best_row(band_shape shape, const batch_state *batch, vector_group *group,
                               size_t subvector, const subvec_array *rows) {
    slot_state *slot = &group->slots[subvector];
    const int32_t best_increase =
                      subvec_get_lane(shape.lane_size, &group->best_increase, subvector, 0),
                  r = subvec_get_lane(shape.lane_size, &group->best_row_index, subvector, 0);
    const uint8_t *cells = rows[get_row_offset(shape, 0, r) + ROW_CELLS].bytes[subvector];
    best_row *record = &slot->best_rows[best_increase > 0];
    slot->extension.score += best_increase;
    record->row = slot->row + r;
    record->first_diagonal = slot->first_diagonal;
    record->best_lane_value = batch->best_lane_value + best_increase;
    SB_UNROLL
    for (ptrdiff_t k = 0; k < shape.depth; k++)
        memcpy(record->cells[k], cells + k * VEC_BYTES, SUBVEC_BYTES);
}

/* Writes slot->result. The end point is the first cell of the best row that has the best score. */
SB_INLINE void write_result(band_shape shape, const slot_state *slot) {
    const best_row *best = &slot->best_rows[1];
    slot->result->score = slot->extension.score;
    slot->result->query_extent = slot->result->subject_extent = 0;
    if (!slot->extension.score) return;
    int32_t cell = get_band_width(shape);
    SB_UNROLL
    for (int k = 0; k < shape.depth; k++) {
        const uint64_t equal =
            lanes_compare_equal(shape.lane_size, v_load_broadcast(best->cells[k]),
                                lanes_broadcast(shape.lane_size, best->best_lane_value));
        const int32_t first =
            __builtin_ctz((uint32_t)equal | 1U << SUBVEC_BYTES) / shape.lane_size * shape.depth + k;
        cell = first < cell ? first : cell;
    }
    slot->result->query_extent = best->row;
    slot->result->subject_extent = best->row + best->first_diagonal + cell;
}

/* Returns the number of lanes by which to shift a band with live_mask. The left margin shrinks when
 * most lanes are live. */
SB_INLINE int32_t compute_lane_shift(band_shape shape, uint32_t live_mask) {
    const uint32_t low = (uint32_t)__builtin_ctz(live_mask | 1U << SUBVEC_BYTES) /
                         (uint32_t)shape.lane_size,
                   high = (uint32_t)__builtin_clz(live_mask << SUBVEC_BYTES | 1U) /
                          (uint32_t)shape.lane_size;
    const int32_t half = (int32_t)(low + high) / 2;
    return (int32_t)low - (half < get_left_margin(shape) ? half : get_left_margin(shape));
}

/* Updates one slot after a block, and returns whether its extension has ended. */
SB_INLINE bool finish_block(band_shape shape, const batch_state *batch, vector_group *group,
                            size_t subvector, const subvec_array *rows) {
    slot_state *slot = &group->slots[subvector];
    const uint32_t live_mask = subvec_extract_mask(~group->pruned_mask, subvector);
    record_best_row(shape, batch, group, subvector, rows);
    slot->lane_shift = compute_lane_shift(shape, live_mask);
    slot->row += BLOCK_ROWS;
    slot->first_diagonal += slot->lane_shift * shape.depth;
    group->subjects.positions[subvector] +=
        slot->extension.step * (BLOCK_ROWS + slot->lane_shift * shape.depth);
    return !live_mask | (slot->row > slot->extension.query_length);
}

/* Returns whether a live gap has left the band, or best_increase has saturated its lane. */
SB_INLINE bool has_overflowed(const vector_group *group, size_t subvector) {
    return subvec_extract_mask(~group->in_band_mask, subvector) & (1U | 1U << (SUBVEC_BYTES - 1));
}

SB_INLINE slot_state *get_slot(batch_state *batch, size_t slot_index) {
    return &batch->groups[slot_index / SUBVEC_COUNT].slots[slot_index % SUBVEC_COUNT];
}

/* Appends the next block to the history, reusing storage that no active extension needs for
 * traceback. Returns a mask of the slots that have now used all MAX_BLOCKS blocks. */
SB_INLINE unsigned allocate_block(band_shape shape, batch_state *batch) {
    block_record next = {};
    size_t oldest_needed = batch->next_block;
    unsigned full_mask = 0;
    for (unsigned remaining = batch->active_mask; remaining; remaining &= remaining - 1) {
        const size_t slot_index = (size_t)__builtin_ctz(remaining);
        const slot_state *slot = get_slot(batch, slot_index);
        next.first_diagonals[slot_index] = slot->first_diagonal;
        next.best_scores[slot_index] = slot->extension.score;
        oldest_needed = slot->first_block < oldest_needed ? slot->first_block : oldest_needed;
        full_mask |= (unsigned)(batch->next_block + 1 - slot->first_block == MAX_BLOCKS)
                     << slot_index;
    }
    for (; batch->oldest_block < oldest_needed; batch->oldest_block++)
        batch->free_blocks[batch->free_count++] =
            batch->history[batch->oldest_block % MAX_BLOCKS].rows;
    if (!batch->free_count) {
        batch->free_blocks[batch->free_count++] = batch->unallocated;
        batch->unallocated += get_row_offset(shape, (size_t)shape.group_count, 0);
    }
    next.rows = batch->free_blocks[--batch->free_count];
    batch->history[batch->next_block++ % MAX_BLOCKS] = next;
    return full_mask;
}

/* Computes one block, and returns a mask of the freed slots. */
SB_INLINE unsigned advance_block(band_shape shape, batch_state *batch) {
    const unsigned active_mask = batch->active_mask;
    unsigned ended_mask = 0,
             failed_mask = batch->needs_traceback ? allocate_block(shape, batch) : 0;
    subvec_array *block = batch->needs_traceback
                              ? batch->history[(batch->next_block - 1) % MAX_BLOCKS].rows
                              : batch->blocks;
    const size_t slot_count = (size_t)shape.group_count * SUBVEC_COUNT;
    SB_UNROLL
    for (size_t i = 0; i < slot_count; i++)
        if (active_mask >> i & 1) set_score_rows(shape.lane_size, get_slot(batch, i));
    fill_block(shape, batch, block);
    SB_UNROLL
    for (size_t i = 0; i < slot_count; i++) {
        if (!(active_mask >> i & 1)) continue;
        vector_group *group = &batch->groups[i / SUBVEC_COUNT];
        const subvec_array *rows = block + get_row_offset(shape, i / SUBVEC_COUNT, 0);
        ended_mask |= (unsigned)finish_block(shape, batch, group, i % SUBVEC_COUNT, rows) << i;
        failed_mask |= (unsigned)has_overflowed(group, i % SUBVEC_COUNT) << i;
    }
    for (unsigned remaining = ended_mask | failed_mask; remaining; remaining &= remaining - 1) {
        const size_t i = (size_t)__builtin_ctz(remaining);
        write_result(shape, get_slot(batch, i));
        if (failed_mask >> i & 1) get_slot(batch, i)->result->score = SB_XDROP_BAND_OVERFLOW;
        clear_slot(shape, &batch->groups[i / SUBVEC_COUNT], i % SUBVEC_COUNT);
    }
    batch->active_mask &= ~(ended_mask | failed_mask);
    return ended_mask | failed_mask;
}

/* Not inlined: inside the caller's loop, the compiler would hoist its constants and spill them to
 * the stack. */
static __attribute__((noinline)) unsigned run_block(batch_state *batch) {
    return DISPATCH_SHAPE(batch->shape, advance_block, batch);
}

static unsigned run_batch(void *workspace) {
    unsigned ended_mask = 0;
    while (!ended_mask) ended_mask = run_block(workspace);
    return ended_mask;
}

typedef struct {
    band_shape shape;
    const batch_state *batch;
    size_t slot_index, first_block;
    int32_t extend;
    const sb_xdrop_extension *extension;
} slot_cells;

SB_INLINE const block_record *get_block_record(const slot_cells *c, int32_t row) {
    return &c->batch->history[(c->first_block + (uint32_t)row / BLOCK_ROWS) % MAX_BLOCKS];
}

SB_INLINE int32_t get_score(const void *cells, int32_t row, int32_t column) {
    const slot_cells *c = cells;
    const band_shape shape = c->shape;
    const block_record *record = get_block_record(c, row);
    const uint32_t cell = (uint32_t)(column - row - record->first_diagonals[c->slot_index]);
    if (cell >= (uint32_t)get_band_width(shape)) return PRUNED_CELL;
    const size_t subvector = c->slot_index % SUBVEC_COUNT, lane = cell / (uint32_t)shape.depth;
    const int32_t k = (int32_t)(cell % (uint32_t)shape.depth);
    const subvec_array *row_start =
        record->rows +
        get_row_offset(shape, c->slot_index / SUBVEC_COUNT, (int)((uint32_t)row % BLOCK_ROWS));
    const int32_t cell_score =
                      subvec_get_lane(shape.lane_size, row_start + ROW_CELLS + k, subvector, lane),
                  e_score =
                      subvec_get_lane(shape.lane_size, row_start + ROW_E_CARRY, subvector, lane) -
                      k * c->extend,
                  lane_value = cell_score > e_score ? cell_score : e_score;
    if (lane_value < subvec_get_lane(shape.lane_size, row_start + ROW_THRESHOLD, subvector, lane))
        return PRUNED_CELL;
    return lane_value - c->batch->best_lane_value + record->best_scores[c->slot_index];
}

SB_INLINE int32_t get_score_bound(const void *cells, int32_t row) {
    const slot_cells *c = cells;
    const int32_t next = row / BLOCK_ROWS * BLOCK_ROWS + BLOCK_ROWS;
    return next > c->extension->query_extent
               ? c->extension->score
               : get_block_record(c, next)->best_scores[c->slot_index];
}

SB_INLINE size_t trace_back_specialized(band_shape shape, const batch_state *batch,
                                        size_t slot_index, uint32_t *edit_ops) {
    const slot_state *slot =
        &batch->groups[slot_index / SUBVEC_COUNT].slots[slot_index % SUBVEC_COUNT];
    const slot_cells cells = {
        shape, batch, slot_index, slot->first_block, slot->scoring->gap_extend, slot->result};
    return trace_from_scores(slot->scoring, slot->result,
                             (cell_accessor){get_score, get_score_bound, &cells}, edit_ops);
}

static size_t trace_back(const void *workspace, size_t slot_index, uint32_t *edit_ops) {
    const batch_state *batch = workspace;
    return DISPATCH_SHAPE(batch->shape, trace_back_specialized, batch, slot_index, edit_ops);
}

const sb_xdrop_batch_kernels SB_VARIANT(sb_xdrop_batch_kernels) = {init_batch, assign_slot,
                                                                   run_batch, trace_back};
