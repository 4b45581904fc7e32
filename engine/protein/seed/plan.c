#include "engine/protein/seed/plan.h"

#include "engine/base/memory.h"
#include "engine/protein/seed/fitted_constants.h"
#include "engine/stats/matrices.h"
#include "kernels/math/elementary.h"

#include <math.h>
#include <string.h>

constexpr int WORD_UNITS_PER_NAT = 12;
constexpr int WORD_RANGE = 512; /* bounds the magnitude of a word score */

static const char *const reduced_alphabet[SB_REDUCED_ALPHABET_SIZE] = {
    "A", "RK", "N", "D", "C", "QE", "G", "H", "IV", "LM", "FY", "P", "S", "T", "W"};

static void init_residue_encoding(sb_seed_plan *plan) {
    memset(plan->residue_encoding, SB_REDUCED_OTHER, sizeof plan->residue_encoding);
    for (int c = 0; c < SB_REDUCED_ALPHABET_SIZE; c++)
        for (int member = 0; reduced_alphabet[c][member]; member++)
            /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): all letters are valid */
            plan->residue_encoding[sb_encode_residue(reduced_alphabet[c][member])] =
                (uint8_t)(member << 4 | c);
    for (const char *alias = "BDZEJLUC"; *alias; alias += 2)
        plan->residue_encoding[sb_encode_residue(alias[0])] =
            plan->residue_encoding[sb_encode_residue(alias[1])];
}

/* A reduced letter scores the log of its residues' mean odds. Word scores also penalize rare
 * letters, because the bucket of a rare word leaves most vector lanes empty. For BLAST's words they
 * are instead the best score of the letter's residues. */
sb_seed_row sb_compute_seed_row(const sb_seed_plan *plan,
                                const int8_t scores[SB_MATRIX_DIMENSION]) {
    const double lambda = plan->model->standard_karlin.lambda;
    sb_seed_row row = {};
    double odds[SB_REDUCED_ALPHABET_SIZE] = {};
    int8_t best_scores[SB_REDUCED_ALPHABET_SIZE];
    memset(best_scores, INT8_MIN, sizeof best_scores);
    for (int i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        uint8_t code = sb_standard_residue_codes[i], encoded_residue = plan->residue_encoding[code];
        row.residues.scores[encoded_residue] = scores[code];
        best_scores[encoded_residue & 15] = SB_MAX(best_scores[encoded_residue & 15], scores[code]);
        odds[encoded_residue & 15] += sb_background_frequencies[i] * sb_exp(lambda * scores[code]);
    }
    bool translated = plan->model->options.program->subject == SB_SEQUENCE_TRANSLATED;
    row.residues.scores[SB_REDUCED_OTHER] = scores[translated ? SB_RESIDUE_STOP : SB_RESIDUE_X];
    sb_set_reduced_score(&row.reduced, SB_REDUCED_OTHER, row.residues.scores[SB_REDUCED_OTHER]);

    long word_scores[SB_REDUCED_ALPHABET_SIZE], max_score = -WORD_RANGE;
    for (int c = 0; c < SB_REDUCED_ALPHABET_SIZE; c++) {
        double nats = sb_log(odds[c] / plan->reduced_frequency[c]);
        sb_set_reduced_score(&row.reduced, c, (int8_t)lround(nats / lambda));
        nats += RARITY_WEIGHT * sb_log(plan->reduced_frequency[c] * SB_REDUCED_ALPHABET_SIZE);
        word_scores[c] = plan->kind == SB_SEEDING_BLAST_WORDS ? best_scores[c]
                                                              : lround(nats * WORD_UNITS_PER_NAT);
        max_score = SB_MAX(max_score, word_scores[c]);
    }
    row.word.best_score = (int16_t)max_score;
    for (int c = 0; c < SB_REDUCED_ALPHABET_SIZE; c++)
        row.word.deficits[c] = (uint8_t)SB_MIN(max_score - word_scores[c], UINT8_MAX);
    return row;
}

/* Sets probability[WORD_RANGE + s] to the probability that two random words score s. */
static void compute_word_score_distribution(const sb_seed_plan *plan,
                                            double probability[2 * WORD_RANGE]) {
    double letter_probability[2 * WORD_RANGE] = {}, convolved[2 * WORD_RANGE];
    for (int i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        sb_word_scores row =
            sb_compute_seed_row(plan, plan->model->matrix[sb_standard_residue_codes[i]]).word;
        for (int c = 0; c < SB_REDUCED_ALPHABET_SIZE; c++)
            letter_probability[WORD_RANGE + row.best_score - row.deficits[c]] +=
                sb_background_frequencies[i] * plan->reduced_frequency[c];
    }
    memcpy(probability, letter_probability, sizeof letter_probability);
    for (int k = 1; k < plan->shape.weight; k++) {
        memset(convolved, 0, sizeof convolved);
        for (int letter_score = -WORD_RANGE; letter_score < WORD_RANGE; letter_score++) {
            if (letter_probability[WORD_RANGE + letter_score] == 0) continue;
            for (int s = SB_MAX(0, -letter_score);
                 s < SB_MIN(2 * WORD_RANGE, 2 * WORD_RANGE - letter_score); s++)
                convolved[s + letter_score] +=
                    probability[s] * letter_probability[WORD_RANGE + letter_score];
        }
        memcpy(probability, convolved, sizeof convolved);
    }
}

static void set_word_thresholds(sb_seed_plan *plan) {
    double probability[2 * WORD_RANGE], rate = MIN_SEED_RATE, tail_probability = 0;
    compute_word_score_distribution(plan, probability);
    int score_index = 2 * WORD_RANGE;
    for (int level = 0; level > SB_MIN_SEED_LEVEL; level--) rate /= RATE_PER_LEVEL;
    for (int level = 0; level < SB_SEED_LEVEL_COUNT; level++) {
        while (tail_probability < rate) tail_probability += probability[--score_index];
        plan->word_thresholds[level] = (int16_t)(score_index - WORD_RANGE);
        rate *= RATE_PER_LEVEL;
    }
}

static sb_spaced_seed parse_shape(const char *pattern) {
    sb_spaced_seed shape = {};
    for (int i = 0; pattern[i]; i++)
        if (pattern[i] == '1') shape.offsets[shape.weight++] = i;
    return shape;
}

/* A shape of higher weight is more selective, but only a large database has enough positions per
 * bucket to fill the vector lanes. */
sb_spaced_seed sb_select_seed_shape(const sb_scoring_model *model) {
    uint64_t residue_count = model->totals.letter_count;
    if (model->options.program->subject == SB_SEQUENCE_TRANSLATED) residue_count *= 2;
    if (residue_count < MIN_RESIDUES_FOR_WEIGHT_4) return parse_shape("1101");
    sb_spaced_seed shape =
        parse_shape(residue_count < MIN_RESIDUES_FOR_WEIGHT_5 ? "110101" : "1101011");
    /* Most translated frames are non-coding and slow down indexing. Few hits occur within
     * STOP_CLEARANCE residues of a stop codon, so those words are omitted. */
    if (model->options.program->subject == SB_SEQUENCE_TRANSLATED && !model->options.ungapped) {
        shape.unmasked_start = -STOP_CLEARANCE;
        shape.unmasked_end = shape.offsets[shape.weight - 1] + 1 + STOP_CLEARANCE;
    }
    return shape;
}

void sb_seed_plan_init(sb_seed_plan *plan, const sb_search_parameters *parameters,
                       sb_seeding_kind kind) {
    const sb_scoring_model *model = &parameters->model;
    *plan = (sb_seed_plan){
        .parameters = parameters,
        .model = model,
        .kind = kind,
        .scores_diagonals = model->options.ungapped || kind == SB_SEEDING_BLAST_WORDS,
        .shape = kind == SB_SEEDING_BLAST_WORDS ? parse_shape("111") : sb_select_seed_shape(model)};
    init_residue_encoding(plan);
    for (int i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        plan->reduced_frequency[plan->residue_encoding[sb_standard_residue_codes[i]] & 15] +=
            sb_background_frequencies[i];
    if (kind == SB_SEEDING_SPACED) set_word_thresholds(plan);
    plan->score_per_doubling = (int8_t)(NATS_PER_DOUBLING / model->standard_karlin.lambda);
    plan->coarse_gap_open = (int8_t)(model->options.gap_open - COARSE_GAP_OPEN_DISCOUNT);
    plan->coarse_gap_extend = (int8_t)(model->options.gap_extend * 2);
}
