#include "engine/pssm/scoremat.h"

#include "engine/db/seqid.h"

constexpr int LEGACY_ALPHABET_SIZE = 26;
constexpr int MAX_VALUE = 1 << 30;
constexpr int MAX_OBSERVATIONS = 1 << 20;

static const struct {
    const char *name;
    bool is_real, is_per_residue;
    double min_value, max_value;
} list_schemas[SB_SCOREMAT_LIST_COUNT] = {
    [SB_SCOREMAT_OBSERVED_FREQUENCIES] = {"weightedResFreqsPerPos", true, true, 0, 1.01},
    [SB_SCOREMAT_TARGET_FREQUENCIES] = {"freqRatios", true, true, 0, 2},
    [SB_SCOREMAT_SCORES] = {"scores", false, true, INT32_MIN, INT32_MAX},
    [SB_SCOREMAT_INFORMATION_CONTENT] = {"informationContent", true, false, -MAX_VALUE, MAX_VALUE},
    [SB_SCOREMAT_RELATIVE_WEIGHT] = {"gaplessColumnWeights", true, false, -MAX_VALUE, MAX_VALUE},
    [SB_SCOREMAT_SIGMA] = {"sigma", true, false, 0, MAX_VALUE},
    [SB_SCOREMAT_BLOCK_LENGTH] = {"intervalSizes", false, false, -MAX_VALUE, MAX_VALUE},
    [SB_SCOREMAT_MATCHING_SEQUENCES] = {"numMatchingSeqs", false, false, 0, MAX_VALUE},
    [SB_SCOREMAT_OBSERVATIONS] = {"numIndeptObsr", true, false, 0, MAX_OBSERVATIONS},
};

typedef struct {
    sb_asn_reader reader;
    const sb_matrix_data *required_matrix;
    sb_scoremat *scoremat;
    bool is_taxon; /* the current Dbtag names the database "taxon" */
} pssm_parser;

typedef void field_reader(pssm_parser *parser, sb_bytes name);

static void read_fields(pssm_parser *parser, field_reader *read_field) {
    for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++)
        read_field(parser, sb_asn_read_identifier(&parser->reader));
}

static void read_list(pssm_parser *parser, sb_scoremat_list kind) {
    const char *name = list_schemas[kind].name;
    parser->scoremat->lists[kind].count = 0;
    for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++) {
        double value = list_schemas[kind].is_real
                           ? sb_asn_read_real(&parser->reader)
                           : (double)sb_asn_read_integer(&parser->reader, INT64_MIN, INT64_MAX);
        if (value < list_schemas[kind].min_value || value > list_schemas[kind].max_value)
            sb_asn_set_error(&parser->reader, "%s value %g is out of range", name, value);
        SB_PUSH(parser->scoremat->lists[kind], value);
    }
}

static void read_data_field(pssm_parser *parser, sb_bytes name) {
    for (sb_scoremat_list kind = 0; kind < SB_SCOREMAT_LIST_COUNT; kind++) {
        if (!sb_bytes_equal_string(name, list_schemas[kind].name)) continue;
        read_list(parser, kind);
        return;
    }
    if (sb_bytes_equal_string(name, "scalingFactor"))
        parser->scoremat->scale = (int32_t)sb_asn_read_integer(&parser->reader, 1, INT32_MAX);
    else if (sb_bytes_equal_string(name, "kappa"))
        parser->scoremat->karlin_k = sb_asn_read_real(&parser->reader);
    else if (sb_bytes_equal_string(name, "wordScoreThreshold"))
        parser->scoremat->word_threshold = sb_asn_read_real(&parser->reader);
    else
        sb_asn_skip_item(&parser->reader);
}

static void read_query_residues(pssm_parser *parser) {
    sb_bytes encoding = sb_asn_read_identifier(&parser->reader);
    bool is_ncbistdaa = sb_bytes_equal_string(encoding, "ncbistdaa");
    if (!is_ncbistdaa && !sb_bytes_equal_string(encoding, "iupacaa") &&
        !sb_bytes_equal_string(encoding, "ncbieaa"))
        sb_asn_set_error(&parser->reader, "the query encoding %.*s is not a protein encoding",
                         (int)encoding.size, encoding.data);
    parser->scoremat->query.count = 0;
    (is_ncbistdaa ? sb_asn_read_octets : sb_asn_read_string)(&parser->reader,
                                                             &parser->scoremat->query);
    for (size_t i = 0; i < parser->scoremat->query.count; i++) {
        int code = is_ncbistdaa ? parser->scoremat->query.data[i]
                                : sb_encode_residue(parser->scoremat->query.data[i]);
        if (code <= 0 || code >= SB_RESIDUE_CODE_COUNT)
            sb_asn_set_error(&parser->reader, "letter %zu of the query is not a valid residue",
                             i + 1);
        parser->scoremat->query.data[i] = (char)code;
    }
}

static void read_instance_field(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "seq-data"))
        read_query_residues(parser);
    else
        sb_asn_skip_item(&parser->reader);
}

static void read_tag_field(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "db")) {
        SB_AUTO_FREE sb_buffer database = {};
        sb_asn_read_string(&parser->reader, &database);
        parser->is_taxon = !strcmp(sb_buffer_get_string(&database), "taxon");
    } else if (parser->is_taxon && sb_asn_accept_token(&parser->reader, "id")) {
        parser->scoremat->taxid = (uint32_t)sb_asn_read_integer(&parser->reader, 0, INT32_MAX);
    } else {
        sb_asn_skip_item(&parser->reader);
    }
}

static void read_organism_field(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "db"))
        for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++)
            read_fields(parser, read_tag_field);
    else
        sb_asn_skip_item(&parser->reader);
}

static void read_description(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "title") && !parser->scoremat->title.count)
        sb_asn_read_string(&parser->reader, &parser->scoremat->title);
    else if (sb_bytes_equal_string(name, "org"))
        read_fields(parser, read_organism_field);
    else
        sb_asn_skip_item(&parser->reader);
}

static void read_query_field(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "id"))
        for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++)
            sb_seqid_read(&parser->reader, &parser->scoremat->ids);
    else if (sb_bytes_equal_string(name, "descr"))
        read_fields(parser, read_description);
    else if (sb_bytes_equal_string(name, "inst"))
        read_fields(parser, read_instance_field);
    else
        sb_asn_skip_item(&parser->reader);
}

static bool read_boolean(pssm_parser *parser) {
    if (sb_asn_accept_token(&parser->reader, "TRUE")) return true;
    if (!sb_asn_accept_token(&parser->reader, "FALSE"))
        sb_asn_set_error(&parser->reader, "expected TRUE or FALSE");
    return false;
}

static void read_matrix_field(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "isProtein")) {
        if (!read_boolean(parser))
            sb_asn_set_error(&parser->reader, "isProtein is FALSE: expected a protein PSSM");
    } else if (sb_bytes_equal_string(name, "numRows")) {
        parser->scoremat->alphabet_size = (size_t)sb_asn_read_integer(
            &parser->reader, LEGACY_ALPHABET_SIZE, SB_RESIDUE_CODE_COUNT);
    } else if (sb_bytes_equal_string(name, "numColumns")) {
        parser->scoremat->column_count = (size_t)sb_asn_read_integer(&parser->reader, 1, INT32_MAX);
    } else if (sb_bytes_equal_string(name, "byRow")) {
        parser->scoremat->is_row_major = read_boolean(parser);
    } else if (sb_bytes_equal_string(name, "query") &&
               sb_asn_accept_token(&parser->reader, "seq")) {
        read_fields(parser, read_query_field);
    } else if (sb_bytes_equal_string(name, "intermediateData") ||
               sb_bytes_equal_string(name, "finalData")) {
        read_fields(parser, read_data_field);
    } else {
        sb_asn_skip_item(&parser->reader);
    }
}

/* With -in_pssm, gap costs and statistics come from -matrix, and would be on a different scale
 * than a PSSM from another matrix. */
static void read_matrix_name(pssm_parser *parser) {
    SB_AUTO_FREE sb_buffer name = {};
    sb_asn_read_string(&parser->reader, &name);
    const sb_matrix_data *matrix = parser->scoremat->matrix =
        sb_find_matrix(sb_buffer_get_string(&name));
    if (!matrix || matrix == &sb_identity_matrix)
        sb_asn_set_error(&parser->reader, "the PSSM was built with an unknown matrix");
    else if (parser->required_matrix && matrix != parser->required_matrix)
        sb_asn_set_error(&parser->reader,
                         "the PSSM was built with another matrix: specify -matrix %s",
                         matrix->name);
}

static void read_scoring_field(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "matrixName"))
        read_matrix_name(parser);
    else if (sb_bytes_equal_string(name, "gapOpen"))
        parser->scoremat->gap_open = (int32_t)sb_asn_read_integer(&parser->reader, 0, INT32_MAX);
    else if (sb_bytes_equal_string(name, "gapExtend"))
        parser->scoremat->gap_extend = (int32_t)sb_asn_read_integer(&parser->reader, 0, INT32_MAX);
    else
        sb_asn_skip_item(&parser->reader);
}

static void read_parameter(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "rpsdbparams"))
        read_fields(parser, read_scoring_field);
    else
        sb_asn_skip_item(&parser->reader);
}

static void read_root_field(pssm_parser *parser, sb_bytes name) {
    if (sb_bytes_equal_string(name, "pssm"))
        read_fields(parser, read_matrix_field);
    else if (sb_bytes_equal_string(name, "params"))
        read_fields(parser, read_parameter);
    else
        sb_asn_set_error(&parser->reader, "expected pssm or params");
}

static sb_status check_sizes(const char *file_name, const sb_scoremat *scoremat, sb_error *err) {
    if (!scoremat->alphabet_size || !scoremat->column_count)
        return sb_fail(err, SB_EINPUT, "%s: the PSSM lacks numRows or numColumns", file_name);
    if (scoremat->query.count != scoremat->column_count)
        return sb_fail(err, SB_EINPUT,
                       "%s: the PSSM has %zu columns, but its query has %zu letters", file_name,
                       scoremat->column_count, scoremat->query.count);
    for (sb_scoremat_list kind = 0; kind < SB_SCOREMAT_LIST_COUNT; kind++) {
        size_t expected_count = scoremat->column_count *
                                (list_schemas[kind].is_per_residue ? scoremat->alphabet_size : 1);
        if (scoremat->lists[kind].count && scoremat->lists[kind].count != expected_count)
            return sb_fail(err, SB_EINPUT, "%s: %s has %zu values, expected %zu", file_name,
                           list_schemas[kind].name, scoremat->lists[kind].count, expected_count);
    }
    return SB_OK;
}

double sb_scoremat_get_value(const sb_scoremat *scoremat, sb_scoremat_list kind, size_t column,
                             size_t code) {
    if (!scoremat->lists[kind].count || code >= scoremat->alphabet_size) return 0;
    if (!list_schemas[kind].is_per_residue) return scoremat->lists[kind].data[column];
    return scoremat->lists[kind]
        .data[scoremat->is_row_major ? code * scoremat->column_count + column
                                     : column * scoremat->alphabet_size + code];
}

static void fill_column(const sb_scoremat *scoremat, size_t column_index, sb_pssm_column *column) {
    const double min_target_frequency = 1e-30; /* keeps logarithms and scores in range */
    for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++) {
        column->scores[code] = SB_PSSM_SCORE_MIN;
        if (code >= scoremat->alphabet_size) continue;
        double score = sb_scoremat_get_value(scoremat, SB_SCOREMAT_SCORES, column_index, code),
               target = sb_scoremat_get_value(scoremat, SB_SCOREMAT_TARGET_FREQUENCIES,
                                              column_index, code);
        column->scores[code] = (int16_t)SB_MIN(SB_MAX(score, SB_PSSM_SCORE_MIN), INT16_MAX);
        column->target_frequencies[code] = target < min_target_frequency ? 0 : target;
        column->observed_frequencies[code] =
            sb_scoremat_get_value(scoremat, SB_SCOREMAT_OBSERVED_FREQUENCIES, column_index, code);
    }
    column->information_content =
        sb_scoremat_get_value(scoremat, SB_SCOREMAT_INFORMATION_CONTENT, column_index, 0);
    column->relative_weight =
        sb_scoremat_get_value(scoremat, SB_SCOREMAT_RELATIVE_WEIGHT, column_index, 0);
    column->sigma = sb_scoremat_get_value(scoremat, SB_SCOREMAT_SIGMA, column_index, 0);
    column->block_length =
        (int32_t)sb_scoremat_get_value(scoremat, SB_SCOREMAT_BLOCK_LENGTH, column_index, 0);
    column->row_count =
        (int32_t)sb_scoremat_get_value(scoremat, SB_SCOREMAT_MATCHING_SEQUENCES, column_index, 0);
}

sb_pssm *sb_scoremat_create_pssm(const sb_scoremat *scoremat) {
    sb_pssm *pssm =
        sb_pssm_create((const uint8_t *)scoremat->query.data, (uint32_t)scoremat->column_count);
    for (size_t i = 0; i < scoremat->column_count; i++) fill_column(scoremat, i, &pssm->columns[i]);
    return pssm;
}

sb_status sb_scoremat_parse(const char *file_name, const char *text,
                            const sb_matrix_data *required_matrix, sb_scoremat *scoremat,
                            sb_error *err) {
    pssm_parser parser = {{file_name, text, 1, err, false}, required_matrix, .scoremat = scoremat};
    *scoremat = (sb_scoremat){.scale = 1};
    if (!sb_asn_accept_token(&parser.reader, "PssmWithParameters") ||
        !sb_asn_accept_token(&parser.reader, "::="))
        sb_asn_set_error(
            &parser.reader,
            "not a PSSM as -out_pssm writes it, which starts \"PssmWithParameters ::=\"");
    read_fields(&parser, read_root_field);
    sb_asn_expect_end(&parser.reader);
    return parser.reader.has_failed ? SB_EINPUT : check_sizes(file_name, scoremat, err);
}

void sb_scoremat_release(sb_scoremat *scoremat) {
    free(scoremat->ids.data);
    free(scoremat->title.data);
    free(scoremat->query.data);
    for (sb_scoremat_list kind = 0; kind < SB_SCOREMAT_LIST_COUNT; kind++)
        free(scoremat->lists[kind].data);
    *scoremat = (sb_scoremat){};
}
