#include "engine/protein/word_rules.h"

#include "engine/base/memory.h"
#include "kernels/math/elementary.h"

constexpr int MAX_UNREDUCED_WORD_SIZE = 4;
constexpr int REDUCED_SCALE = 100;
constexpr int UNMAPPED_SCORE = INT16_MIN; /* score of a residue outside the reduced alphabet */

static void set_reduced_alphabet(sb_word_rules *rules) {
    const char *cursor = rules->word_size <= 6 ? "ST IJV LM KR EQZ A G BD P N F Y H C W"
                                               : "IJLMV AST BDENZ KQR G FY P H C W";
    for (uint8_t reduced_letter = 1; *cursor; cursor++) {
        if (*cursor == ' ')
            reduced_letter++;
        else
            /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): all letters are valid */
            rules->reduced_letters[sb_encode_residue(*cursor)] = reduced_letter;
    }
}

/* Returns the log of the mean odds ratio of the residues in `reduced_letter` against
 * `query_residue`, weighted by background frequency, in matrix units times REDUCED_SCALE. */
static int16_t compute_reduced_score(const sb_word_rules *rules, const sb_scoring_model *model,
                                     int query_residue, uint8_t reduced_letter) {
    if (!reduced_letter || !rules->reduced_letters[query_residue]) return UNMAPPED_SCORE;
    double odds = 0, weight = 0;
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        if (rules->reduced_letters[sb_standard_residue_codes[i]] != reduced_letter) continue;
        odds += sb_background_frequencies[i] *
                sb_exp(model->ratios.logs.values[sb_residue_rows[query_residue]][i]);
        weight += sb_background_frequencies[i];
    }
    return (int16_t)lround(sb_log(odds / weight) * REDUCED_SCALE /
                           model->matrix_data->ungapped.lambda);
}

void sb_word_rules_init(sb_word_rules *rules, const sb_search_parameters *parameters) {
    const sb_scoring_model *model = &parameters->model;
    const sb_seeding_options *options = &parameters->seeding;
    *rules = (sb_word_rules){.word_size = options->word_size,
                             .window_size = options->window_size,
                             .is_reduced = options->word_size > MAX_UNREDUCED_WORD_SIZE &&
                                           model->matrix_data != &sb_identity_matrix};
    const double threshold = options->threshold * (rules->is_reduced ? REDUCED_SCALE : 1);
    rules->threshold = threshold >= 1 ? (int32_t)SB_MIN(threshold, SB_WORD_THRESHOLD_UNREACHABLE)
                                      : SB_WORD_THRESHOLD_UNREACHABLE;
    if (rules->is_reduced) set_reduced_alphabet(rules);
    for (int i = 0; i < SB_MATRIX_DIMENSION; i++) {
        if (!rules->is_reduced) rules->reduced_letters[i] = (uint8_t)i;
        for (int j = 0; j < SB_MATRIX_DIMENSION; j++)
            rules->scores[i][j] =
                (int16_t)(rules->is_reduced
                              ? compute_reduced_score(rules, model, i, rules->reduced_letters[j])
                              : model->matrix[i][j]);
    }
}

/* An identical word is a hit even if its score is below the threshold, except with a PSSM. A word
 * that contains a masked or unmapped residue has no hits. */
void sb_compute_word_thresholds(const sb_word_rules *rules, const sb_context *context,
                                int16_t *thresholds) {
    for (int32_t i = 0; i + rules->word_size <= (int32_t)context->length; i++) {
        int32_t self_score = 0;
        bool is_excluded = false;
        for (int32_t k = i; k < i + rules->word_size; k++) {
            const int32_t score = rules->scores[context->residues[k]][context->residues[k]];
            self_score += score;
            is_excluded |= context->masked[k] || score == UNMAPPED_SCORE;
        }
        if (context->profile) self_score = rules->threshold;
        thresholds[i] = (int16_t)(is_excluded ? SB_WORD_THRESHOLD_UNREACHABLE
                                              : SB_MIN(self_score, rules->threshold));
    }
}
