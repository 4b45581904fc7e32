#include "engine/format/seq_align.h"

#include "engine/format/coverage.h"
#include "engine/format/summary.h"
#include "engine/format/titles.h"

typedef enum { QUERY, SUBJECT, ROW_COUNT } alignment_row;

typedef struct {
    sb_writer *writer;
    const sb_query_report *query_report;
    sb_seqid ids[ROW_COUNT];
} align_writer;

/* The part of an alignment that one edit operation covers. */
typedef struct {
    sb_hsp range;
    sb_edit_op op;
    sb_seq_interval intervals[ROW_COUNT];
} segment;

static sb_writer *set_tag(const align_writer *state, int index) {
    return sb_writer_set_tag(state->writer, index);
}

void sb_write_seqid_choice(sb_writer *writer, const char *name, const sb_seqid *id) {
    sb_writer_open_container(writer, name, SB_CHOICE);
    sb_seqid_write(writer, id);
    sb_writer_close_container(writer, SB_CHOICE);
}

void sb_write_object_id(sb_writer *writer, const char *name, const char *text) {
    sb_writer_open_container(writer, name, SB_CHOICE);
    sb_write_string(sb_writer_set_tag(writer, 1), "str", text);
    sb_writer_close_container(writer, SB_CHOICE);
}

typedef enum { SCORE_REAL, SCORE_INTEGER } score_type; /* the indexes of the CHOICE */

static void write_score(const align_writer *state, const char *name, score_type type,
                        double value) {
    sb_writer_open_container(state->writer, nullptr, SB_SEQUENCE);
    sb_write_object_id(set_tag(state, 0), "id", name);
    sb_writer_open_container(set_tag(state, 1), "value", SB_CHOICE);
    if (type == SCORE_REAL)
        sb_write_real(set_tag(state, SCORE_REAL), "real", value, SB_ASN_REAL_DIGITS);
    else
        sb_write_integer(set_tag(state, SCORE_INTEGER), "int", (int64_t)value);
    sb_writer_close_container(state->writer, SB_CHOICE);
    sb_writer_close_container(state->writer, SB_SEQUENCE);
}

static void write_scores(const align_writer *state, int tag, const char *name) {
    const sb_query_report *query_report = state->query_report;
    const sb_alignment *alignment = query_report->alignment;
    const sb_hsp *hsp = &alignment->hsp;
    sb_writer_open_container(set_tag(state, tag), name, SB_SET_OF);
    write_score(state, "score", SCORE_INTEGER, hsp->score);
    write_score(state, "blast_score", SCORE_INTEGER, hsp->score);
    if (hsp->linked_count > 1) write_score(state, "sum_n", SCORE_INTEGER, hsp->linked_count);
    write_score(state, hsp->linked_count > 1 ? "sum_e" : "e_value", SCORE_REAL,
                sb_get_reported_evalue(hsp->evalue));
    write_score(state, "bit_score", SCORE_REAL, hsp->bit_score);
    write_score(state, "num_ident", SCORE_INTEGER, alignment->identities);
    if (hsp->method) write_score(state, "comp_adjustment_method", SCORE_INTEGER, hsp->method);
    if (!query_report->report->is_nucleotide)
        write_score(state, "num_positives", SCORE_INTEGER, alignment->positives);
    /* BLAST+ adds 0.5, so that truncation rounds the value. */
    const double coverage = 100.0 * (hsp->query_end - hsp->query_start) /
                            sb_get_hsp_coverage_length(query_report->search, query_report->query);
    write_score(state, "hsp_percent_coverage", SCORE_REAL,
                coverage < 99 ? coverage + 0.5 : coverage);
    sb_writer_close_container(state->writer, SB_SET_OF);
}

/* Advances `current` to edit operation `index`. Call it with consecutive indexes from 0. */
static bool advance_segment(const align_writer *state, uint32_t index, segment *current) {
    const sb_query_report *query_report = state->query_report;
    const sb_alignment *alignment = query_report->alignment;
    if (index == alignment->edit_op_count) return false;
    sb_hsp *range = &current->range;
    if (index == 0) *range = alignment->hsp;
    range->query_start = index ? range->query_end : range->query_start;
    range->subject_start = index ? range->subject_end : range->subject_start;
    current->op = sb_hit_get_edit_ops(query_report->hit, alignment)[index];
    range->query_end = range->query_start + sb_edit_get_query_length(current->op);
    range->subject_end = range->subject_start + sb_edit_get_subject_length(current->op);
    const sb_alignment_coordinates coordinates = sb_compute_alignment_coordinates(
        query_report->search, query_report->query, query_report->hit, range);
    current->intervals[QUERY] = coordinates.query;
    current->intervals[SUBJECT] = coordinates.subject;
    return true;
}

static bool is_gap(const segment *current, alignment_row row) {
    return sb_edit_get_type(current->op) == (row == QUERY ? SB_EDIT_DELETION : SB_EDIT_INSERTION);
}

static void write_strand(const align_writer *state, const char *name, alignment_row row) {
    static const char *const labels[] = {"unknown", "plus", "minus"};
    const sb_hsp *hsp = &state->query_report->alignment->hsp;
    const int frame = row == QUERY ? state->query_report->query->contexts[hsp->context].frame
                                   : hsp->subject_frame;
    const int strand = frame < 0 ? 2 : frame > 0;
    sb_write_enumerated(state->writer, name, labels[strand], strand);
}

static void write_ids(const align_writer *state, int tag) {
    sb_writer_open_container(set_tag(state, tag), "ids", SB_SEQUENCE_OF);
    for (alignment_row row = 0; row < ROW_COUNT; row++)
        sb_write_seqid_choice(state->writer, nullptr, &state->ids[row]);
    sb_writer_close_container(state->writer, SB_SEQUENCE_OF);
}

static void write_starts(const align_writer *state, int tag) {
    sb_writer_open_container(set_tag(state, tag), "starts", SB_SEQUENCE_OF);
    segment current = {};
    for (uint32_t i = 0; advance_segment(state, i, &current); i++)
        for (alignment_row row = 0; row < ROW_COUNT; row++)
            sb_write_integer(
                state->writer, nullptr,
                is_gap(&current, row) ? -1 : sb_seq_interval_get_min(current.intervals[row]) - 1);
    sb_writer_close_container(state->writer, SB_SEQUENCE_OF);
}

static void write_strands(const align_writer *state, int tag) {
    sb_writer_open_container(set_tag(state, tag), "strands", SB_SEQUENCE_OF);
    for (uint32_t i = 0; i < state->query_report->alignment->edit_op_count; i++)
        for (alignment_row row = 0; row < ROW_COUNT; row++) write_strand(state, nullptr, row);
    sb_writer_close_container(state->writer, SB_SEQUENCE_OF);
}

static void write_dense_seg(const align_writer *state) {
    const sb_alignment *alignment = state->query_report->alignment;
    const sb_edit_op *ops = sb_hit_get_edit_ops(state->query_report->hit, alignment);
    sb_writer_open_container(set_tag(state, 1), "denseg", SB_SEQUENCE);
    sb_write_integer(set_tag(state, 0), "dim", ROW_COUNT);
    sb_write_integer(set_tag(state, 1), "numseg", alignment->edit_op_count);
    write_ids(state, 2);
    write_starts(state, 3);
    sb_writer_open_container(set_tag(state, 4), "lens", SB_SEQUENCE_OF);
    for (uint32_t i = 0; i < alignment->edit_op_count; i++)
        sb_write_integer(state->writer, nullptr, sb_edit_get_length(ops[i]));
    sb_writer_close_container(state->writer, SB_SEQUENCE_OF);
    write_strands(state, 5);
    sb_writer_close_container(state->writer, SB_SEQUENCE);
}

static void write_dense_diag(const align_writer *state) {
    sb_writer_open_container(state->writer, nullptr, SB_SEQUENCE);
    sb_write_integer(set_tag(state, 0), "dim", ROW_COUNT);
    write_ids(state, 1);
    write_starts(state, 2);
    sb_write_integer(set_tag(state, 3), "len", state->query_report->alignment->length);
    write_strands(state, 4);
    write_scores(state, 5, "scores");
    sb_writer_close_container(state->writer, SB_SEQUENCE);
}

static void write_location(const align_writer *state, const segment *current, alignment_row row) {
    sb_writer_open_container(state->writer, nullptr, SB_CHOICE);
    if (is_gap(current, row)) {
        sb_write_seqid_choice(set_tag(state, 1), "empty", &state->ids[row]);
    } else {
        sb_writer_open_container(set_tag(state, 3), "int", SB_SEQUENCE);
        sb_write_integer(set_tag(state, 0), "from",
                         sb_seq_interval_get_min(current->intervals[row]) - 1);
        sb_write_integer(set_tag(state, 1), "to",
                         sb_seq_interval_get_max(current->intervals[row]) - 1);
        set_tag(state, 2);
        write_strand(state, "strand", row);
        sb_write_seqid_choice(set_tag(state, 3), "id", &state->ids[row]);
        sb_writer_close_container(state->writer, SB_SEQUENCE);
    }
    sb_writer_close_container(state->writer, SB_CHOICE);
}

static void write_standard_segs(const align_writer *state) {
    segment current = {};
    for (uint32_t i = 0; advance_segment(state, i, &current); i++) {
        sb_writer_open_container(state->writer, nullptr, SB_SEQUENCE);
        sb_write_integer(set_tag(state, 0), "dim", ROW_COUNT);
        write_ids(state, 1);
        sb_writer_open_container(set_tag(state, 2), "loc", SB_SEQUENCE_OF);
        for (alignment_row row = 0; row < ROW_COUNT; row++) write_location(state, &current, row);
        sb_writer_close_container(state->writer, SB_SEQUENCE_OF);
        if (state->query_report->search->scoring.ungapped) write_scores(state, 3, "scores");
        sb_writer_close_container(state->writer, SB_SEQUENCE);
    }
}

static bool is_translated(const align_writer *state) {
    const sb_program *program = state->query_report->search->scoring.program;
    return program->query == SB_SEQUENCE_TRANSLATED || program->subject == SB_SEQUENCE_TRANSLATED;
}

static void write_gapped_alignment(const align_writer *state) {
    constexpr int TYPE_PARTIAL = 3;
    sb_writer_open_container(state->writer, nullptr, SB_SEQUENCE);
    sb_write_enumerated(set_tag(state, 0), "type", "partial", TYPE_PARTIAL);
    sb_write_integer(set_tag(state, 1), "dim", ROW_COUNT);
    write_scores(state, 2, "score");
    sb_writer_open_container(set_tag(state, 3), "segs", SB_CHOICE);
    if (is_translated(state)) {
        sb_writer_open_container(set_tag(state, 2), "std", SB_SEQUENCE_OF);
        write_standard_segs(state);
        sb_writer_close_container(state->writer, SB_SEQUENCE_OF);
    } else {
        write_dense_seg(state);
    }
    sb_writer_close_container(state->writer, SB_CHOICE);
    sb_writer_close_container(state->writer, SB_SEQUENCE);
}

static void write_each_alignment(const align_writer *state, sb_query_report *query_report,
                                 void (*write_alignment)(const align_writer *state)) {
    for (uint32_t i = 0; i < query_report->hit->alignment_count; i++) {
        sb_query_report_set_alignment(query_report, &query_report->hit->alignments[i]);
        write_alignment(state);
    }
}

void sb_write_seq_aligns(sb_writer *writer, sb_query_report *query_report) {
    constexpr int TYPE_DIAGS = 2;
    sb_id_storage storage[ROW_COUNT];
    const align_writer state = {
        writer,
        query_report,
        {sb_get_query_reference_id(&query_report->query_defline,
                                   query_report->query->sequence.record_index, &storage[QUERY]),
         sb_get_subject_reference_id(query_report->search, query_report->deflines.data,
                                     &storage[SUBJECT])}};
    if (!query_report->search->scoring.ungapped) {
        write_each_alignment(&state, query_report, write_gapped_alignment);
        return;
    }
    const bool has_frames = is_translated(&state);
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_enumerated(set_tag(&state, 0), "type", "diags", TYPE_DIAGS);
    sb_writer_open_container(set_tag(&state, 3), "segs", SB_CHOICE);
    sb_writer_open_container(set_tag(&state, has_frames ? 2 : 0), has_frames ? "std" : "dendiag",
                             SB_SEQUENCE_OF);
    write_each_alignment(&state, query_report, has_frames ? write_standard_segs : write_dense_diag);
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_writer_close_container(writer, SB_CHOICE);
    sb_writer_close_container(writer, SB_SEQUENCE);
}
