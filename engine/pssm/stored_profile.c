#include "engine/pssm/stored_profile.h"

#include "engine/stats/evalue.h"

#include <math.h>

sb_status sb_scoremat_check_content(const char *file_name, const sb_scoremat *scoremat,
                                    sb_profile_content content, sb_error *err) {
    const bool has_scores = sb_scoremat_has_list(scoremat, SB_SCOREMAT_SCORES),
               has_frequencies = sb_scoremat_has_list(scoremat, SB_SCOREMAT_TARGET_FREQUENCIES);
    if (scoremat->column_count > SB_MAX_PROFILE_LENGTH)
        return sb_fail(err, SB_EINPUT, "%s: the PSSM has %zu columns, above the limit of %d",
                       file_name, scoremat->column_count, SB_MAX_PROFILE_LENGTH);
    if (scoremat->scale > SB_MAX_PROFILE_SCALE)
        return sb_fail(err, SB_EINPUT, "%s: scalingFactor is %d, above the limit of %d", file_name,
                       scoremat->scale, SB_MAX_PROFILE_SCALE);
    if (!has_scores && !has_frequencies)
        return sb_fail(err, SB_EINPUT, "%s: the PSSM has neither freqRatios nor scores", file_name);
    if (has_scores &&
        !(scoremat->karlin_k >= SB_MIN_PROFILE_K && scoremat->karlin_k <= SB_MAX_PROFILE_K))
        return sb_fail(err, SB_EINPUT, "%s: the scores require a kappa from %g to %g, got %g",
                       file_name, SB_MIN_PROFILE_K, SB_MAX_PROFILE_K, scoremat->karlin_k);
    if (content >= SB_PROFILES_FREQUENCIES && !has_frequencies)
        return sb_fail(err, SB_EINPUT, "%s: the PSSM lacks freqRatios, which %s", file_name,
                       content == SB_PROFILES_FREQUENCIES ? "the first PSSM has"
                                                          : "-dbtype delta requires");
    if (content == SB_PROFILES_OBSERVATIONS &&
        (!sb_scoremat_has_list(scoremat, SB_SCOREMAT_OBSERVED_FREQUENCIES) ||
         !sb_scoremat_has_list(scoremat, SB_SCOREMAT_OBSERVATIONS)))
        return sb_fail(err, SB_EINPUT,
                       "%s: -dbtype delta requires weightedResFreqsPerPos and numIndeptObsr",
                       file_name);
    return SB_OK;
}

/* Multiplies the values of `list` by `factor`, adds `bias` and truncates. */
static sb_stored_row *convert_rows(const sb_scoremat *scoremat, sb_scoremat_list list,
                                   double factor, double bias) {
    sb_stored_row *rows = SB_NEW(sb_stored_row, scoremat->column_count);
    for (size_t i = 0; i < scoremat->column_count; i++)
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
            rows[i].values[code] =
                (int32_t)(sb_scoremat_get_value(scoremat, list, i, code) * factor + bias);
    return rows;
}

static sb_status set_scores(sb_stored_profile *profile, const char *file_name,
                            const sb_scoremat *scoremat, const sb_scoring_model *model,
                            int32_t scale, sb_error *err) {
    SB_AUTO_FREE sb_pssm *pssm = sb_scoremat_create_pssm(scoremat);
    profile->karlin_k = scoremat->karlin_k;
    if (!sb_scoremat_has_list(scoremat, SB_SCOREMAT_SCORES)) {
        if (!sb_pssm_compute_scaled_scores(pssm, model, scale))
            return sb_fail(err, SB_EINPUT, "%s: " SB_NO_STATISTICS_MESSAGE, file_name);
        profile->karlin_k = sb_derive_gapped_karlin(model, &pssm->ungapped).k;
    }
    profile->scores = SB_NEW(sb_stored_row, pssm->length);
    for (uint32_t i = 0; i < pssm->length; i++)
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
            profile->scores[i].values[code] = pssm->columns[i].scores[code];
    return SB_OK;
}

sb_status sb_stored_profile_init(sb_stored_profile *profile, const char *file_name,
                                 const sb_scoremat *scoremat, sb_profile_content content,
                                 const sb_scoring_model *model, int32_t scale, sb_error *err) {
    *profile = (sb_stored_profile){.length = (uint32_t)scoremat->column_count};
    SB_TRY(sb_scoremat_check_content(file_name, scoremat, content, err));
    if (content >= SB_PROFILES_FREQUENCIES)
        profile->frequencies =
            convert_rows(scoremat, SB_SCOREMAT_TARGET_FREQUENCIES, SB_PROFILE_FREQUENCY_SCALE, 0.5);
    if (content == SB_PROFILES_OBSERVATIONS) {
        profile->observed_frequencies = convert_rows(scoremat, SB_SCOREMAT_OBSERVED_FREQUENCIES,
                                                     SB_PROFILE_OBSERVATION_SCALE, 0);
        profile->observations = scoremat->lists[SB_SCOREMAT_OBSERVATIONS].data;
    }
    return set_scores(profile, file_name, scoremat, model, scale, err);
}

void sb_stored_profile_release(sb_stored_profile *profile) {
    free(profile->scores);
    free(profile->frequencies);
    free(profile->observed_frequencies);
}
