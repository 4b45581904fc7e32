/* Positions here count the residues of the displayed strand or frame of the query. Formats 1 and 2
 * have a column for each position, and show a subject's insertions below its row. The flat formats,
 * 3 and 4, add columns for the longest insertion before each position. */
#include "engine/format/query_anchored.h"

#include "engine/base/spillable.h"
#include "engine/format/alignment_display.h"
#include "engine/format/alignment_rows.h"
#include "engine/format/html.h"
#include "engine/format/titles.h"
#include "engine/serial/escape.h"

#include <ctype.h>

constexpr int MARGIN = 2;

/* One alignment. The offsets are into stacked_rows.text. */
typedef struct {
    size_t label_offset, label_size;
    size_t query_offset, subject_offset; /* of the rendered rows */
    uint32_t length, cursor;             /* in the alignment's columns */
    int32_t start, end;                  /* query positions */
    uint32_t longest_segment;
    sb_row_coordinates coordinates;
} stacked_row;

/* The subject letters before column `column` of a line. */
typedef struct {
    size_t column;
    const char *letters;
    size_t letter_count;
} insertion;

/* A column: a query position or, if is_insertion, one of the columns inserted before it. */
typedef struct {
    int32_t position;
    bool is_insertion;
} line_column;

/* The alignments of one reading frame of the query. */
typedef struct {
    sb_query_report *query_report;
    bool is_flat, shows_identities;
    size_t context;
    SB_ARRAY(stacked_row) rows; /* spillable */
    sb_buffer text;             /* spillable */
    int32_t start, end;         /* of all rows */
    size_t label_width;
    int64_t max_coordinate;

    /* The current block of lines. */
    SB_ARRAY(line_column) columns;
    sb_buffer query_line, line;
    SB_ARRAY(insertion) insertions;
} stacked_rows;

static size_t store_text(stacked_rows *stack, const sb_buffer *text) {
    const size_t offset = stack->text.count;
    sb_spillable_append(&stack->text, text->data, text->count);
    return offset;
}

static void put_label(sb_buffer *out, const sb_query_report *query_report,
                      const sb_defline *defline) {
    int64_t gi = 0;
    if (query_report->search->formatting.show_gis) sb_defline_get_best_id(defline, &gi);
    if (defline == &query_report->query_defline && !defline->parsed)
        sb_put_query_name(out, query_report);
    else
        sb_put_short_subject_id(out, query_report->search, defline, gi ? SB_ID_GI : SB_ID_ACCVER);
    sb_escape_line(out, 0);
}

static void add_row(stacked_rows *stack, const sb_buffer *label) {
    sb_query_report *query_report = stack->query_report;
    const sb_hsp *hsp = &query_report->alignment->hsp;
    const sb_alignment_coordinates *coordinates = &query_report->coordinates;
    const int32_t length = (int32_t)query_report->query->contexts[hsp->context].length;
    sb_render_alignment(query_report, SB_MASKS_LOWER_CASE_BOTH);
    stacked_row row = {
        .label_size = label->count,
        .length = query_report->alignment->length,
        .start = coordinates->is_reversed ? length - hsp->query_end : hsp->query_start,
        .end = coordinates->is_reversed ? length - hsp->query_start : hsp->query_end,
        .coordinates = sb_make_row_coordinates(coordinates->subject,
                                               query_report->search->scoring.program->subject)};
    const sb_edit_op *ops = sb_hit_get_edit_ops(query_report->hit, query_report->alignment);
    for (uint32_t i = 0; i < query_report->alignment->edit_op_count; i++)
        if (sb_edit_get_type(ops[i]) == SB_EDIT_MATCH)
            row.longest_segment = SB_MAX(row.longest_segment, sb_edit_get_length(ops[i]));
    row.label_offset = store_text(stack, label);
    row.query_offset = store_text(stack, &query_report->query_row);
    row.subject_offset = store_text(stack, &query_report->subject_row);
    SB_SPILLABLE_PUSH(stack->rows, row);
    stack->start = SB_MIN(stack->start, row.start);
    stack->end = SB_MAX(stack->end, row.end);
    stack->label_width = SB_MAX(stack->label_width, label->count);
    stack->max_coordinate =
        SB_MAX(stack->max_coordinate, SB_MAX(sb_seq_interval_get_max(coordinates->query),
                                             sb_seq_interval_get_max(coordinates->subject)));
}

/* Both strands of a blastn query are displayed as the plus strand, in the stack of context 0. */
static size_t get_stack_context(const sb_query_report *query_report,
                                const sb_alignment *alignment) {
    return query_report->report->is_nucleotide ? 0 : alignment->hsp.context;
}

/* BLAST+ orders the rows of one subject by their longest ungapped segments. */
static int compare_subject_rows(const void *left, const void *right) {
    const stacked_row *a = left, *b = right;
    return a->longest_segment != b->longest_segment
               ? SB_COMPARE(b->longest_segment, a->longest_segment)
               : SB_COMPARE(a->query_offset, b->query_offset);
}

static sb_status add_rows(stacked_rows *stack, const sb_sorted_hit *hits, size_t hit_count,
                          sb_error *err) {
    sb_query_report *query_report = stack->query_report;
    SB_AUTO_FREE sb_buffer label = {};
    for (size_t i = 0; i < hit_count; i++) {
        sb_spillable_touch(&hits[i], sizeof *hits);
        SB_TRY(sb_query_report_set_hit(query_report, hits[i].hit, err));
        label.count = 0;
        put_label(&label, query_report, query_report->deflines.data);
        const size_t first_row = stack->rows.count;
        for (uint32_t j = 0; j < query_report->hit->alignment_count; j++) {
            sb_query_report_set_alignment(query_report, &query_report->hit->alignments[j]);
            if (get_stack_context(query_report, query_report->alignment) == stack->context)
                add_row(stack, &label);
        }
        if (stack->rows.count > first_row)
            sb_spillable_sort(stack->rows.data + first_row, stack->rows.count - first_row,
                              sizeof(stacked_row), compare_subject_rows);
    }
    return SB_OK;
}

/* Returns the number of columns inserted before each position from stack->start. The caller frees
 * the array. */
static uint32_t *compute_insertion_widths(const stacked_rows *stack) {
    uint32_t *widths = SB_NEW(uint32_t, (size_t)(stack->end - stack->start) + 1);
    for (size_t i = 0; stack->is_flat && i < stack->rows.count; i++) {
        const stacked_row *row = &stack->rows.data[i];
        const char *query = stack->text.data + row->query_offset;
        sb_spillable_touch(query, row->length);
        uint32_t *width = &widths[row->start - stack->start];
        for (uint32_t column = 0, gap_length = 0; column < row->length; column++) {
            gap_length = query[column] == '-' ? gap_length + 1 : 0;
            *width = SB_MAX(*width, gap_length);
            width += !gap_length;
        }
    }
    return widths;
}

/* Sets stack->line and stack->insertions to the part of `row` in the current block. */
static void render_line(stacked_rows *stack, stacked_row *row) {
    const char *query = stack->text.data + row->query_offset,
               *subject = stack->text.data + row->subject_offset;
    sb_spillable_touch(query + row->cursor, 1);
    sb_spillable_touch(subject + row->cursor, 1);
    stack->line.count = stack->insertions.count = 0;
    char *line = sb_buffer_extend(&stack->line, stack->columns.count);
    for (size_t i = 0; i < stack->columns.count; i++) {
        const line_column column = stack->columns.data[i];
        if (column.position < row->start + column.is_insertion || column.position >= row->end) {
            line[i] = ' ';
        } else if (column.is_insertion) {
            line[i] = (char)(query[row->cursor] == '-' ? subject[row->cursor++] : '-');
        } else {
            const uint32_t first = row->cursor;
            while (query[row->cursor] == '-') row->cursor++;
            if (row->cursor > first)
                SB_PUSH(stack->insertions, ((insertion){i, subject + first, row->cursor - first}));
            line[i] = subject[row->cursor++];
            if (stack->shows_identities && isalpha(line[i]) &&
                toupper(line[i]) == toupper(stack->query_line.data[i]))
                line[i] = '.';
        }
    }
}

static size_t get_indent(const stacked_rows *stack) {
    return stack->label_width + MARGIN + sb_get_coordinate_width(stack->max_coordinate) + MARGIN;
}

static void put_line(sb_buffer *out, const stacked_rows *stack, sb_bytes label,
                     const sb_buffer *line, sb_row_coordinates *coordinates) {
    const sb_report *report = stack->query_report->report;
    const size_t start = out->count;
    sb_put_bytes(out, label.data, label.size);
    sb_html_escape_text(out, start, report);
    sb_put_padding(out, out->count, stack->label_width - label.size + MARGIN);
    size_t inserted_count = 0;
    for (size_t i = 0; i < stack->insertions.count; i++) {
        const insertion *item = &stack->insertions.data[i];
        if (item->column)
            inserted_count += item->letter_count;
        else
            sb_row_coordinates_advance(coordinates,
                                       (int64_t)item->letter_count); /* it precedes the line */
    }
    sb_put_numbered_letters(out, report, coordinates,
                            (sb_bytes){(const uint8_t *)line->data, line->count}, inserted_count,
                            sb_get_coordinate_width(stack->max_coordinate) + MARGIN);
}

static void put_insertion_marks(sb_buffer *out, const stacked_rows *stack, char mark) {
    const size_t start = out->count + get_indent(stack);
    sb_put_padding(out, out->count, get_indent(stack) + stack->columns.count);
    for (size_t i = 0; i < stack->insertions.count; i++)
        out->data[start + stack->insertions.data[i].column] = mark;
    sb_put_char(out, '\n');
}

/* Writes a line with the insertions that fit, and removes them from the list. Letters end below
 * their bar if there are enough free columns before it; the bar of a deferred insertion continues.
 */
static void put_insertion_letters(sb_buffer *out, stacked_rows *stack) {
    sb_put_padding(out, out->count, get_indent(stack));
    const size_t start = out->count;
    size_t deferred_count = 0;
    for (size_t i = 0; i < stack->insertions.count; i++) {
        const insertion item = stack->insertions.data[i];
        const size_t used_count = out->count - start;
        if (i && item.column <= used_count) {
            if (item.column == used_count) sb_put_char(out, '|');
            stack->insertions.data[deferred_count++] = item;
            continue;
        }
        sb_put_padding(out, start,
                       SB_MAX(used_count + (i > 0),
                              item.column + 1 - SB_MIN(item.letter_count, item.column + 1)));
        for (size_t k = 0; k < item.letter_count; k++)
            sb_put_char(out, (char)toupper(item.letters[k]));
    }
    stack->insertions.count = deferred_count;
    sb_put_char(out, '\n');
}

static void put_row(sb_buffer *out, stacked_rows *stack, stacked_row *row) {
    render_line(stack, row);
    put_line(out, stack,
             (sb_bytes){(const uint8_t *)stack->text.data + row->label_offset, row->label_size},
             &stack->line, &row->coordinates);
    if (stack->insertions.count) put_insertion_marks(out, stack, '\\');
    while (stack->insertions.count) {
        put_insertion_marks(out, stack, '|');
        put_insertion_letters(out, stack);
    }
}

/* Sets the columns and the query line of the block that starts at *position, and advances that.
 * Decrements `widths` for the columns that it takes. */
static void start_block(stacked_rows *stack, uint32_t *widths, int32_t *position) {
    const size_t line_length = (size_t)stack->query_report->search->formatting.line_length;
    stack->columns.count = stack->query_line.count = 0;
    while (stack->columns.count < line_length && *position < stack->end) {
        uint32_t *width = &widths[*position - stack->start];
        SB_PUSH(stack->columns, ((line_column){*position, *width > 0}));
        sb_put_char(&stack->query_line,
                    (char)(*width ? '-'
                                  : sb_render_query_letter(stack->query_report, stack->context,
                                                           *position)));
        if (*width)
            --*width;
        else
            ++*position;
    }
}

typedef SB_ARRAY(stacked_row *) row_list;

static int compare_row_starts(const void *left, const void *right) {
    const stacked_row *a = *(stacked_row *const *)left, *b = *(stacked_row *const *)right;
    return SB_COMPARE(b->start, a->start);
}

static int compare_row_addresses(const void *left, const void *right) {
    return SB_COMPARE(*(stacked_row *const *)left, *(stacked_row *const *)right);
}

/* Visits only the rows that overlap a block, so the time is proportional to the output. */
static void put_blocks(sb_buffer *out, stacked_rows *stack) {
    sb_query_report *query_report = stack->query_report;
    const sb_search_description *search = query_report->search;
    SB_AUTO_FREE sb_buffer label = {};
    put_label(&label, query_report, &query_report->query_defline);
    stack->label_width = SB_MAX(stack->label_width, label.count);
    const int64_t first_base = search->input.query_loc.start + stack->start + 1;
    sb_row_coordinates query_coordinates = sb_make_row_coordinates(
        query_report->report->is_nucleotide
            ? (sb_seq_interval){.from = first_base}
            : sb_compute_query_coordinates(search, query_report->query, stack->context,
                                           stack->start, stack->end),
        search->scoring.program->query);

    SB_AUTO_FREE uint32_t *widths = compute_insertion_widths(stack);
    SB_AUTO_FREE row_list pending = {};
    SB_AUTO_FREE row_list active = {};
    for (size_t i = 0; i < stack->rows.count; i++) SB_PUSH(pending, &stack->rows.data[i]);
    if (pending.count)
        qsort((void *)pending.data, pending.count, sizeof(stacked_row *), compare_row_starts);
    for (int32_t position = stack->start; position < stack->end;) {
        start_block(stack, widths, &position);
        const size_t continued_count = active.count;
        while (pending.count && pending.data[pending.count - 1]->start < position)
            SB_PUSH(active, pending.data[--pending.count]);
        if (active.count > continued_count)
            qsort((void *)active.data, active.count, sizeof(stacked_row *), compare_row_addresses);
        put_line(out, stack, sb_bytes_from_buffer(&label), &stack->query_line, &query_coordinates);
        size_t kept_count = 0;
        for (size_t i = 0; i < active.count; i++) {
            put_row(out, stack, active.data[i]);
            if (active.data[i]->end > position) active.data[kept_count++] = active.data[i];
        }
        active.count = kept_count;
        sb_put_char(out, '\n');
        sb_query_report_limit_chunk(query_report);
    }
}

/* Returns a bit for each context that has a stack. */
static unsigned find_stack_contexts(const sb_query_report *query_report, const sb_sorted_hit *hits,
                                    size_t hit_count) {
    unsigned contexts = 0;
    for (size_t i = 0; i < hit_count; i++) {
        const sb_hit *hit = hits[i].hit;
        sb_spillable_touch(hit->alignments, hit->alignment_count * sizeof(sb_alignment));
        for (uint32_t j = 0; j < hit->alignment_count; j++)
            contexts |= 1U << get_stack_context(query_report, &hit->alignments[j]);
    }
    return contexts;
}

sb_status sb_put_query_anchored_alignments(sb_buffer *out, sb_query_report *query_report,
                                           const sb_sorted_hit *hits, size_t hit_count,
                                           sb_error *err) {
    const sb_format_kind kind = query_report->search->formatting.format.kind;
    const unsigned contexts = find_stack_contexts(query_report, hits, hit_count);
    if (contexts) sb_put_char(out, '\n');
    sb_status status = SB_OK;
    for (size_t context = 0; contexts >> context && status == SB_OK; context++) {
        if (!(contexts >> context & 1)) continue;
        if (contexts != 1U << context)
            sb_put_format(out, "For reading frame %+d of query sequence:\n\n",
                          query_report->query->contexts[context].frame);
        stacked_rows stack = {query_report, .is_flat = kind >= SB_FORMAT_FLAT_IDENTITIES,
                              .shows_identities = kind == SB_FORMAT_ANCHORED_IDENTITIES ||
                                                  kind == SB_FORMAT_FLAT_IDENTITIES,
                              .context = context, .start = INT32_MAX};
        status = add_rows(&stack, hits, hit_count, err);
        if (status == SB_OK) put_blocks(out, &stack);
        sb_spillable_free(stack.rows.data);
        sb_spillable_free(stack.text.data);
        free(stack.columns.data);
        free(stack.query_line.data);
        free(stack.line.data);
        free(stack.insertions.data);
    }
    return status;
}
