#include "engine/domain/profile_scores.h"

#include "engine/pssm/pssm.h"

sb_xdrop_scoring sb_make_profile_scoring(const sb_scoring_model *model, int32_t scale,
                                         int32_t xdrop, const sb_score_row *rows) {
    const sb_xdrop_scoring unscaled = sb_make_xdrop_scoring(model, xdrop);
    return (sb_xdrop_scoring){.scores16 = &rows->values,
                              .max_score = sb_get_max_profile_score(scale),
                              .gap_open = unscaled.gap_open * scale,
                              .gap_extend = unscaled.gap_extend * scale,
                              .xdrop = sb_scale_cutoff(unscaled.xdrop, scale)};
}

void sb_read_profile_scores(sb_subject_ref profile, int32_t scale, sb_score_row *rows) {
    const int32_t max_score = sb_get_max_profile_score(scale),
                  min_score = sb_get_min_profile_score(scale);
    const uint8_t *stored_rows =
        sb_volume_get_profile_rows(profile.volume, profile.volume->profile_scores, profile.index);
    const uint32_t length = sb_volume_get_sequence_length(profile.volume, profile.index);
    for (uint32_t i = 0; i < length; i++) {
        int32_t scores[SB_MATRIX_DIMENSION];
        memcpy(scores, stored_rows + i * sizeof(sb_stored_row), sizeof(sb_stored_row));
        for (size_t code = SB_RESIDUE_CODE_COUNT; code < SB_MATRIX_DIMENSION; code++)
            scores[code] = INT32_MIN;
        for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++)
            rows[i].values[code] = (int16_t)SB_MIN(SB_MAX(scores[code], min_score), max_score);
        rows[i].values[0] = (int16_t)min_score;
    }
}

/* Divides by multiplying with a reciprocal that is rounded up, which vectorizes. */
void sb_convert_to_scan_scores(const sb_score_row *rows, size_t row_count, int32_t scale,
                               int8_t (*scan_rows)[SB_MATRIX_DIMENSION]) {
    const int32_t unit = sb_get_scan_unit(scale);
    const uint16_t bias = (uint16_t)(-INT8_MIN * unit + unit - 1),
                   reciprocal = (uint16_t)((UINT16_MAX + unit) / unit);
    for (size_t i = 0; i < row_count; i++) {
        const sb_score_row row = rows[i];
        int8_t *scan_row = scan_rows[i];
        if (unit == 1) {
            for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++)
                scan_row[code] = (int8_t)row.values[code];
            continue;
        }
        for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++) {
            const int16_t quotient =
                (int16_t)((uint16_t)(row.values[code] + bias) * (uint32_t)reciprocal >> 16);
            scan_row[code] = (int8_t)(SB_MIN(quotient, (int16_t)UINT8_MAX) + INT8_MIN);
        }
        scan_row[0] = INT8_MIN;
    }
}

/* Returns 0 if there is no lambda. */
static double compute_lambda(sb_sequence_view query, const sb_score_row *rows, size_t row_count,
                             int32_t min_score, int32_t max_score) {
    double counts[SB_MATRIX_DIMENSION] = {};
    for (int32_t i = 0; i < query.end - query.start; i++) counts[query.residues[i]]++;
    counts[SB_RESIDUE_X] = 0;
    SB_AUTO_FREE double *weights = SB_NEW(double, (size_t)(max_score - min_score) + 1);
    for (size_t i = 0; i < row_count; i++)
        for (size_t code = 1; code < SB_RESIDUE_CODE_COUNT; code++)
            weights[rows[i].values[code] - min_score] += counts[code];
    double total = 0, mean = 0;
    for (int32_t score = min_score; score <= max_score; score++)
        total += weights[score - min_score];
    weights[0] = 0; /* minus infinity */
    while (max_score > 0 && weights[max_score - min_score] == 0) max_score--;
    if (!max_score) return 0;
    for (int32_t score = min_score; score <= max_score; score++)
        mean += score * (weights[score - min_score] /= total);
    return mean < -1e-9 ? sb_compute_lambda(weights, min_score, max_score) : 0;
}

bool sb_rescale_profile_scores(const sb_scoring_model *model, int32_t scale, sb_sequence_view query,
                               sb_score_row *rows, size_t row_count) {
    const int32_t max_score = sb_get_max_profile_score(scale),
                  min_score = sb_get_min_profile_score(scale);
    const double ratio = compute_lambda(query, rows, row_count, min_score, max_score) /
                         (model->matrix_data->ungapped.lambda / scale);
    if (!(ratio > 0)) return false;
    for (size_t i = 0; i < row_count; i++)
        for (size_t code = 1; code < SB_RESIDUE_CODE_COUNT; code++) {
            int16_t *score = &rows[i].values[code];
            if (code == SB_RESIDUE_X || *score == min_score) continue;
            *score = (int16_t)sb_round_score(SB_MIN(SB_MAX(*score * ratio, min_score), max_score));
        }
    return true;
}
