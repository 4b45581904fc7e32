#include "engine/format/alignment_display.h"

#include "engine/format/alignment_rows.h"
#include "engine/format/descriptions.h"
#include "engine/format/html.h"
#include "engine/format/titles.h"
#include "engine/serial/escape.h"
#include "engine/serial/numbers.h"

/* Breaks the line at the first space after each multiple of 60 bytes of `title`. */
static void put_wrapped_title(sb_buffer *out, sb_bytes title) {
    bool needs_break = false;
    for (size_t i = 0; i < title.size; i++) {
        needs_break |= i > 0 && i % 60 == 0;
        sb_put_char(out, (char)SB_MAX(title.data[i], ' '));
        if (!needs_break || title.data[i] > ' ') continue;
        sb_put_char(out, '\n');
        needs_break = false;
    }
}

static void put_id(sb_buffer *out, const sb_query_report *query_report, const sb_defline *defline,
                   size_t rank) {
    SB_AUTO_FREE sb_buffer id = {};
    if (defline->parsed) sb_put_display_id(&id, query_report, defline);
    sb_escape_line(&id, 0);
    sb_html_put_record_link(out, query_report, defline, sb_bytes_from_buffer(&id),
                            SB_LINK_IN_ALIGNMENTS, rank);
    if (defline != query_report->deflines.data) return;
    sb_html_open_anchor(out, query_report, "name=");
    sb_html_put_markup(out, query_report->report, "</a>");
}

static void put_deflines(sb_buffer *out, const sb_query_report *query_report, size_t rank) {
    for (size_t i = 0; i < query_report->deflines.count; i++) {
        const sb_defline *defline = &query_report->deflines.data[i];
        sb_put_char(out, i ? ' ' : '>');
        put_id(out, query_report, defline, rank);

        sb_buffer title = {};
        if (defline->title.size && query_report->search->database.db)
            sb_put_title(&title, defline);
        else
            sb_put_normalized_title(&title, defline,
                                    query_report->search->scoring.program->subject ==
                                        SB_SEQUENCE_PROTEIN);
        if (query_report->search->database.subject) sb_decode_xml_entities(&title, 0);
        if (defline->parsed || query_report->search->database.subject ||
            sb_is_html(query_report->report))
            sb_put_char(out, ' ');
        const size_t start = out->count;
        put_wrapped_title(out, sb_bytes_from_buffer(&title));
        sb_html_escape_text(out, start, query_report->report);
        free(title.data);
        sb_put_char(out, '\n');
    }
    sb_put_format(out, "Length=%u\n\n", query_report->subject_length);
}

static void put_scores(sb_buffer *out, const sb_alignment *alignment) {
    static const char *const methods[] = {
        [SB_MATRIX_UNADJUSTED] = "",
        [SB_MATRIX_SCALED] = ", Method: Composition-based stats.",
        [SB_MATRIX_ADJUSTED] = ", Method: Compositional matrix adjust.",
    };
    const sb_hsp *hsp = &alignment->hsp;
    sb_put_text(out, " Score = ");
    sb_put_bit_score(out, hsp->bit_score);
    sb_put_format(out, " bits (%d),  Expect", hsp->score);
    if (hsp->linked_count > 1) sb_put_format(out, "(%d)", hsp->linked_count);
    sb_put_text(out, " = ");
    sb_put_evalue(out, hsp->evalue, 0);
    sb_put_text(out, methods[hsp->method]);
    sb_put_char(out, '\n');
}

static void put_fraction(sb_buffer *out, const char *name, uint32_t count, uint32_t total) {
    sb_put_format(out, "%s = %u/%u (%d%%)", name, count, total,
                  sb_compute_percentage(count, total));
}

static void put_counts(sb_buffer *out, const sb_query_report *query_report) {
    const sb_alignment *alignment = query_report->alignment;
    put_fraction(out, " Identities", alignment->identities, alignment->length);
    if (!query_report->report->is_nucleotide)
        put_fraction(out, ", Positives", alignment->positives, alignment->length);
    put_fraction(out, ", Gaps", alignment->gap_columns, alignment->length);
    sb_put_char(out, '\n');
}

static void put_frames(sb_buffer *out, const sb_query_report *query_report) {
    int query_frame = query_report->coordinates.query.frame,
        subject_frame = query_report->coordinates.subject.frame;
    if (query_report->report->is_nucleotide)
        sb_put_format(out, " Strand=Plus/%s\n", subject_frame < 0 ? "Minus" : "Plus");
    else if (query_frame && subject_frame)
        sb_put_format(out, " Frame = %+d/%+d\n", query_frame, subject_frame);
    else if (query_frame || subject_frame)
        sb_put_format(out, " Frame = %+d\n", query_frame + subject_frame);
}

sb_row_coordinates sb_make_row_coordinates(sb_seq_interval interval,
                                           sb_sequence_type sequence_type) {
    return (sb_row_coordinates){interval.from, interval.frame < 0 ? -1 : 1,
                                sequence_type == SB_SEQUENCE_TRANSLATED ? 3 : 1};
}

size_t sb_get_coordinate_width(int64_t max_coordinate) {
    size_t width = 1;
    for (max_coordinate--; max_coordinate >= 10; max_coordinate /= 10) width++;
    return width;
}

void sb_put_numbered_letters(sb_buffer *out, const sb_report *report,
                             sb_row_coordinates *coordinates, sb_bytes letters, size_t hidden_count,
                             size_t width) {
    int64_t letter_count = (int64_t)hidden_count;
    for (size_t i = 0; i < letters.size; i++)
        letter_count += letters.data[i] != '-' && letters.data[i] != ' ';
    const size_t start = out->count;
    if (letter_count) sb_put_integer(out, coordinates->next_position);
    sb_put_padding(out, start, width);
    sb_html_put_letters(out, report, (const char *)letters.data, letters.size);
    sb_put_text(out, "  ");
    sb_row_coordinates_advance(coordinates, letter_count);
    if (letter_count) sb_put_integer(out, coordinates->next_position - coordinates->direction);
    sb_put_char(out, '\n');
}

static void put_blocks(sb_buffer *out, sb_query_report *query_report) {
    static const char query_label[] = "Query  ";
    const sb_report *report = query_report->report;
    const sb_program *program = query_report->search->scoring.program;
    const sb_alignment_coordinates *coordinates = &query_report->coordinates;
    sb_render_alignment(query_report, SB_MASKS_LOWER_CASE_BOTH);
    sb_row_coordinates query = sb_make_row_coordinates(coordinates->query, program->query);
    sb_row_coordinates subject = sb_make_row_coordinates(coordinates->subject, program->subject);
    const size_t number_width =
        2 + sb_get_coordinate_width(SB_MAX(sb_seq_interval_get_max(coordinates->query),
                                           sb_seq_interval_get_max(coordinates->subject)));
    sb_bytes query_row = sb_bytes_from_buffer(&query_report->query_row),
             subject_row = sb_bytes_from_buffer(&query_report->subject_row),
             midline = sb_bytes_from_buffer(&query_report->midline);
    while (midline.size) {
        const size_t column_count =
            SB_MIN((size_t)query_report->search->formatting.line_length, midline.size);
        sb_put_text(out, query_label);
        sb_put_numbered_letters(out, report, &query, sb_bytes_take_prefix(&query_row, column_count),
                                0, number_width);
        sb_put_padding(out, out->count, strlen(query_label) + number_width);
        sb_put_bytes(out, sb_bytes_take_prefix(&midline, column_count).data, column_count);
        sb_put_text(out, "\nSbjct  ");
        sb_put_numbered_letters(out, report, &subject,
                                sb_bytes_take_prefix(&subject_row, column_count), 0, number_width);
        sb_put_char(out, '\n');
    }
}

void sb_put_alignment_display(sb_buffer *out, sb_query_report *query_report, size_t rank) {
    put_deflines(out, query_report, rank);
    sb_sorted_alignment *sorted = sb_report_sort_alignments(query_report);
    for (uint32_t i = 0; i < query_report->hit->alignment_count; i++) {
        sb_query_report_set_alignment(query_report, sorted[i].alignment);
        put_scores(out, query_report->alignment);
        put_counts(out, query_report);
        put_frames(out, query_report);
        sb_put_char(out, '\n');
        put_blocks(out, query_report);
        sb_put_char(out, '\n');
    }
    free(sorted);
}
