/* Fuzzes makeprofiledb's conversion of a PSSM file to the rows of a profile database. */
#include "engine/pssm/stored_profile.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scoring.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sb_scoring_model model;
    sb_error err;
    if (!model.options.program) {
        const sb_scoring_options scoring = sb_test_get_default_options("blastp").scoring;
        assert(!sb_scoring_model_init(&model, &scoring, (sb_db_totals){}, SB_ISA_REFERENCE, &err));
    }
    SB_AUTO_FREE char *text = sb_bytes_copy_string((sb_bytes){data, size});
    sb_scoremat scoremat = {};
    sb_status status = sb_scoremat_parse("input", text, nullptr, &scoremat, &err);
    for (int content = SB_PROFILES_SCORES; content <= SB_PROFILES_OBSERVATIONS && status == SB_OK;
         content++) {
        sb_stored_profile profile;
        status = sb_stored_profile_init(&profile, "input", &scoremat, (sb_profile_content)content,
                                        &model, 100, &err);
        sb_stored_profile_release(&profile);
    }
    assert(status == SB_OK || (status == SB_EINPUT && strstr(err.text, "input")));
    sb_scoremat_release(&scoremat);
    return 0;
}
