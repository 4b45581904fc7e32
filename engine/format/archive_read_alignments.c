/* Reads an archive's alignments (Seq-align) as HSPs with edit scripts. */
#include "engine/format/archive_parser.h"

constexpr int64_t MAX_SEGMENT_LENGTH = (1 << 30) - 1; /* of an sb_edit_op */
constexpr int64_t GAP = -1;

enum { QUERY, SUBJECT, ROW_COUNT };

typedef SB_ARRAY(int64_t) integer_list;

typedef struct {
    sb_archive_parser *parser;
    sb_asn_reader *reader;
    int letters_per_column[ROW_COUNT];
    /* The HSP that is being read, and its segments: two starts and one length in columns each. */
    sb_archive_hsp current;
    bool has_ids, has_scores;
    integer_list starts, lengths;
} alignment_parser;

static void read_score(alignment_parser *state) {
    sb_hsp *hsp = &state->current.hsp;
    sb_bytes field, name = {};
    for (size_t i = 0; sb_archive_next_field(state->parser, i, &field); i++) {
        if (sb_bytes_equal_string(field, "id") && sb_asn_accept_token(state->reader, "str")) {
            name = sb_archive_read_text(state->parser);
        } else if (sb_asn_accept_token(state->reader, "real")) {
            const bool is_evalue = sb_asn_is_one_of(name, "e_value sum_e");
            if (is_evalue || sb_bytes_equal_string(name, "bit_score"))
                *(is_evalue ? &hsp->evalue : &hsp->bit_score) = sb_asn_read_real(state->reader);
        } else if (sb_asn_accept_token(state->reader, "int")) {
            if (sb_bytes_equal_string(name, "score"))
                hsp->score = (int32_t)sb_asn_read_integer(state->reader, INT32_MIN, INT32_MAX);
            else if (sb_bytes_equal_string(name, "sum_n"))
                hsp->linked_count = (uint16_t)sb_asn_read_integer(state->reader, 0, UINT16_MAX);
            else if (sb_bytes_equal_string(name, "comp_adjustment_method"))
                hsp->method = (uint8_t)sb_asn_read_integer(state->reader, 0, SB_MATRIX_ADJUSTED);
        }
        sb_asn_skip_item(state->reader);
    }
}

static void read_scores(alignment_parser *state) {
    for (size_t i = 0; sb_asn_next_item(state->reader, i); i++) read_score(state);
    state->has_scores = true;
}

static void read_ids(alignment_parser *state) {
    size_t row = 0;
    for (; sb_asn_next_item(state->reader, row); row++) {
        if (row == QUERY)
            state->current.query_index = sb_archive_read_query_id(state->parser);
        else
            state->current.subject_id_index = (uint32_t)sb_key_set_add(
                &state->parser->archive->subject_ids, sb_archive_read_id(state->parser));
    }
    state->has_ids = row == ROW_COUNT;
}

static sb_archive_interval *get_interval(alignment_parser *state, size_t index) {
    return index % ROW_COUNT == QUERY ? &state->current.query : &state->current.subject;
}

static void read_strand(alignment_parser *state, size_t index) {
    get_interval(state, index)->is_minus |=
        sb_bytes_equal_string(sb_asn_read_identifier(state->reader), "minus");
}

/* Returns the length of the interval in columns. */
static int64_t read_interval(alignment_parser *state, size_t row) {
    int64_t from = 0, to = 0;
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(state->parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "from"))
            from = sb_asn_read_integer(state->reader, 0, INT32_MAX);
        else if (sb_bytes_equal_string(name, "to"))
            to = sb_asn_read_integer(state->reader, from, from + MAX_SEGMENT_LENGTH - 1);
        else if (sb_bytes_equal_string(name, "strand"))
            read_strand(state, row);
        else
            sb_asn_skip_item(state->reader);
    }
    SB_PUSH(state->starts, from);
    return (to - from + 1) / state->letters_per_column[row % ROW_COUNT];
}

static void read_locations(alignment_parser *state) {
    int64_t length = 0;
    sb_bytes name;
    for (size_t row = 0; sb_archive_next_field(state->parser, row, &name); row++) {
        if (sb_bytes_equal_string(name, "int")) {
            length = read_interval(state, row);
        } else {
            SB_PUSH(state->starts, GAP);
            sb_asn_skip_item(state->reader);
        }
    }
    SB_PUSH(state->lengths, length);
}

/* Reads a Dense-seg, Dense-diag or Std-seg, whose field names do not conflict. */
static void read_segments(alignment_parser *state) {
    sb_asn_reader *reader = state->reader;
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(state->parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "ids"))
            read_ids(state);
        else if (sb_bytes_equal_string(name, "starts"))
            for (size_t k = 0; sb_asn_next_item(reader, k); k++)
                SB_PUSH(state->starts, sb_asn_read_integer(reader, GAP, INT32_MAX));
        else if (sb_bytes_equal_string(name, "lens"))
            for (size_t k = 0; sb_asn_next_item(reader, k); k++)
                SB_PUSH(state->lengths, sb_asn_read_integer(reader, 1, MAX_SEGMENT_LENGTH));
        else if (sb_bytes_equal_string(name, "len"))
            SB_PUSH(state->lengths, sb_asn_read_integer(reader, 1, MAX_SEGMENT_LENGTH));
        else if (sb_bytes_equal_string(name, "strands"))
            for (size_t k = 0; sb_asn_next_item(reader, k); k++) read_strand(state, k);
        else if (sb_bytes_equal_string(name, "loc"))
            read_locations(state);
        else if (sb_bytes_equal_string(name, "scores"))
            read_scores(state);
        else
            sb_asn_skip_item(reader);
    }
}

/* Sets the interval of `row` from its segments. Returns false unless they are contiguous, with no
 * gap at either end. */
static bool join_segments(alignment_parser *state, size_t row) {
    sb_archive_interval *interval = get_interval(state, row);
    for (size_t i = 0; i < state->lengths.count; i++) {
        const int64_t start = state->starts.data[ROW_COUNT * i + row],
                      end = start + state->lengths.data[i] * state->letters_per_column[row];
        if (end <= start) return false;
        if (start == GAP) {
            if (i == 0 || i + 1 == state->lengths.count ||
                state->starts.data[ROW_COUNT * i + !row] == GAP)
                return false;
            continue;
        }
        if (i && (interval->is_minus ? end != interval->start : start != interval->end))
            return false;
        if (i == 0 || interval->is_minus) interval->start = start;
        if (i == 0 || !interval->is_minus) interval->end = end;
    }
    return true;
}

static void finish_hsp(alignment_parser *state) {
    constexpr double MAX_BIT_SCORE = 1e12;
    sb_archive *archive = state->parser->archive;
    const size_t segment_count = state->lengths.count;
    const sb_hsp *hsp = &state->current.hsp;
    if (!state->has_ids || !state->has_scores)
        sb_asn_set_error(state->reader, "an alignment needs two ids and its scores");
    else if (hsp->evalue < 0 || hsp->bit_score < 0 || hsp->bit_score > MAX_BIT_SCORE)
        sb_asn_set_error(state->reader, "the alignment's e_value or bit_score is out of range");
    else if (!segment_count || state->starts.count != ROW_COUNT * segment_count ||
             !join_segments(state, QUERY) || !join_segments(state, SUBJECT))
        sb_asn_set_error(state->reader, "the alignment's segments are not contiguous");
    if (state->reader->has_failed) return;
    state->current.line_number = state->reader->line_number;
    state->current.hsp.script_offset = (uint32_t)archive->edit_scripts.count;
    SB_PUSH(archive->hsps, state->current);
    SB_PUSH(archive->edit_scripts, (sb_edit_op)segment_count);
    for (size_t i = 0; i < segment_count; i++) {
        const int64_t *starts = &state->starts.data[ROW_COUNT * i];
        const sb_edit_type type = starts[QUERY] == GAP     ? SB_EDIT_DELETION
                                  : starts[SUBJECT] == GAP ? SB_EDIT_INSERTION
                                                           : SB_EDIT_MATCH;
        SB_PUSH(archive->edit_scripts, sb_edit_make_op(type, (uint32_t)state->lengths.data[i]));
    }
    state->current = (sb_archive_hsp){};
    state->has_ids = state->has_scores = false;
    state->starts.count = state->lengths.count = 0;
}

/* The elements of a list are segments of one HSP if the Seq-align has scores, and otherwise
 * ungapped HSPs with their own. */
static void read_segs(alignment_parser *state) {
    const bool is_one_hsp = state->has_scores;
    const sb_bytes type = sb_asn_read_identifier(state->reader);
    if (sb_bytes_equal_string(type, "denseg")) {
        read_segments(state);
    } else if (sb_asn_is_one_of(type, "std dendiag")) {
        for (size_t i = 0; sb_asn_next_item(state->reader, i); i++) {
            read_segments(state);
            if (!is_one_hsp) finish_hsp(state);
        }
        if (!is_one_hsp) return;
    } else {
        sb_asn_set_error(state->reader, "segs '%.*s' is not supported", (int)type.size, type.data);
    }
    finish_hsp(state);
}

void sb_archive_read_alignments(sb_archive_parser *parser) {
    alignment_parser state = {parser, .reader = &parser->reader};
    for (size_t row = 0; row < ROW_COUNT; row++)
        state.letters_per_column[row] =
            sb_archive_is_translated(parser->archive, row == SUBJECT) ? 3 : 1;
    sb_bytes name;
    for (size_t i = 0; sb_asn_next_item(state.reader, i); i++)
        for (size_t k = 0; sb_archive_next_field(parser, k, &name); k++) {
            if (sb_bytes_equal_string(name, "score"))
                read_scores(&state);
            else if (sb_bytes_equal_string(name, "segs"))
                read_segs(&state);
            else
                sb_asn_skip_item(state.reader);
        }
    free(state.starts.data);
    free(state.lengths.data);
}
