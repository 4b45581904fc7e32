/* Parses the multiple alignment of -in_msa: gapped FASTA, or interleaved blocks with a name and
 * residues on each line (Clustal, Stockholm). */
#include "engine/base/bytes.h"
#include "engine/pssm/input_pssm.h"
#include "engine/pssm/pssm_estimate.h"
#include "engine/seq/sequence.h"

#include <inttypes.h>

constexpr int MIN_UNALIGNED_GAP = 10; /* BLAST treats a gap this long as unaligned */

typedef struct {
    sb_bytes title;
    uint64_t line_number; /* of the record's first line */
    sb_buffer cells;
} msa_record;

typedef struct {
    const char *file_name;
    const char *line_start, *line_end; /* the current line */
    uint64_t line_number;
    SB_ARRAY(msa_record) records;
    size_t block_line_count; /* sequence lines read in the current block */
    uint64_t block_count;    /* completed blocks */
    sb_error *err;
} msa_parser;

#define SET_LINE_ERROR(parser, line_number, format, ...)                                           \
    sb_fail((parser)->err, SB_EINPUT, "%s:%" PRIu64 ": " format, (parser)->file_name, line_number, \
            __VA_ARGS__)

/* Expands to the arguments of "%.*s" for at most 40 bytes of `title`. */
#define TITLE_ARGUMENTS(title) (int)SB_MIN((title).size, 40), (title).data

static sb_bytes make_byte_view(const char *start, const char *end) {
    return (sb_bytes){(const uint8_t *)start, (size_t)(end - start)};
}

static sb_status add_letters(msa_parser *parser, const char *cursor, const char *end,
                             msa_record *record) {
    for (; cursor < end; cursor++) {
        if (*cursor == ' ' || *cursor == '\t') continue;
        int code = *cursor == '-' || *cursor == '.' ? SB_CELL_GAP : sb_encode_letter(*cursor, true);
        if (code < 0)
            return SET_LINE_ERROR(parser, parser->line_number,
                                  "character %td is neither a residue nor a gap",
                                  cursor - parser->line_start + 1);
        sb_put_char(&record->cells, (char)code);
    }
    return SB_OK;
}

static sb_status read_fasta_line(msa_parser *parser) {
    if (*parser->line_start == '>')
        SB_PUSH(parser->records,
                (msa_record){make_byte_view(parser->line_start + 1, parser->line_end),
                             parser->line_number,
                             {0}});
    else if (parser->records.count && *parser->line_start != ';')
        return add_letters(parser, parser->line_start, parser->line_end,
                           &parser->records.data[parser->records.count - 1]);
    return SB_OK;
}

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static sb_status end_block(msa_parser *parser) {
    if (!parser->block_line_count) return SB_OK;
    if (parser->block_line_count < parser->records.count)
        return SET_LINE_ERROR(
            parser, parser->line_number, "sequence %.*s is missing from this block",
            TITLE_ARGUMENTS(parser->records.data[parser->block_line_count].title));
    parser->block_line_count = 0;
    parser->block_count++;
    return SB_OK;
}

/* Returns `end` moved back over the residue count with which Clustal may end a line. */
static const char *trim_residue_count(const char *start, const char *end) {
    while (end > start && strchr("0123456789 \t", end[-1])) end--;
    return end;
}

static sb_status read_block_line(msa_parser *parser) {
    if (*parser->line_start == '#' || starts_with(parser->line_start, "//")) return SB_OK;
    if (parser->line_start + strspn(parser->line_start, " \t*:.") >= parser->line_end)
        return end_block(parser);
    if (!parser->records.count &&
        (starts_with(parser->line_start, "CLUSTAL") || starts_with(parser->line_start, "MUSCLE")))
        return SB_OK;
    const char *start = parser->line_start + strspn(parser->line_start, " \t"),
               *letters = start + strcspn(start, " \t\n");
    sb_bytes name = make_byte_view(start, letters);
    if (!parser->block_count)
        SB_PUSH(parser->records, (msa_record){name, parser->line_number, {0}});
    msa_record *record = parser->records.data + parser->block_line_count;
    if (parser->block_line_count++ == parser->records.count || !sb_bytes_equal(record->title, name))
        return SET_LINE_ERROR(parser, parser->line_number,
                              "%.*s is not at this position in the first block",
                              TITLE_ARGUMENTS(name));
    return add_letters(parser, letters, trim_residue_count(letters, parser->line_end), record);
}

static sb_status read_records(msa_parser *parser, const char *text) {
    bool is_fasta = text[strspn(text, " \t\n")] == '>';
    for (parser->line_start = text; *parser->line_start;
         parser->line_start = parser->line_end + (*parser->line_end != 0)) {
        parser->line_end = parser->line_start + strcspn(parser->line_start, "\n");
        parser->line_number++;
        SB_TRY(is_fasta ? read_fasta_line(parser) : read_block_line(parser));
    }
    return end_block(parser);
}

static sb_status check_row_lengths(const msa_parser *parser) {
    const msa_record *records = parser->records.data;
    for (const msa_record *record = records; record < records + parser->records.count; record++)
        if (record->cells.count != records->cells.count)
            return SET_LINE_ERROR(parser, record->line_number,
                                  "the alignment is ragged: %.*s has %zu columns, and %.*s has %zu",
                                  TITLE_ARGUMENTS(record->title), record->cells.count,
                                  TITLE_ARGUMENTS(records->title), records->cells.count);
    return SB_OK;
}

/* Copies to `row` the cells of `record` in the columns where `master` has no gap, and returns their
 * count. Unless `lower_case` is nullptr, sets lower_case[i] if cell i was in lower case. */
static size_t project_onto_master(const msa_record *record, const msa_record *master, uint8_t *row,
                                  bool *lower_case) {
    size_t length = 0;
    for (size_t i = 0; i < master->cells.count; i++) {
        if (master->cells.data[i] == SB_CELL_GAP) continue;
        if (lower_case) lower_case[length] = record->cells.data[i] & SB_LOWER_CASE;
        row[length++] = record->cells.data[i] & (SB_LOWER_CASE - 1);
    }
    return length;
}

static void mark_unaligned_gaps(uint8_t *row, uint32_t length) {
    for (uint32_t start = 0, end; start < length; start = end + 1) {
        for (end = start; end < length && row[end] == SB_CELL_GAP;) end++;
        if (start == 0 || end == length || end - start >= MIN_UNALIGNED_GAP)
            memset(row + start, SB_CELL_UNALIGNED, end - start);
    }
}

static sb_status build_pssm(const msa_parser *parser, const msa_record *master,
                            const sb_scoring_model *model, const sb_psi_options *psi,
                            sb_input_pssm *input) {
    uint8_t *query = SB_NEW(uint8_t, master->cells.count);
    bool *query_masked = SB_NEW(bool, master->cells.count);
    size_t length = project_onto_master(master, master, query, query_masked);
    if (length && length <= INT32_MAX) {
        sb_msa msa = sb_msa_create(query, (uint32_t)length);
        msa.query_masked = query_masked;
        msa.ignores_query = psi->ignore_msa_master;
        for (const msa_record *record = parser->records.data;
             record < parser->records.data + parser->records.count; record++) {
            if (record == master) continue;
            uint8_t *row = sb_msa_add_row(&msa);
            project_onto_master(record, master, row, nullptr);
            mark_unaligned_gaps(row, msa.length);
        }
        input->pssm = sb_pssm_estimate_from_msa(&msa, model, psi);
        free(msa.cells.data);
    }
    free(query);
    free(query_masked);
    sb_put_bytes(&input->title, master->title.data, master->title.size);
    if (input->pssm) return SB_OK;
    return SET_LINE_ERROR(parser, master->line_number, "%.*s has no letters that can be scored",
                          TITLE_ARGUMENTS(master->title));
}

static sb_status convert_records(const msa_parser *parser, const sb_scoring_model *model,
                                 const sb_psi_options *psi, sb_input_pssm *input) {
    size_t master_index = (size_t)SB_MAX(psi->msa_master_idx, 1) - 1;
    if (!parser->records.data || parser->records.count < 2)
        return sb_fail(parser->err, SB_EINPUT, "%s: an alignment needs at least two sequences",
                       parser->file_name);
    if (master_index >= parser->records.count)
        return sb_fail(parser->err, SB_EINPUT,
                       "%s: -msa_master_idx is %zu, but there are %zu sequences", parser->file_name,
                       master_index + 1, parser->records.count);
    SB_TRY(check_row_lengths(parser));
    return build_pssm(parser, &parser->records.data[master_index], model, psi, input);
}

sb_status sb_msa_parse(const char *file_name, const char *text, const sb_scoring_model *model,
                       const sb_psi_options *psi, sb_input_pssm *input, sb_error *err) {
    msa_parser parser = {.file_name = file_name, .err = err};
    *input = (sb_input_pssm){};
    sb_status status = read_records(&parser, text);
    if (status == SB_OK) status = convert_records(&parser, model, psi, input);
    for (size_t i = 0; i < parser.records.count; i++) free(parser.records.data[i].cells.data);
    free(parser.records.data);
    return status;
}
