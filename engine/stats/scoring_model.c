#include "engine/stats/scoring_model.h"

#include "engine/base/buffer.h"
#include "engine/stats/composition.h"
#include "engine/stats/nucleotide_scoring.h"
#include "engine/stats/sum_statistics.h"
#include "kernels/math/elementary.h"

static bool set_standard_karlin(sb_scoring_model *model) {
    const sb_scoring_model *const_model = model;
    sb_score_distribution distribution;
    if (!sb_score_distribution_init(&distribution, const_model->matrix, model->background,
                                    model->background))
        return false;
    model->gapped_karlin = model->standard_karlin = sb_compute_karlin_parameters(
        &distribution, sb_compute_karlin_lambda(&distribution), model->isa);
    return true;
}

static void set_gapped_karlin(sb_scoring_model *model, const sb_gap_statistics *gaps) {
    model->has_gap_statistics = true;
    model->gapped_karlin = (sb_karlin){gaps->lambda, gaps->k, sb_log(gaps->k), gaps->h};
    model->a = gaps->a;
    model->beta = gaps->beta;
}

static sb_finite_size_correction compute_finite_size_correction(const sb_gap_statistics *gaps,
                                                                const sb_gap_statistics *ungapped) {
    double cost = 2 * (gaps->open + gaps->extend);
    return (sb_finite_size_correction){
        .enabled = true,
        .parameters = gaps,
        .length = {gaps->a, cost * (ungapped->a - gaps->a), -INFINITY},
        .variance = {gaps->alpha, cost * (ungapped->alpha - gaps->alpha),
                     2 * gaps->alpha / gaps->lambda},
        .covariance = {gaps->sigma, cost * (ungapped->alpha - gaps->sigma),
                       2 * gaps->sigma / gaps->lambda},
    };
}

static sb_status reject_gap_costs(const sb_matrix_data *matrix_data,
                                  const sb_scoring_options *options, sb_error *err) {
    sb_buffer supported_costs = {};
    for (size_t i = 0; i < matrix_data->gap_statistics_count; i++)
        sb_put_format(&supported_costs, "%s %d/%d", i ? "," : "",
                      matrix_data->gap_statistics[i].open, matrix_data->gap_statistics[i].extend);
    sb_error_set(err, "-gapopen %d with -gapextend %d has no statistics for %s; use one of%s",
                 options->gap_open, options->gap_extend, matrix_data->name,
                 sb_buffer_get_string(&supported_costs));
    free(supported_costs.data);
    return SB_EINPUT;
}

static sb_status set_protein_scoring(sb_scoring_model *model, sb_error *err) {
    const sb_scoring_options *options = &model->options;
    const sb_matrix_data *matrix_data = model->matrix_data = sb_find_matrix(options->matrix);
    if (!matrix_data)
        return sb_fail(err, SB_EINPUT,
                       "-matrix %s is unknown; use BLOSUM45, BLOSUM50, BLOSUM62, BLOSUM80, "
                       "BLOSUM90, PAM30, PAM70, PAM250 or IDENTITY",
                       options->matrix);
    sb_matrix_expand(matrix_data, model->matrix);
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        model->background[sb_standard_residue_codes[i]] = sb_background_frequencies[i];
    set_standard_karlin(model);
    if (matrix_data != &sb_identity_matrix)
        sb_frequency_ratios_init(&model->ratios, matrix_data,
                                 model->standard_karlin.lambda / SB_COMPOSITION_SCALE_FACTOR);
    model->a = matrix_data->ungapped.a;
    model->beta = matrix_data->ungapped.beta;
    if (options->ungapped) return SB_OK;

    for (const sb_gap_statistics *gaps = matrix_data->gap_statistics;
         gaps < matrix_data->gap_statistics + matrix_data->gap_statistics_count; gaps++) {
        if (gaps->open != options->gap_open || gaps->extend != options->gap_extend) continue;
        set_gapped_karlin(model, gaps);
        if (!options->searchsp)
            model->finite_size = compute_finite_size_correction(gaps, &matrix_data->ungapped);
        return SB_OK;
    }
    return reject_gap_costs(matrix_data, options, err);
}

static sb_status set_nucleotide_scoring(sb_scoring_model *model, sb_error *err) {
    const sb_scoring_options *options = &model->options;
    if (SB_MAX(options->gap_open, options->gap_extend) > 1000)
        return sb_fail(
            err, SB_EINPUT,
            "-gapopen and -gapextend must be at most 1000; use -ungapped to disable gaps");
    sb_fill_nucleotide_matrix(options->reward, options->penalty, model->matrix);
    for (size_t base = 1; base < SB_BASE_CODE_COUNT; base *= 2) model->background[base] = 0.25;
    if (!set_standard_karlin(model))
        return sb_fail(err, SB_EINPUT,
                       "-reward %d with -penalty %d has no statistics: random bases must score "
                       "below 0 on average",
                       options->reward, options->penalty);
    sb_nucleotide_statistics statistics;
    SB_TRY(sb_find_nucleotide_statistics(options, &statistics, err));
    model->even_scores = statistics.even_only;
    model->beta = statistics.ungapped_beta;
    if (statistics.is_tabulated) set_gapped_karlin(model, &statistics.gaps);
    return SB_OK;
}

static void widen_matrix(sb_scoring_model *model) {
    const int16_t padding = sb_is_nucleotide_search(model) ? INT16_MIN : INT8_MIN;
    for (int i = 0; i < SB_MATRIX_DIMENSION; i++)
        for (int j = 0; j < SB_MATRIX_DIMENSION; j++) {
            const int8_t score = model->matrix[i][j];
            model->matrix16[i][j] = score == INT8_MIN ? padding : score;
            model->max_score = SB_MAX(model->max_score, score);
        }
}

static void set_linking(sb_scoring_model *model) {
    const sb_scoring_options *options = &model->options;
    bool translated = options->program->query == SB_SEQUENCE_TRANSLATED ||
                      options->program->subject == SB_SEQUENCE_TRANSLATED;
    int32_t intron_length = translated ? (options->max_intron_length - 2) / 3 : 0;
    model->links_hsps =
        options->sum_stats &&
        (options->ungapped || !translated || intron_length > 0 || options->max_intron_length == 0);
    model->uses_ungapped_chains =
        model->links_hsps && intron_length <= 0 && (options->ungapped || !translated);
    model->max_intron_length = intron_length > 0 ? intron_length : SB_LINK_GAP;
}

static int32_t convert_bits_to_raw(double bits, double lambda) {
    return (int32_t)SB_MIN(bits * SB_LN2 / lambda, 1 << 28);
}

sb_status sb_scoring_model_init(sb_scoring_model *model, const sb_scoring_options *options,
                                sb_db_totals totals, sb_isa isa, sb_error *err) {
    *model = (sb_scoring_model){.options = *options, .isa = isa, .totals = totals};
    SB_TRY(sb_is_nucleotide_search(model) ? set_nucleotide_scoring(model, err)
                                          : set_protein_scoring(model, err));
    widen_matrix(model);

    uint64_t letter_count = options->dbsize > 0 ? (uint64_t)options->dbsize : totals.letter_count;
    if (options->program->query == SB_SEQUENCE_TRANSLATED)
        sb_genetic_code_init(&model->query_code, options->query_gencode);
    if (options->program->subject == SB_SEQUENCE_TRANSLATED) {
        sb_genetic_code_init(&model->subject_code, options->db_gencode);
        letter_count /= 3;
    }
    model->effective_letter_count = (double)letter_count;
    set_linking(model);

    double lambda = model->gapped_karlin.lambda,
           final_bits = SB_MAX(options->xdrop_gap, options->xdrop_gap_final);
    model->xdrop_preliminary = convert_bits_to_raw(options->xdrop_gap, lambda);
    model->xdrop_final = convert_bits_to_raw(final_bits, lambda);
    model->xdrop_scaled = convert_bits_to_raw(final_bits, lambda / SB_COMPOSITION_SCALE_FACTOR);
    /* Matrix adjustment can raise a score, so the preliminary E-value cutoff is 5 times higher. */
    model->preliminary_evalue =
        options->evalue * (options->composition > SB_COMPOSITION_SCALE ? 5 : 1);
    return SB_OK;
}
