#include "engine/format/alignment_rows.h"

#include <ctype.h>

typedef struct {
    const sb_report *report;
    const sb_context *context;
    sb_mask_style style;
    bool is_reversed;
} row_renderer;

static int decode_letter(const row_renderer *renderer, uint8_t code) {
    if (!renderer->report->is_nucleotide) return sb_decode_residue(code);
    code %= SB_BASE_CODE_COUNT;
    return SB_BASE_LETTERS[renderer->is_reversed ? sb_complement_base(code) : code];
}

static int render_query_letter(const row_renderer *renderer, int32_t query_position) {
    const sb_context *context = renderer->context;
    int letter = decode_letter(renderer, context->unmasked[query_position]);
    if (renderer->style == SB_MASK_STYLE_NONE || context->profile ||
        !context->masked[query_position])
        return letter;
    /* In a reverse frame, BLAST+ displays the last residue of each masked range as unmasked. */
    if (!renderer->report->is_nucleotide && context->frame < 0 &&
        !context->masked[query_position + 1])
        return letter;
    return renderer->style == SB_MASK_STYLE_X ? 'X' : tolower(letter);
}

int sb_render_query_letter(const sb_query_report *query_report, size_t context_index,
                           int32_t position) {
    const sb_context *context = &query_report->query->contexts[context_index];
    const row_renderer renderer = {query_report->report, context, SB_MASK_STYLE_LOWER_CASE,
                                   query_report->report->is_nucleotide && context->frame < 0};
    return render_query_letter(
        &renderer, renderer.is_reversed ? (int32_t)context->length - 1 - position : position);
}

static int get_subject_letter(const row_renderer *renderer, uint8_t code) {
    int letter = decode_letter(renderer, code & (uint8_t)~SB_LOWER_CASE);
    return renderer->style == SB_MASKS_LOWER_CASE_BOTH && code & SB_LOWER_CASE ? tolower(letter)
                                                                               : letter;
}

static int render_midline_symbol(const row_renderer *renderer, uint8_t query, uint8_t subject) {
    subject &= (uint8_t)~SB_LOWER_CASE;
    if (renderer->report->is_nucleotide) return query == subject ? '|' : ' ';
    if (query == subject) return decode_letter(renderer, query);
    return renderer->report->model->matrix[query][subject % SB_MATRIX_DIMENSION] > 0 ? '+' : ' ';
}

static void reverse_row(sb_buffer *row) {
    for (char *left = row->data, *right = left + row->count - 1; left < right; left++, right--) {
        char saved = *left;
        *left = *right;
        *right = saved;
    }
}

static char *resize_row(sb_buffer *row, size_t column_count) {
    row->count = 0;
    return sb_buffer_extend(row, column_count);
}

void sb_render_alignment(sb_query_report *query_report, sb_mask_style style) {
    const sb_alignment *alignment = query_report->alignment;
    const sb_context *context = &query_report->query->contexts[alignment->hsp.context];
    const row_renderer renderer = {query_report->report, context, style,
                                   query_report->coordinates.is_reversed};
    char *query = resize_row(&query_report->query_row, alignment->length);
    char *midline = resize_row(&query_report->midline, alignment->length);
    char *subject = resize_row(&query_report->subject_row, alignment->length);
    const uint8_t *subject_letters = sb_hit_get_subject_residues(query_report->hit, alignment);
    const sb_edit_op *edits = sb_hit_get_edit_ops(query_report->hit, alignment);
    int32_t query_position = alignment->hsp.query_start;
    for (uint32_t i = 0; i < alignment->edit_op_count; i++) {
        sb_edit_type kind = sb_edit_get_type(edits[i]);
        for (uint32_t remaining = sb_edit_get_length(edits[i]); remaining; remaining--) {
            bool is_pair = kind == SB_EDIT_MATCH;
            *midline++ =
                (char)(is_pair ? render_midline_symbol(&renderer, context->unmasked[query_position],
                                                       *subject_letters)
                               : ' ');
            *query++ =
                (char)(kind == SB_EDIT_DELETION ? '-'
                                                : render_query_letter(&renderer, query_position++));
            *subject++ = (char)(kind == SB_EDIT_INSERTION
                                    ? '-'
                                    : get_subject_letter(&renderer, *subject_letters++));
        }
    }
    if (!query_report->coordinates.is_reversed) return;
    reverse_row(&query_report->query_row);
    reverse_row(&query_report->midline);
    reverse_row(&query_report->subject_row);
}
