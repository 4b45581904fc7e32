#include "engine/seq/reader.h"

#include "engine/seq/format_detection.h"
#include "engine/seq/letter_encoder.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* Protein in nucleotide input is rejected before the end of the file only after this many
 * letters. */
constexpr int EARLY_CHECK_MIN_LETTERS = 1 << 20;

struct sb_reader {
    sb_line_reader lines; /* positioned at the first unconsumed line */
    sb_letter_encoder encoder;
    sb_buffer title;
    sb_sequence sequence;
    uint64_t record_count, record_line;
    bool has_defline, keeps_leading_whitespace;
    sb_warning_count empty_records, unknown_records;
};

sb_status sb_reader_open(const char *path, bool protein, sb_reader **out, sb_error *err) {
    sb_reader *reader = SB_NEW(sb_reader, 1);
    sb_line_reader *lines = &reader->lines;
    sb_letter_encoder_init(&reader->encoder, protein);
    sb_status status = sb_line_reader_open(lines, path, err);
    const char *format =
        status == SB_OK ? sb_detect_unsupported_format(lines->text, lines->size) : nullptr;
    if (format)
        status = sb_line_reader_fail(
            lines, err, "this is %s; expected FASTA or FASTQ, as plain or compressed UTF-8 text",
            format);
    if (status != SB_OK) sb_reader_close(reader);
    *out = status == SB_OK ? reader : nullptr;
    return status;
}

void sb_reader_close(sb_reader *reader) {
    if (!reader) return;
    sb_line_reader_close(&reader->lines);
    free(reader->encoder.codes.data);
    free(reader->title.data);
    free(reader);
}

void sb_reader_use_database_rules(sb_reader *reader) {
    reader->keeps_leading_whitespace = true;
    sb_letter_encoder_keep_hyphens(&reader->encoder);
}

const char *sb_reader_get_name(const sb_reader *reader) { return reader->lines.name; }
uint64_t sb_reader_get_record_line(const sb_reader *reader) { return reader->record_line; }
bool sb_reader_has_defline(const sb_reader *reader) { return reader->has_defline; }

static bool is_space_or_tab(uint8_t byte) { return byte == ' ' || byte == '\t'; }

static size_t get_indentation(const sb_line_reader *lines) {
    size_t i = 0;
    while (i < lines->size && is_space_or_tab(lines->text[i])) i++;
    return i;
}

/* Returns the first byte after the indentation, which determines the line type: '\n' for an empty
 * line, EOF at the end of the file. */
static int peek_first_byte(const sb_line_reader *lines) {
    if (!lines->text) return EOF;
    size_t i = get_indentation(lines);
    return i < lines->size ? lines->text[i] : lines->continues ? ' ' : '\n';
}

static bool is_comment_or_empty(int first) {
    return first == '\n' || first == ';' || first == '#' || first == '!';
}

static sb_status skip_line(sb_line_reader *lines, sb_error *err) {
    while (lines->continues) SB_TRY(sb_line_reader_advance(lines, err));
    return sb_line_reader_advance(lines, err);
}

static sb_status read_title(sb_reader *reader, sb_error *err) {
    sb_line_reader *lines = &reader->lines;
    sb_buffer *title = &reader->title;
    size_t start = get_indentation(lines) + 1;
    while (!reader->keeps_leading_whitespace && start < lines->size &&
           is_space_or_tab(lines->text[start]))
        start++;
    for (bool has_more = true; has_more; start = 0) {
        if (memchr(lines->text, '\0', lines->size))
            return sb_line_reader_fail(lines, err,
                                       "the defline contains a NUL byte; is this a text file?");
        sb_put_bytes(title, lines->text + start, lines->size - start);
        if (title->count > SB_MAX_TITLE_LENGTH)
            return sb_line_reader_fail(lines, err,
                                       "the defline is longer than the limit of %d bytes",
                                       SB_MAX_TITLE_LENGTH);
        has_more = lines->continues;
        SB_TRY(sb_line_reader_advance(lines, err));
    }
    while (title->count && is_space_or_tab((uint8_t)title->data[title->count - 1])) title->count--;
    return SB_OK;
}

/* Returns the length in an NCBI gap line, ">?100" or ">?unk100", which represents that many unknown
 * letters. Returns 0 for any other line. */
static size_t parse_gap_line(const sb_line_reader *lines) {
    constexpr int MAX_DIGITS = 8;
    if (lines->size < 3 || lines->text[1] != '?') return 0;
    size_t i = lines->size > 5 && memcmp(lines->text + 2, "unk", 3) == 0 ? 5 : 2;
    size_t length = 0, end = SB_MIN(lines->size, i + MAX_DIGITS);
    for (; i < end && isdigit(lines->text[i]); i++) length = length * 10 + lines->text[i] - '0';
    return i == lines->size || is_space_or_tab(lines->text[i]) ? length : 0;
}

static size_t count_non_whitespace(const sb_line_reader *lines) {
    size_t count = 0;
    for (size_t i = 0; i < lines->size; i++) count += lines->text[i] > ' ';
    return count;
}

/* Encodes the current line. Unless character_count is nullptr, adds to it the number of
 * non-whitespace characters, which a FASTQ record's quality count must equal. */
static sb_status read_letters(sb_reader *reader, size_t *character_count, sb_error *err) {
    for (bool has_more = true; has_more;) {
        SB_TRY(sb_letter_encoder_append_line(&reader->encoder, &reader->lines, err));
        if (character_count) *character_count += count_non_whitespace(&reader->lines);
        has_more = reader->lines.continues;
        SB_TRY(sb_line_reader_advance(&reader->lines, err));
    }
    return SB_OK;
}

static sb_status read_fasta_body(sb_reader *reader, sb_error *err) {
    sb_line_reader *lines = &reader->lines;
    for (int first; (first = peek_first_byte(lines)) != EOF;) {
        if (first == '>') {
            size_t gap_length = parse_gap_line(lines);
            if (!gap_length) break;
            SB_TRY(sb_letter_encoder_append_unknown(&reader->encoder, gap_length, lines, err));
        }
        SB_TRY(first == '>' || is_comment_or_empty(first) ? skip_line(lines, err)
                                                          : read_letters(reader, nullptr, err));
    }
    return SB_OK;
}

/* State for detecting a FASTQ record with so few quality values that the next record would be
 * consumed as its qualities. */
typedef struct {
    size_t line_count;          /* quality lines read so far */
    size_t previous_width;      /* length of the last quality line */
    size_t header_index;        /* index of the last line that starts with '@'; 0 if none */
    size_t count_before_header; /* quality values before the first such line */
} quality_scan;

/* Returns whether the current line is the '+' separator of the next record. A '+' line two lines
 * after an '@' line is quality data only if it has the wrap width or completes the record. */
static bool is_separator_line(const quality_scan *scan, const sb_line_reader *lines,
                              size_t missing_count) {
    return scan->header_index && scan->line_count == scan->header_index + 2 &&
           peek_first_byte(lines) == '+' && count_non_whitespace(lines) != scan->previous_width &&
           count_non_whitespace(lines) < missing_count;
}

/* Quality lines may wrap and may start with '@', so only letter_count determines where they end. */
static sb_status read_qualities(sb_line_reader *lines, size_t letter_count, sb_error *err) {
    const uint64_t first_line = lines->line_number;
    quality_scan scan = {};
    size_t quality_count = 0;
    for (; quality_count < letter_count && lines->text; scan.line_count++) {
        if (is_separator_line(&scan, lines, letter_count - quality_count)) break;
        if (scan.line_count && peek_first_byte(lines) == '@') {
            if (!scan.header_index) scan.count_before_header = quality_count;
            scan.header_index = scan.line_count;
        }
        scan.previous_width = 0;
        for (bool has_more = true; has_more;) {
            scan.previous_width += count_non_whitespace(lines);
            has_more = lines->continues;
            SB_TRY(sb_line_reader_advance(lines, err));
        }
        quality_count += scan.previous_width;
    }
    const int next = peek_first_byte(lines);
    const bool is_record_end =
        next == EOF || next == '@' || next == '>' || is_comment_or_empty(next);
    if (quality_count == letter_count && (is_record_end || !scan.header_index)) return SB_OK;
    return sb_fail(err, SB_EINPUT,
                   "%s:%" PRIu64 ": the FASTQ record has %zu letters but %zu qualities",
                   lines->name, first_line, letter_count,
                   scan.header_index ? scan.count_before_header : quality_count);
}

static sb_status read_fastq_body(sb_reader *reader, sb_error *err) {
    sb_line_reader *lines = &reader->lines;
    size_t letter_count = 0;
    for (int first; (first = peek_first_byte(lines)) != '+';) {
        if (first == EOF || first == '@')
            return sb_line_reader_fail(lines, err,
                                       "the FASTQ record from line %" PRIu64 " has no '+' line",
                                       reader->record_line);
        SB_TRY(read_letters(reader, &letter_count, err));
    }
    SB_TRY(skip_line(lines, err));
    return read_qualities(lines, letter_count, err);
}

static sb_status read_record(sb_reader *reader, int first, sb_error *err) {
    reader->title.count = reader->encoder.codes.count = 0;
    reader->record_line = reader->lines.line_number;
    reader->has_defline = first == '>' || first == '@';
    if (reader->has_defline)
        SB_TRY(read_title(reader, err));
    else if (reader->record_count)
        return sb_line_reader_fail(&reader->lines, err, "a FASTQ record must start with '@'");
    return first == '@' ? read_fastq_body(reader, err) : read_fasta_body(reader, err);
}

static sb_status check_molecule_type(const sb_reader *reader, sb_error *err) {
    const sb_letter_encoder *encoder = &reader->encoder;
    if (encoder->protein || !sb_letter_encoder_is_wrong_molecule_type(encoder)) return SB_OK;
    return sb_fail(err, SB_EINPUT,
                   "%s:%" PRIu64
                   ": the file contains protein, not nucleotides; protein queries are for "
                   "blastp and tblastn, protein subjects for blastp, blastx and -dbtype prot",
                   reader->lines.name, encoder->non_nucleotides.first_line);
}

sb_status sb_reader_read_record(sb_reader *reader, const sb_sequence **sequence, sb_error *err) {
    sb_letter_encoder *encoder = &reader->encoder;
    *sequence = nullptr;
    while (is_comment_or_empty(peek_first_byte(&reader->lines)))
        SB_TRY(skip_line(&reader->lines, err));
    int first = peek_first_byte(&reader->lines);
    if (first == EOF) return check_molecule_type(reader, err);
    SB_TRY(read_record(reader, first, err));
    if (!sb_letter_encoder_finish_record(encoder))
        sb_warning_count_increment(encoder->codes.count ? &reader->unknown_records
                                                        : &reader->empty_records,
                                   reader->record_line);
    if (encoder->letter_count >= EARLY_CHECK_MIN_LETTERS) SB_TRY(check_molecule_type(reader, err));
    reader->sequence = (sb_sequence){.title = sb_buffer_get_string(&reader->title),
                                     .letters = SB_RESERVE(encoder->codes, 1),
                                     .length = (uint32_t)encoder->codes.count,
                                     .record_index = reader->record_count++};
    *sequence = &reader->sequence;
    return SB_OK;
}

static void append_warning(const sb_reader *reader, sb_warning_count warning,
                           const char *description, sb_buffer *warnings) {
    if (!warning.count) return;
    sb_put_format(warnings, "%s: %s: %" PRIu64 ", the first on line %" PRIu64 "\n",
                  reader->lines.name, description, warning.count, warning.first_line);
}

static void append_letter_warnings(const sb_reader *reader, bool verbose_warnings,
                                   sb_buffer *warnings) {
    const sb_letter_encoder *encoder = &reader->encoder;
    append_warning(reader, encoder->gaps, "gaps and dots were dropped", warnings);
    append_warning(reader, encoder->non_nucleotides,
                   "letters that are not nucleotides were dropped", warnings);
    if (verbose_warnings && encoder->protein && sb_letter_encoder_is_wrong_molecule_type(encoder))
        sb_put_format(
            warnings,
            "%s: this looks like DNA but is read as protein; nucleotide queries are for "
            "blastx and blastn, nucleotide subjects for tblastn, blastn and -dbtype nucl\n",
            reader->lines.name);
}

void sb_reader_append_subject_warnings(const sb_reader *reader, bool verbose_warnings,
                                       sb_buffer *warnings) {
    append_letter_warnings(reader, verbose_warnings, warnings);
    append_warning(reader, reader->empty_records, "records with no letters were skipped", warnings);
}

void sb_reader_append_query_warnings(const sb_reader *reader, bool verbose_warnings,
                                     sb_buffer *warnings) {
    append_letter_warnings(reader, verbose_warnings, warnings);
    sb_warning_count unsearchable =
        reader->empty_records.count ? reader->empty_records : reader->unknown_records;
    if (reader->unknown_records.count)
        unsearchable.first_line =
            SB_MIN(unsearchable.first_line, reader->unknown_records.first_line);
    unsearchable.count = reader->empty_records.count + reader->unknown_records.count;
    append_warning(reader, unsearchable,
                   reader->encoder.protein ? "records with no letters, or only X, have no hits"
                                           : "records with no letters, or only N, have no hits",
                   warnings);
    if (!reader->record_count) sb_put_format(warnings, "%s: Query is Empty!\n", reader->lines.name);
}
