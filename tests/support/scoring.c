#include "tests/support/scoring.h"

#include "engine/seq/sequence.h"

#include <check.h>
#include <ctype.h>
#include <string.h>

sb_search_options sb_test_get_default_options(const char *program) {
    static const sb_program programs[] = {
        {.name = "blastp", .query = SB_SEQUENCE_PROTEIN, .subject = SB_SEQUENCE_PROTEIN},
        {.name = "blastx", .query = SB_SEQUENCE_TRANSLATED, .subject = SB_SEQUENCE_PROTEIN},
        {.name = "tblastn", .query = SB_SEQUENCE_PROTEIN, .subject = SB_SEQUENCE_TRANSLATED},
        {.name = "blastn", .query = SB_SEQUENCE_NUCLEOTIDE, .subject = SB_SEQUENCE_NUCLEOTIDE}};
    const sb_program *entry = programs;
    while (strcmp(entry->name, program) != 0) entry++;
    sb_search_options options = {.scoring.program = entry,
                                 .database.db = "db",
                                 .scoring.query_gencode = 1,
                                 .scoring.db_gencode = 1,
                                 .scoring.evalue = 10,
                                 .hits.max_target_seqs = 500};
    if (entry->query == SB_SEQUENCE_NUCLEOTIDE) {
        options.scoring.reward = 2, options.scoring.penalty = -3, options.scoring.gap_open = 5,
        options.scoring.gap_extend = 2;
        options.scoring.xdrop_ungap = 20, options.scoring.xdrop_gap = 30,
        options.scoring.xdrop_gap_final = 100;
        options.input.soft_masking = true;
        options.seeding.min_diagonal_separation = 50;
    } else {
        options.scoring.matrix = "BLOSUM62", options.scoring.gap_open = 11,
        options.scoring.gap_extend = 1;
        options.scoring.xdrop_ungap = 7, options.scoring.xdrop_gap = 15,
        options.scoring.xdrop_gap_final = 25;
        options.scoring.composition = SB_COMPOSITION_CONDITIONAL;
        options.scoring.sum_stats = entry->query != entry->subject;
    }
    return options;
}

static sb_search_parameters last_parameters;
static sb_input_options last_input_options;

const sb_scoring_model *sb_test_build_scoring_model(const sb_search_options *options,
                                                    uint64_t letter_count, uint64_t sequence_count,
                                                    sb_isa isa) {
    sb_error err = {""};
    const sb_db_totals totals = {.letter_count = letter_count, .sequence_count = sequence_count};
    sb_status status =
        sb_scoring_model_init(&last_parameters.model, &options->scoring, totals, isa, &err);
    ck_assert_msg(status == SB_OK, "%s", err.text);
    sb_search_parameters_init(&last_parameters, &options->seeding, &options->hits);
    last_input_options = options->input;
    return &last_parameters.model;
}

const sb_search_parameters *sb_test_get_parameters(void) { return &last_parameters; }

const sb_input_options *sb_test_get_input_options(void) { return &last_input_options; }

uint32_t sb_test_encode_sequence(const char *alphabet, const char *text, uint8_t *codes) {
    uint32_t length = 0;
    for (; text[length]; length++)
        codes[length] = (uint8_t)((strchr(alphabet, toupper(text[length])) - alphabet) |
                                  (islower(text[length]) ? SB_LOWER_CASE : 0));
    return length;
}
