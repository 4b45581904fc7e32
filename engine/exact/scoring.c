#include "engine/exact/scoring.h"

#include "engine/base/memory.h"
#include "engine/stats/nucleotide_scoring.h"

static int8_t clamp_to_int8(int32_t score) {
    return (int8_t)SB_MAX(SB_MIN(score, INT8_MAX), INT8_MIN);
}

void sb_exact_scoring_init(sb_exact_scoring *scoring, const sb_search_parameters *parameters) {
    const sb_scoring_model *model = &parameters->model;
    const sb_scoring_options *options = &model->options;
    const bool has_linear_gaps =
        sb_is_nucleotide_search(model) && !options->gap_open && !options->gap_extend;
    const int32_t scale = has_linear_gaps ? 2 : 1, gap_open = options->gap_open;
    const int32_t gap_extend =
        has_linear_gaps ? sb_get_doubled_gap_cost(options, 1) : options->gap_extend;
    const int32_t max_score = scale * model->max_score;
    for (int i = 0; i < SB_MATRIX_DIMENSION; i++)
        for (int j = 0; j < SB_MATRIX_DIMENSION; j++) {
            scoring->matrix16[i][j] = (int16_t)(scale * model->matrix[i][j]);
            scoring->matrix8[i][j] = clamp_to_int8(scoring->matrix16[i][j]);
        }
    scoring->parameters = parameters;
    scoring->model = model;
    scoring->scale = scale;
    scoring->xdrop_scoring =
        (sb_xdrop_scoring){.scores16 = scoring->matrix16,
                           .scores8 = has_linear_gaps ? nullptr : model->matrix,
                           .max_score = max_score,
                           .gap_open = gap_open,
                           .gap_extend = gap_extend,
                           .xdrop = SB_MAX(scale * model->xdrop_final, gap_open + gap_extend)};
    scoring->gap_first = clamp_to_int8(gap_open + gap_extend);
    scoring->gap_extend = clamp_to_int8(gap_extend);
    scoring->saturation_score = max_score > INT8_MAX ? INT8_MAX : UINT8_MAX;
}
