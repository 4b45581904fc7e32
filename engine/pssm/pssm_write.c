#include "engine/pssm/pssm_write.h"

#include "engine/pssm/query_id.h"
#include "engine/stats/evalue.h"

#include <math.h>

constexpr int LINE_WIDTH = 78;
constexpr int SIGNIFICANT_DIGITS = 15;

typedef enum { REAL, INT32, INT16 } value_kind;

/* Writes the list `name` with one field of every column. `first_field` points to that field in
 * pssm->columns[0]. */
static void write_list(sb_writer *writer, const char *name, const sb_pssm *pssm,
                       const void *first_field, value_kind kind, size_t values_per_column) {
    sb_writer_open_container(writer, name, SB_SEQUENCE_OF);
    for (size_t i = 0; i < pssm->length; i++) {
        const void *field = (const char *)first_field + i * sizeof(sb_pssm_column);
        for (size_t k = 0; k < values_per_column; k++) {
            if (kind == REAL)
                sb_write_real(writer, nullptr, ((const double *)field)[k], SIGNIFICANT_DIGITS);
            else
                sb_write_integer(writer, nullptr,
                                 kind == INT32 ? ((const int32_t *)field)[k]
                                               : ((const int16_t *)field)[k]);
        }
    }
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
}

static void write_query(sb_writer *writer, const sb_pssm *pssm, const sb_sequence *query,
                        bool parse_deflines) {
    sb_writer_open_container(writer, "query seq", SB_SEQUENCE);
    sb_query_id_write(writer, query, parse_deflines);
    sb_writer_open_container(writer, "inst", SB_SEQUENCE);
    sb_write_verbatim(writer, "repr", "raw");
    sb_write_verbatim(writer, "mol", "aa");
    sb_write_integer(writer, "length", pssm->length);
    sb_buffer *out = writer->out;
    size_t line_start = out->count + strlen(",\n");
    sb_write_verbatim(writer, "seq-data ncbistdaa", "'");
    for (uint32_t i = 0; i < pssm->length; i++) {
        if (out->count - line_start >= LINE_WIDTH) {
            sb_put_char(out, '\n');
            line_start = out->count;
        }
        sb_put_format(out, "%02X", pssm->columns[i].query_residue);
    }
    sb_put_text(out, "'H");
    sb_writer_close_container(writer, SB_SEQUENCE);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

static void write_intermediate_data(sb_writer *writer, const sb_pssm *pssm) {
    const sb_pssm_column *first = pssm->columns;
    sb_writer_open_container(writer, "intermediateData", SB_SEQUENCE);
    write_list(writer, "weightedResFreqsPerPos", pssm, first->observed_frequencies, REAL,
               SB_RESIDUE_CODE_COUNT);
    write_list(writer, "freqRatios", pssm, first->target_frequencies, REAL, SB_RESIDUE_CODE_COUNT);
    write_list(writer, "informationContent", pssm, &first->information_content, REAL, 1);
    write_list(writer, "gaplessColumnWeights", pssm, &first->relative_weight, REAL, 1);
    write_list(writer, "sigma", pssm, &first->sigma, REAL, 1);
    write_list(writer, "intervalSizes", pssm, &first->block_length, INT32, 1);
    write_list(writer, "numMatchingSeqs", pssm, &first->row_count, INT32, 1);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

static void write_final_data(sb_writer *writer, const sb_pssm *pssm,
                             const sb_scoring_model *model) {
    const sb_karlin gapped = sb_derive_gapped_karlin(model, &pssm->ungapped);
    sb_writer_open_container(writer, "finalData", SB_SEQUENCE);
    write_list(writer, "scores", pssm, pssm->columns->scores, INT16, SB_RESIDUE_CODE_COUNT);
    sb_write_real(writer, "lambda", gapped.lambda, SIGNIFICANT_DIGITS);
    sb_write_real(writer, "kappa", gapped.k, SIGNIFICANT_DIGITS);
    sb_write_real(writer, "h", gapped.h, SIGNIFICANT_DIGITS);
    sb_write_real(writer, "lambdaUngapped", pssm->ungapped.lambda, SIGNIFICANT_DIGITS);
    sb_write_real(writer, "kappaUngapped", pssm->ungapped.k, SIGNIFICANT_DIGITS);
    sb_write_real(writer, "hUngapped", pssm->ungapped.h, SIGNIFICANT_DIGITS);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

void sb_pssm_put_asn(sb_buffer *out, const sb_pssm *pssm, const sb_sequence *query,
                     const sb_scoring_model *model, const sb_psi_options *psi) {
    sb_writer *writer = &(sb_writer){out, SB_ENCODING_ASN_TEXT, .depth = 1};
    sb_put_text(out, "PssmWithParameters ::= {");
    sb_writer_open_container(writer, "pssm", SB_SEQUENCE);
    sb_write_verbatim(writer, "isProtein", "TRUE");
    sb_write_integer(writer, "numRows", SB_RESIDUE_CODE_COUNT);
    sb_write_integer(writer, "numColumns", pssm->length);
    sb_write_verbatim(writer, "byRow", "FALSE");
    write_query(writer, pssm, query, psi->parse_deflines);
    write_intermediate_data(writer, pssm);
    write_final_data(writer, pssm, model);
    sb_writer_close_container(writer, SB_SEQUENCE);
    sb_writer_open_container(writer, "params", SB_SEQUENCE);
    sb_write_integer(writer, "pseudocount", psi->pseudocount);
    sb_writer_open_container(writer, "rpsdbparams", SB_SEQUENCE);
    sb_write_string(writer, "matrixName", model->matrix_data->name);
    sb_write_integer(writer, "gapOpen", model->options.gap_open);
    sb_write_integer(writer, "gapExtend", model->options.gap_extend);
    while (writer->depth) sb_writer_close_container(writer, SB_SEQUENCE);
    sb_put_char(out, '\n');
}

/* Returns the field width of a score: 3 if all scores have one digit, otherwise 4. */
static int compute_score_width(const sb_pssm *pssm) {
    for (uint32_t i = 0; i < pssm->length; i++)
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++) {
            int score = pssm->columns[i].scores[code];
            if (score != SB_PSSM_SCORE_MIN && abs(score) > 9) return 4;
        }
    return 3;
}

static void put_table_row(sb_buffer *out, const sb_pssm_column *column, uint32_t index, int width) {
    sb_put_format(out, "\n%5u %c  ", index + 1, SB_RESIDUE_LETTERS[column->query_residue]);
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        int score = column->scores[sb_standard_residue_codes[i]];
        if (score == SB_PSSM_SCORE_MIN)
            sb_put_format(out, "%*s", width, "-I");
        else
            sb_put_format(out, "%*d", width, score);
    }
    sb_put_char(out, ' ');
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        sb_put_format(out, "%4ld",
                      lround(100 * column->observed_frequencies[sb_standard_residue_codes[i]]));
    sb_put_format(out, "  %.2f ", column->information_content);
    if (column->row_count > 1 && column->query_residue != SB_RESIDUE_X)
        sb_put_format(out, "%.2f", column->relative_weight);
    else
        sb_put_text(out, "    0.00");
}

static void put_statistics(sb_buffer *out, const char *name, const sb_karlin *karlin) {
    sb_put_format(out, "%-21s%.4f     %.4f\n", name, karlin->k, karlin->lambda);
}

void sb_pssm_put_ascii(sb_buffer *out, const sb_pssm *pssm, sb_pssm_footer footer) {
    sb_put_text(out, "\nLast position-specific scoring matrix computed, weighted observed "
                     "percentages rounded down, information per position, and relative weight of "
                     "gapless real matches to pseudocounts\n         ");
    const int width = compute_score_width(pssm);
    for (size_t i = 0; i < 2 * SB_STANDARD_RESIDUE_COUNT; i++)
        sb_put_format(out, "%*c", i < SB_STANDARD_RESIDUE_COUNT ? width : 4,
                      SB_STANDARD_LETTERS[i % SB_STANDARD_RESIDUE_COUNT]);
    for (uint32_t i = 0; i < pssm->length; i++) put_table_row(out, &pssm->columns[i], i, width);
    sb_put_text(out, "\n\n                      K         Lambda\n");
    if (footer.standard) {
        put_statistics(out, "Standard Ungapped", footer.standard);
        put_statistics(out, "Standard Gapped", &footer.gapped);
    }
    put_statistics(out, "PSI Ungapped", &footer.ungapped);
    put_statistics(out, "PSI Gapped", &footer.gapped);
}
