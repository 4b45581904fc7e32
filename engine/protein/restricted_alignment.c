#include "engine/protein/restricted_alignment.h"

#include "engine/hits/purge.h"

constexpr int GAP_PERIOD = 10;
constexpr int32_t PRUNED = INT32_MIN / 2;
constexpr double MAX_EVALUE = 10;

static int32_t get_restricted_cutoff(const sb_context *context) {
    return (int32_t)(0.68 * context->gapped_cutoff);
}

bool sb_uses_restricted_alignment(const sb_scoring_model *model, const sb_context *context,
                                  int32_t ungapped_score) {
    const sb_scoring_options *options = &model->options;
    const sb_program *program = options->program;
    return program->query == SB_SEQUENCE_PROTEIN && program->subject == SB_SEQUENCE_PROTEIN &&
           !program->is_iterative && !options->ungapped && options->evalue <= MAX_EVALUE &&
           ungapped_score < get_restricted_cutoff(context);
}

typedef struct {
    int32_t score, vertical_gap_score;
} dp_column;

typedef SB_ARRAY(dp_column) dp_row;

/* `length` residues in the direction of an extension, starting at `first`. */
typedef struct {
    const uint8_t *first;
    int32_t length;
} sequence_flank;

typedef struct {
    int32_t score, query_length, subject_length;
} extension_end;

/* Appends the columns that a horizontal gap reaches with at least `min_score`. */
static void append_gap_columns(dp_row *row, const sb_xdrop_scoring *scoring, int32_t gap_score,
                               int32_t min_score, int32_t subject_length) {
    for (; gap_score >= min_score && row->count <= (size_t)subject_length;
         gap_score -= scoring->gap_extend)
        SB_PUSH(*row, (dp_column){gap_score, gap_score - scoring->gap_open - scoring->gap_extend});
}

static extension_end extend_flank(const sb_xdrop_scoring *scoring, sequence_flank query,
                                  sequence_flank subject, ptrdiff_t step, dp_row *row) {
    const int32_t first_gap_cost = scoring->gap_open + scoring->gap_extend;
    extension_end best = {};
    row->count = 0;
    SB_PUSH(*row, (dp_column){0, -first_gap_cost});
    append_gap_columns(row, scoring, -first_gap_cost, -scoring->xdrop, subject.length);
    for (int32_t i = 1, first_column = 0; i <= query.length; i++) {
        const int16_t *scores = scoring->scores16[query.first[step * (i - 1)]];
        int32_t diagonal_score = PRUNED, gap_score = PRUNED, last_column = first_column;
        for (int32_t j = first_column; j < (int32_t)row->count; j++) {
            dp_column *column = &row->data[j];
            int32_t score = SB_MAX(diagonal_score, gap_score);
            if (j % GAP_PERIOD == 0) score = SB_MAX(score, column->vertical_gap_score);
            if (j < subject.length)
                diagonal_score = column->score + scores[subject.first[step * j]];
            if (score < best.score - scoring->xdrop) {
                column->score = PRUNED;
                first_column += j == first_column;
                continue;
            }
            last_column = j;
            if (score > best.score) best = (extension_end){score, i, j};
            *column = (dp_column){score, SB_MAX(score - first_gap_cost,
                                                column->vertical_gap_score - scoring->gap_extend)};
            if (i % GAP_PERIOD == 0)
                gap_score = SB_MAX(score - first_gap_cost, gap_score - scoring->gap_extend);
        }
        if (first_column == (int32_t)row->count) break;
        if (last_column + 1 < (int32_t)row->count)
            row->count = (size_t)last_column + 1;
        else
            append_gap_columns(row, scoring, gap_score, best.score - scoring->xdrop,
                               subject.length);
        if (row->count <= (size_t)subject.length) SB_PUSH(*row, (dp_column){PRUNED, PRUNED});
    }
    return best;
}

/* The seed's residue pair belongs to the left extension. */
static void extend_hsp(const sb_xdrop_scoring *scoring, const sb_context *context,
                       sb_sequence_view subject, sb_hsp *hsp, dp_row *row) {
    const int32_t query_split = hsp->query_seed + 1, subject_split = hsp->subject_seed + 1;
    const uint8_t *query_next = context->residues + query_split,
                  *subject_next = subject.residues + subject_split;
    const extension_end left =
        extend_flank(scoring, (sequence_flank){query_next - 1, query_split},
                     (sequence_flank){subject_next - 1, subject_split}, -1, row);
    const extension_end right =
        extend_flank(scoring, (sequence_flank){query_next, (int32_t)context->length - query_split},
                     (sequence_flank){subject_next, subject.end - subject_split}, 1, row);
    hsp->score = left.score + right.score;
    hsp->query_start = query_split - left.query_length;
    hsp->subject_start = subject_split - left.subject_length;
    hsp->query_end = query_split + right.query_length;
    hsp->subject_end = subject_split + right.subject_length;
}

void sb_extend_restricted(const sb_xdrop_scoring *scoring, const sb_context *context,
                          sb_sequence_view subject, sb_hsps *hsps) {
    dp_row row = {};
    sb_hsp_index index = {};
    size_t kept_count = 0;
    sb_hsps_sort_by_score(hsps->data, hsps->count);
    for (size_t i = 0; i < hsps->count; i++) {
        sb_hsp hsp = hsps->data[i];
        if (sb_hsp_is_contained_indexed(&hsp, &index, hsps->data, 0, kept_count)) continue;
        extend_hsp(scoring, context, subject, &hsp, &row);
        if (hsp.score >= context->gapped_cutoff) {
            hsp.script_offset = (uint32_t)kept_count;
            hsps->data[kept_count++] = hsp;
        } else if (hsp.score >= get_restricted_cutoff(context)) {
            kept_count = 0;
            break;
        }
    }
    hsps->count = sb_hsps_purge_common_endpoints(hsps->data, kept_count);
    sb_hsp_index_release(&index);
    free(row.data);
}
