#include "engine/seq/letter_encoder.h"

#include "engine/seq/alphabet.h"
#include "engine/seq/format_detection.h"
#include "engine/seq/reader.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* Codes for bytes that are not valid letters. All have the SPECIAL bit, which no letter code
 * has. */
enum { SPECIAL = 0x40, IGNORED = SPECIAL, GAP, NON_NUCLEOTIDE, INVALID };

constexpr int SAMPLE_SIZE = 1 << 20;
constexpr int MIN_SAMPLE_SIZE = 50;

static void assign_code(uint8_t *code_table, const char *bytes, uint8_t value) {
    for (; *bytes; bytes++) code_table[(uint8_t)*bytes] = value;
}

void sb_letter_encoder_init(sb_letter_encoder *encoder, bool protein) {
    *encoder = (sb_letter_encoder){.protein = protein};
    uint8_t *code_table = encoder->code_table;
    memset(code_table, INVALID, sizeof encoder->code_table);
    assign_code(code_table,
                " \t\v\f\x1A"
                "0123456789",
                IGNORED);
    assign_code(code_table, "-.?~_", GAP);
    for (char letter = '!'; letter <= (char)'z'; letter++) {
        int letter_code = sb_encode_letter(letter, protein);
        if (letter_code >= 0)
            code_table[(uint8_t)letter] = (uint8_t)letter_code;
        else if (sb_encode_residue(letter) >= 0)
            code_table[(uint8_t)letter] = NON_NUCLEOTIDE;
    }
}

void sb_letter_encoder_keep_hyphens(sb_letter_encoder *encoder) {
    encoder->code_table['-'] = encoder->protein ? 0 : SB_BASE_N;
}

static sb_status check_length(size_t length, const sb_line_reader *lines, sb_error *err) {
    if (length <= SB_MAX_SEQUENCE_LENGTH) return SB_OK;
    return sb_line_reader_fail(lines, err, "the sequence is longer than the limit of %d letters",
                               SB_MAX_SEQUENCE_LENGTH);
}

static sb_status report_invalid_byte(const sb_letter_encoder *encoder, const sb_line_reader *lines,
                                     size_t offset, sb_error *err) {
    uint8_t byte = lines->text[offset];
    char byte_text[16];
    snprintf(byte_text, sizeof byte_text, isprint(byte) ? "'%c'" : "byte 0x%02X", byte);
    return sb_line_reader_fail(lines, err, "%s in column %" PRIu64 " is not a %s letter%s",
                               byte_text, lines->column + offset + 1,
                               encoder->protein ? "protein" : "nucleotide",
                               byte == '>' ? "; a defline must start its line" : "");
}

static void record_non_nucleotide(sb_letter_encoder *encoder, uint8_t byte, uint64_t line) {
    static const char residues[] = "EFILPQ";
    const char *match = strchr(residues, toupper(byte));
    if (match) encoder->protein_letter_mask |= 1U << (match - residues);
    sb_warning_count_increment(&encoder->non_nucleotides, line);
}

static bool is_no_break_space(const uint8_t *text, size_t size) {
    return size >= 2 && text[0] == 0xC2 && text[1] == 0xA0;
}

/* Encodes a line that has bytes other than valid letters: whitespace, digits, gaps, comments or
 * invalid bytes. */
static sb_status encode_slow_path(sb_letter_encoder *encoder, const sb_line_reader *lines,
                                  sb_error *err) {
    const uint8_t *text = lines->text;
    const uint8_t *comment = memchr(text, ';', lines->size);
    size_t size = comment ? (size_t)(comment - text) : lines->size;
    encoder->in_comment = comment != nullptr;
    if (memchr(text, ' ', size) && sb_is_natural_language(text, size, encoder->protein))
        return sb_line_reader_fail(lines, err,
                                   "this line is text, not a sequence; "
                                   "a description belongs on a line that starts with '>'");
    for (size_t i = 0; i < size; i++) {
        uint8_t code = encoder->code_table[text[i]];
        if (!(code & SPECIAL))
            encoder->codes.data[encoder->codes.count++] = code;
        else if (code == GAP)
            sb_warning_count_increment(&encoder->gaps, lines->line_number);
        else if (code == NON_NUCLEOTIDE)
            record_non_nucleotide(encoder, text[i], lines->line_number);
        else if (is_no_break_space(text + i, size - i))
            i++;
        else if (code == INVALID)
            return report_invalid_byte(encoder, lines, i, err);
    }
    return SB_OK;
}

/* Maps `size` bytes of `text` through code_table. Returns whether all were valid letters. */
static bool encode_fast_path(const uint8_t *restrict code_table, const uint8_t *restrict text,
                             size_t size, uint8_t *restrict out) {
    uint8_t combined_bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++) combined_bits |= out[i] = code_table[text[i]];
    return !(combined_bits & SPECIAL);
}

sb_status sb_letter_encoder_append_line(sb_letter_encoder *encoder, const sb_line_reader *lines,
                                        sb_error *err) {
    if (lines->column && encoder->in_comment) return SB_OK;
    encoder->in_comment = false;
    uint8_t *codes = SB_RESERVE(encoder->codes, encoder->codes.count + lines->size);
    if (encode_fast_path(encoder->code_table, lines->text, lines->size,
                         codes + encoder->codes.count))
        encoder->codes.count += lines->size;
    else
        SB_TRY(encode_slow_path(encoder, lines, err));
    return check_length(encoder->codes.count, lines, err);
}

static uint8_t get_unknown_code(const sb_letter_encoder *encoder) {
    return encoder->protein ? SB_RESIDUE_X : SB_BASE_N;
}

sb_status sb_letter_encoder_append_unknown(sb_letter_encoder *encoder, size_t count,
                                           const sb_line_reader *lines, sb_error *err) {
    SB_TRY(check_length(encoder->codes.count + count, lines, err));
    uint8_t *codes = SB_RESERVE(encoder->codes, encoder->codes.count + count);
    memset(codes + encoder->codes.count, get_unknown_code(encoder), count);
    encoder->codes.count += count;
    return SB_OK;
}

static void sample_residues(sb_letter_encoder *encoder) {
    uint32_t base_mask = 0;
    for (const char *base = "ACGTUN"; *base; base++)
        base_mask |= 1U << encoder->code_table[(uint8_t)*base];
    size_t count = SB_MIN(encoder->codes.count, SAMPLE_SIZE - encoder->sample_count);
    uint64_t base_like_count = 0;
    for (size_t i = 0; i < count; i++)
        base_like_count += base_mask >> (encoder->codes.data[i] % 32) & 1;
    encoder->base_like_count += base_like_count;
    encoder->sample_count += count;
}

bool sb_letter_encoder_finish_record(sb_letter_encoder *encoder) {
    encoder->letter_count += encoder->codes.count;
    if (encoder->protein) sample_residues(encoder);
    for (size_t i = 0; i < encoder->codes.count; i++)
        if ((encoder->codes.data[i] & ~SB_LOWER_CASE) != get_unknown_code(encoder)) return true;
    return false;
}

bool sb_letter_encoder_is_wrong_molecule_type(const sb_letter_encoder *encoder) {
    if (encoder->protein)
        return encoder->sample_count >= MIN_SAMPLE_SIZE &&
               encoder->base_like_count * 10 >= encoder->sample_count * 9;
    /* E, F, I, L, P and Q are about a third of a protein's residues. Requiring three distinct ones
     * avoids rejecting X-masked DNA and primers with inosine (I). */
    return __builtin_popcount(encoder->protein_letter_mask) >= 3 &&
           encoder->non_nucleotides.count * 8 >= encoder->letter_count;
}
