#include "engine/nucleotide/nucleotide_extender.h"

#include "engine/stats/nucleotide_scoring.h"
#include "kernels/align/greedy.h"
#include "kernels/seed/nucleotide_scan.h"

enum { BACKWARD, FORWARD, DIRECTION_COUNT };
constexpr int CHUNK_LENGTH = 1 << 14; /* maximum columns in one kernel call */
constexpr int CHUNK_OVERLAP = 1024;   /* a chunk that ends this near its limit is continued */
constexpr int PREFILTER_CHUNK_LENGTH =
    512; /* sb_nucleotide_may_reach_cutoff extends one such chunk */
constexpr int MISMATCH_CODE = SB_BASE_CODE_COUNT; /* matches no query residue */
constexpr int INITIAL_WORKSPACE_SIZE = 1 << 20;

/* The state of an extension in one direction from its start point. */
typedef struct {
    sb_page_buffer workspace;
    bool is_finished, is_clipped;           /* is_clipped: the sequence continues past this chunk */
    int32_t row_count, column_count, score; /* totals of the finished chunks */
    sb_greedy_match_run longest_match;
    sb_edit_scripts edit_ops; /* ordered outward from the start point */
    uint8_t column_bases[CHUNK_LENGTH + 2 * SB_XDROP_PADDING];
    uint8_t row_bases[2 * CHUNK_LENGTH + 2 * SB_XDROP_PADDING]; /* the subject, when transposed */
} direction_state;

struct sb_nucleotide_extender {
    const sb_scoring_model *model;
    bool is_greedy;
    direction_state directions[DIRECTION_COUNT];
    sb_edit_scripts chunk_ops;
    SB_ARRAY(uint8_t) subject_bases;
};

/* The parameters of one extension. The forward direction starts at `query_position` and
 * `subject_position`, and the backward direction one base before them. */
typedef struct {
    const sb_sequence_pair *pair;
    const sb_context *context;
    int32_t query_position, subject_position, xdrop, chunk_length;
    bool restores_ambiguities, needs_traceback;
    bool is_transposed; /* rows are subject bases and columns are query bases */
} extension_task;

sb_nucleotide_extender *sb_nucleotide_extender_create(const sb_search_parameters *parameters) {
    const sb_scoring_model *model = &parameters->model;
    sb_nucleotide_extender *extender = SB_NEW(sb_nucleotide_extender, 1);
    extender->model = model;
    extender->is_greedy = !parameters->seeding.no_greedy;
    for (direction_state *direction = extender->directions;
         direction < extender->directions + DIRECTION_COUNT; direction++)
        sb_page_buffer_reserve(&direction->workspace, INITIAL_WORKSPACE_SIZE);
    return extender;
}

void sb_nucleotide_extender_destroy(sb_nucleotide_extender *extender) {
    if (!extender) return;
    for (direction_state *direction = extender->directions;
         direction < extender->directions + DIRECTION_COUNT; direction++) {
        sb_page_buffer_release(&direction->workspace);
        free(direction->edit_ops.data);
    }
    free(extender->chunk_ops.data);
    free(extender->subject_bases.data);
    free(extender);
}

sb_pair_bases sb_nucleotide_extender_load_bases(sb_nucleotide_extender *extender,
                                                const sb_sequence_pair *pair, const sb_hsp *hsp,
                                                int32_t margin) {
    const int32_t start = SB_MAX(hsp->subject_start - margin, 0),
                  end = hsp->subject_end + SB_MIN(margin, pair->subject_length - hsp->subject_end);
    uint8_t *bases = SB_RESERVE(extender->subject_bases, (size_t)(end - start));
    sb_volume_unpack_bases(pair->subject.volume, pair->subject.index, (uint32_t)start,
                           (uint32_t)(end - start), bases);
    return (sb_pair_bases){pair->query->contexts[hsp->context].residues, bases, start, end};
}

static void unpack_subject(const sb_nucleotide_extender *extender, const extension_task *task,
                           int32_t start, int32_t count, uint8_t *bases) {
    const sb_sequence_pair *pair = task->pair;
    if (task->restores_ambiguities
            ? sb_volume_has_ambiguities(pair->subject.volume, pair->subject.index)
            : sb_volume_get_masks(pair->subject.volume, pair->subject.index).is_hard) {
        sb_volume_unpack_bases(pair->subject.volume, pair->subject.index, (uint32_t)start,
                               (uint32_t)count, bases);
        for (int32_t i = 0; extender->is_greedy && i < count; i++)
            bases[i] = bases[i] & (bases[i] - 1) || !bases[i] ? MISMATCH_CODE : bases[i];
    } else {
        sb_dna_scan_kernels_select(extender->model->isa)
            ->unpack_bases(sb_volume_get_sequence_data(pair->subject.volume, pair->subject.index),
                           (size_t)start, (size_t)count, bases);
    }
    memset(bases - SB_XDROP_PADDING, extender->is_greedy ? MISMATCH_CODE : 0, SB_XDROP_PADDING);
    memset(bases + count, extender->is_greedy ? MISMATCH_CODE : 0, SB_XDROP_PADDING);
}

static sb_xdrop_extension start_transposed_chunk(const sb_nucleotide_extender *extender,
                                                 const extension_task *task,
                                                 direction_state *direction, int32_t step) {
    const int32_t query_offset = task->query_position + step * direction->column_count,
                  subject_offset = task->subject_position + step * direction->row_count;
    const int32_t query_remaining =
                      step < 0 ? query_offset : (int32_t)task->context->length - query_offset,
                  subject_remaining =
                      step < 0 ? subject_offset : task->pair->subject_length - subject_offset;
    const int32_t max_column_count = (int32_t)SB_MIN(query_remaining,
                                                     2 * (int64_t)subject_remaining + task->xdrop),
                  column_count = SB_MIN(max_column_count, CHUNK_LENGTH);
    const int32_t row_count =
        SB_MIN(subject_remaining, SB_MIN(2 * column_count + task->xdrop, 2 * CHUNK_LENGTH));
    uint8_t *query = direction->column_bases + SB_XDROP_PADDING,
            *subject = direction->row_bases + SB_XDROP_PADDING;
    memset(direction->column_bases, 0, SB_XDROP_PADDING);
    memcpy(query, task->context->residues + query_offset - (step < 0 ? column_count : 0),
           (size_t)column_count);
    memset(query + column_count, 0, SB_XDROP_PADDING);
    unpack_subject(extender, task, subject_offset - (step < 0 ? row_count : 0), row_count, subject);
    direction->is_clipped = column_count < max_column_count;
    return (sb_xdrop_extension){.query = subject,
                                .subject = step < 0 ? query + column_count - 1 : query,
                                .query_offset = step < 0 ? row_count - 1 : 0,
                                .step = step,
                                .query_length = row_count,
                                .subject_length = column_count};
}

static void transpose_direction(direction_state *direction) {
    const int32_t row_count = direction->column_count;
    direction->column_count = direction->row_count;
    direction->row_count = row_count;
    for (sb_edit_op *op = direction->edit_ops.data;
         op < direction->edit_ops.data + direction->edit_ops.count; op++) {
        const sb_edit_type kind = sb_edit_get_type(*op);
        if (kind == SB_EDIT_MATCH) continue;
        *op = sb_edit_make_op(kind == SB_EDIT_INSERTION ? SB_EDIT_DELETION : SB_EDIT_INSERTION,
                              sb_edit_get_length(*op));
    }
}

static sb_xdrop_extension start_chunk(const sb_nucleotide_extender *extender,
                                      const extension_task *task, direction_state *direction,
                                      int32_t step) {
    if (task->is_transposed) return start_transposed_chunk(extender, task, direction, step);
    const int32_t query_position = task->query_position + step * direction->row_count,
                  subject_position = task->subject_position + step * direction->column_count;
    const int32_t row_count =
        step < 0 ? query_position : (int32_t)task->context->length - query_position;
    const int32_t subject_remaining =
        step < 0 ? subject_position : task->pair->subject_length - subject_position;
    const int32_t max_column_count =
                      (int32_t)SB_MIN(subject_remaining, 2 * (int64_t)row_count + task->xdrop),
                  column_count = SB_MIN(max_column_count, task->chunk_length);
    uint8_t *bases = direction->column_bases + SB_XDROP_PADDING;
    unpack_subject(extender, task, step < 0 ? subject_position - column_count : subject_position,
                   column_count, bases);
    direction->is_clipped = column_count < max_column_count;
    return (sb_xdrop_extension){.query = task->context->residues,
                                .subject = step < 0 ? bases + column_count - 1 : bases,
                                .query_offset = step < 0 ? query_position - 1 : query_position,
                                .step = step,
                                .query_length = row_count,
                                .subject_length = column_count};
}

static sb_greedy_scoring make_greedy_scoring(const sb_nucleotide_extender *extender,
                                             const extension_task *task) {
    const sb_scoring_options *options = &extender->model->options;
    return sb_greedy_make_scoring(options->reward, options->penalty, options->gap_open,
                                  options->gap_extend, task->xdrop);
}

static bool try_extend_chunks(const sb_nucleotide_extender *extender, const extension_task *task,
                              direction_state **directions, sb_xdrop_extension *chunks,
                              size_t chunk_count) {
    const sb_isa isa = extender->model->isa;
    for (size_t i = 0; i < chunk_count; i++)
        chunks[i].workspace = directions[i]->workspace.data,
        chunks[i].workspace_size = directions[i]->workspace.size;
    if (!extender->is_greedy) {
        const sb_xdrop_scoring scoring = sb_make_xdrop_scoring(extender->model, task->xdrop);
        return sb_xdrop_kernels_select(isa)->extend(&scoring, chunks, chunk_count);
    }
    for (size_t i = 0; i < chunk_count; i++) {
        direction_state *direction = directions[i];
        sb_greedy_match_run match_run;
        if (!sb_greedy_kernels_select(isa)->extend(make_greedy_scoring(extender, task), &chunks[i],
                                                   &match_run))
            return false;
        if (match_run.length > direction->longest_match.length)
            direction->longest_match =
                (sb_greedy_match_run){direction->row_count + match_run.row,
                                      direction->column_count + match_run.column, match_run.length};
    }
    return true;
}

/* Removes one aligned pair, or one whole gap, from `outer_op`, the outermost operation of `chunk`,
 * and updates the chunk's score and lengths. */
static void trim_last_op(const sb_nucleotide_extender *extender, sb_xdrop_extension *chunk,
                         sb_edit_op *outer_op) {
    const sb_scoring_options *options = &extender->model->options;
    const sb_edit_type kind = sb_edit_get_type(*outer_op);
    const int32_t length = kind == SB_EDIT_MATCH ? 1 : (int32_t)sb_edit_get_length(*outer_op);
    const sb_edit_op removed_op = sb_edit_make_op(kind, (uint32_t)length);
    *outer_op -= sb_edit_make_op(SB_EDIT_MATCH, (uint32_t)length);
    chunk->query_extent -= sb_edit_get_query_length(removed_op);
    chunk->subject_extent -= sb_edit_get_subject_length(removed_op);
    if (kind != SB_EDIT_MATCH) {
        chunk->score += sb_get_doubled_gap_cost(options, length) / (extender->is_greedy ? 1 : 2);
        return;
    }
    const uint8_t row_base = chunk->query[chunk->query_offset + chunk->step * chunk->query_extent],
                  column_base = chunk->subject[chunk->step * chunk->subject_extent];
    chunk->score -= extender->is_greedy
                        ? 2 * (row_base == column_base ? options->reward : options->penalty)
                        : extender->model->matrix16[row_base][column_base];
}

/* Adds `chunk` to the totals of `direction`. The chunk limit may distort the alignment near it, so
 * if the extension continues, that part is trimmed and the next chunk realigns it. */
static void finish_chunk(sb_nucleotide_extender *extender, const extension_task *task,
                         direction_state *direction, sb_xdrop_extension *chunk) {
    direction->is_finished = !direction->is_clipped || task->chunk_length < CHUNK_LENGTH ||
                             chunk->subject_extent < CHUNK_LENGTH - CHUNK_OVERLAP;
    if (task->needs_traceback || !direction->is_finished) {
        sb_edit_op *outer_op =
            SB_RESERVE(extender->chunk_ops, (size_t)(chunk->query_extent + chunk->subject_extent));
        const sb_xdrop_scoring scoring = sb_make_xdrop_scoring(extender->model, task->xdrop);
        const sb_edit_op *inner_end =
            outer_op +
            (extender->is_greedy
                 ? sb_greedy_trace_back(make_greedy_scoring(extender, task), chunk, outer_op)
                 : sb_xdrop_kernels_select(extender->model->isa)
                       ->trace_back(&scoring, chunk, outer_op));
        while (!direction->is_finished &&
               (chunk->subject_extent > CHUNK_LENGTH - 2 * CHUNK_OVERLAP ||
                sb_edit_get_type(*outer_op) != SB_EDIT_MATCH) &&
               outer_op + 1 < inner_end) {
            trim_last_op(extender, chunk, outer_op);
            outer_op += sb_edit_get_length(*outer_op) == 0;
        }
        while (inner_end > outer_op) sb_script_append_op(&direction->edit_ops, 0, *--inner_end);
    }
    direction->row_count += chunk->query_extent;
    direction->column_count += chunk->subject_extent;
    direction->score += chunk->score;
}

static void extend_directions(sb_nucleotide_extender *extender, const extension_task *task) {
    for (direction_state *direction = extender->directions;
         direction < extender->directions + DIRECTION_COUNT; direction++) {
        direction->is_finished = false;
        direction->row_count = direction->column_count = direction->score = 0;
        direction->longest_match = (sb_greedy_match_run){};
        direction->edit_ops.count = 0;
    }
    while (!extender->directions[BACKWARD].is_finished ||
           !extender->directions[FORWARD].is_finished) {
        direction_state *directions[DIRECTION_COUNT];
        sb_xdrop_extension chunks[DIRECTION_COUNT];
        size_t chunk_count = 0;
        for (int i = 0; i < DIRECTION_COUNT; i++) {
            if (extender->directions[i].is_finished) continue;
            directions[chunk_count] = &extender->directions[i];
            chunks[chunk_count++] =
                start_chunk(extender, task, &extender->directions[i], i == BACKWARD ? -1 : 1);
        }
        while (!try_extend_chunks(extender, task, directions, chunks, chunk_count))
            for (size_t i = 0; i < chunk_count; i++)
                sb_page_buffer_reserve(&directions[i]->workspace,
                                       4 * directions[i]->workspace.size);
        for (size_t i = 0; i < chunk_count; i++)
            finish_chunk(extender, task, directions[i], &chunks[i]);
    }
    for (int i = 0; task->is_transposed && i < DIRECTION_COUNT; i++)
        transpose_direction(&extender->directions[i]);
}

static void extend_hsp(sb_nucleotide_extender *extender, const extension_task *task, sb_hsp *hsp,
                       sb_edit_scripts *scripts) {
    extend_directions(extender, task);
    const direction_state *backward = &extender->directions[BACKWARD],
                          *forward = &extender->directions[FORWARD];
    hsp->score = (backward->score + forward->score) / (extender->is_greedy ? 2 : 1);
    hsp->query_start = task->query_position - backward->row_count;
    hsp->subject_start = task->subject_position - backward->column_count;
    hsp->query_end = task->query_position + forward->row_count;
    hsp->subject_end = task->subject_position + forward->column_count;
    if (!scripts) return;
    hsp->script_offset = (uint32_t)scripts->count;
    SB_PUSH(*scripts, 0);
    const size_t first_op_index = scripts->count;
    for (size_t i = backward->edit_ops.count; i-- > 0;)
        sb_script_append_op(scripts, first_op_index, backward->edit_ops.data[i]);
    for (size_t i = 0; i < forward->edit_ops.count; i++)
        sb_script_append_op(scripts, first_op_index, forward->edit_ops.data[i]);
    scripts->data[hsp->script_offset] = (sb_edit_op)(scripts->count - first_op_index);
}

/* Returns half the length of the direction's longest run of matches, clipped to the alignment. */
static int32_t get_longest_match_midpoint(direction_state *direction) {
    const int32_t length_in_alignment =
        SB_MIN(direction->row_count - direction->longest_match.row,
               direction->column_count - direction->longest_match.column);
    if (length_in_alignment <= 0) direction->longest_match = (sb_greedy_match_run){};
    return length_in_alignment <= 0
               ? 0
               : SB_MIN(length_in_alignment, direction->longest_match.length) / 2;
}

static void move_seed_to_longest_match(sb_nucleotide_extender *extender, const extension_task *task,
                                       sb_hsp *hsp) {
    const int32_t midpoints[DIRECTION_COUNT] = {
        get_longest_match_midpoint(&extender->directions[BACKWARD]),
        get_longest_match_midpoint(&extender->directions[FORWARD])};
    const int best_direction = midpoints[FORWARD] > midpoints[BACKWARD] ? FORWARD : BACKWARD,
              step = best_direction == BACKWARD ? -1 : 1;
    hsp->query_seed =
        task->query_position +
        step * (extender->directions[best_direction].longest_match.row + midpoints[best_direction]);
    hsp->subject_seed =
        task->subject_position + step * (extender->directions[best_direction].longest_match.column +
                                         midpoints[best_direction]);
}

/* Chooses the start point of the preliminary extension: the middle of `hsp` if greedy, and
 * otherwise a subject byte boundary near its seed. */
static extension_task make_preliminary_task(const sb_nucleotide_extender *extender,
                                            const sb_sequence_pair *pair, sb_hsp *hsp,
                                            int32_t chunk_length) {
    extension_task task = {pair, &pair->query->contexts[hsp->context],
                           .xdrop = extender->model->xdrop_preliminary,
                           .chunk_length = chunk_length};
    const int32_t diagonal = hsp->query_seed - hsp->subject_seed;
    if (extender->is_greedy) {
        task.subject_position = hsp->subject_start + (hsp->subject_end - hsp->subject_start) / 2;
    } else {
        hsp->subject_seed = sb_shift_preliminary_seed(hsp->subject_seed, hsp->subject_end);
        hsp->query_seed = hsp->subject_seed + diagonal;
        task.subject_position = sb_get_preliminary_start(
            hsp->subject_seed,
            (int32_t)SB_MIN((int64_t)task.context->length - diagonal, pair->subject_length));
        task.xdrop = SB_MIN(task.xdrop, hsp->score);
    }
    task.query_position = task.subject_position + diagonal;
    return task;
}

void sb_nucleotide_extend_preliminary(sb_nucleotide_extender *extender,
                                      const sb_sequence_pair *pair, sb_hsp *hsp,
                                      sb_edit_scripts *scripts) {
    extension_task task = make_preliminary_task(extender, pair, hsp, CHUNK_LENGTH);
    task.needs_traceback = true;
    /* BLAST uses the subject as the DP rows in this stage only. The orientation determines which
     * gaps X-drop can cross. */
    task.is_transposed = !extender->is_greedy;
    extend_hsp(extender, &task, hsp, scripts);
    if (extender->is_greedy) move_seed_to_longest_match(extender, &task, hsp);
}

bool sb_nucleotide_may_reach_cutoff(sb_nucleotide_extender *extender, const sb_sequence_pair *pair,
                                    sb_hsp hsp, int32_t cutoff) {
    const extension_task task = make_preliminary_task(extender, pair, &hsp, PREFILTER_CHUNK_LENGTH);
    extend_hsp(extender, &task, &hsp, nullptr);
    return hsp.score >= cutoff ||
           SB_MAX(extender->directions[BACKWARD].column_count,
                  extender->directions[FORWARD].column_count) > PREFILTER_CHUNK_LENGTH / 2;
}

void sb_nucleotide_extend_final(sb_nucleotide_extender *extender, const sb_sequence_pair *pair,
                                sb_hsp *hsp, sb_edit_scripts *scripts) {
    sb_script_move_seed(
        hsp, sb_nucleotide_extender_load_bases(extender, pair, hsp, SB_MIN_SEED_MATCH_RUN));
    const int32_t seed_shift =
        !extender->is_greedy; /* X-drop aligns the seed in the backward half */
    const extension_task task = {pair,
                                 &pair->query->contexts[hsp->context],
                                 hsp->query_seed + seed_shift,
                                 hsp->subject_seed + seed_shift,
                                 extender->model->xdrop_final,
                                 CHUNK_LENGTH,
                                 .restores_ambiguities = true,
                                 .needs_traceback = true};
    extend_hsp(extender, &task, hsp, scripts);
    if (extender->is_greedy)
        sb_script_reduce_gaps(hsp, scripts->data + hsp->script_offset,
                              sb_nucleotide_extender_load_bases(extender, pair, hsp, 0));
}
