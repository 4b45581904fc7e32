/* Converts a scoremat to the PSSM of -in_pssm. The Karlin-Altschul parameters in the file are
 * ignored, and recomputed from the scores. */
#include "engine/pssm/input_pssm.h"
#include "engine/pssm/query_id.h"
#include "engine/pssm/scoremat.h"

static sb_status check_scale(const char *file_name, const sb_pssm *pssm,
                             const sb_scoring_model *model, sb_error *err) {
    for (uint32_t i = 0; i < pssm->length; i++)
        for (size_t code = 1; code < SB_RESIDUE_CODE_COUNT; code++)
            if (pssm->columns[i].scores[code] > INT8_MAX)
                return sb_fail(err, SB_EINPUT, "%s: column %u has a score above %d", file_name,
                               i + 1, INT8_MAX);
    if (sb_is_on_matrix_scale(&pssm->ungapped, model)) return SB_OK;
    return sb_fail(err, SB_EINPUT, "%s: the scores are not on the scale of %s: lambda is %.3g",
                   file_name, model->matrix_data->name, pssm->ungapped.lambda);
}

static sb_status build_pssm(const char *file_name, const sb_scoremat *scoremat,
                            const sb_scoring_model *model, sb_input_pssm *input, sb_error *err) {
    const bool has_scores =
        sb_scoremat_has_list(scoremat, SB_SCOREMAT_SCORES) && scoremat->scale == 1;
    input->lacks_target_frequencies =
        !sb_scoremat_has_list(scoremat, SB_SCOREMAT_TARGET_FREQUENCIES);
    if (!has_scores && input->lacks_target_frequencies)
        return sb_fail(err, SB_EINPUT, "%s: the PSSM has neither freqRatios nor unscaled scores",
                       file_name);
    input->pssm = sb_scoremat_create_pssm(scoremat);
    if (!(has_scores ? sb_pssm_compute_statistics : sb_pssm_compute_scores)(input->pssm, model))
        return sb_fail(err, SB_EINPUT, "%s: " SB_NO_STATISTICS_MESSAGE, file_name);
    return check_scale(file_name, input->pssm, model, err);
}

static void build_title(const sb_scoremat *scoremat, bool parse_deflines, sb_buffer *title) {
    sb_query_id_put_token(title, sb_bytes_from_buffer(&scoremat->ids), parse_deflines);
    if (title->count && scoremat->title.count) sb_put_char(title, ' ');
    sb_put_bytes(title, scoremat->title.data, scoremat->title.count);
}

sb_status sb_pssm_parse(const char *file_name, const char *text, const sb_scoring_model *model,
                        const sb_psi_options *psi, sb_input_pssm *input, sb_error *err) {
    sb_scoremat scoremat;
    *input = (sb_input_pssm){};
    sb_status status = sb_scoremat_parse(file_name, text, model->matrix_data, &scoremat, err);
    if (status == SB_OK) status = build_pssm(file_name, &scoremat, model, input, err);
    if (status == SB_OK) build_title(&scoremat, psi->parse_deflines, &input->title);
    sb_scoremat_release(&scoremat);
    return status;
}
