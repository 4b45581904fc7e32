/* Fuzzes the PSSM and multiple alignment readers. An accepted PSSM is then printed, converted to a
 * profile and scaled. */
#include "engine/pssm/input_pssm.h"
#include "engine/pssm/profile_builder.h"
#include "engine/pssm/pssm_write.h"
#include "engine/stats/context.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scoring.h"
#include "tests/support/temporary_files.h"

static void exercise_pssm(sb_pssm *pssm, const char *title, const sb_scoring_model *model) {
    sb_buffer text = {}, profile = {};
    sb_pssm_put_ascii(&text, pssm, (sb_pssm_footer){nullptr, pssm->ungapped, model->gapped_karlin});
    text.count = 0;
    sb_pssm_put_asn(&text, pssm, &(sb_sequence){.title = title}, model, &(sb_psi_options){});

    uint8_t *residues = SB_NEW(uint8_t, pssm->length);
    for (uint32_t i = 0; i < pssm->length; i++) residues[i] = pssm->columns[i].query_residue;
    sb_profile_build(pssm, residues, model, &profile);
    sb_context context = {.length = pssm->length, .residues = residues};
    sb_context_compute_statistics(&context, model);
    sb_profile_attach_to_context((const sb_profile *)profile.data, model, &context);
    int16_t (*rows)[SB_MATRIX_DIMENSION] = sb_alloc(pssm->length, sizeof *rows);
    sb_profile_scale_scores((const sb_profile *)profile.data, &(sb_composition){{1, 2, 3}, 6, 6},
                            rows);
    for (uint32_t i = 0; i < pssm->length; i++) assert(rows[i][0] < 0);
    free(rows);
    free(residues);
    free(profile.data);
    free(text.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sb_search_options options;
    static sb_scoring_model model;
    sb_error err;
    if (!model.options.program) {
        options = sb_test_get_default_options("blastp");
        assert(!sb_scoring_model_init(&model, &options.scoring,
                                      (sb_db_totals){100000, 300, .min_length = 10},
                                      SB_ISA_REFERENCE, &err));
    }
    options.input.query = sb_test_write_file("start", data, size);
    options.psi.ignore_msa_master = size % 2;
    for (int is_msa = 0; is_msa < 2; is_msa++) {
        options.psi.in_pssm = options.input.query;
        options.psi.in_msa = is_msa ? options.input.query : nullptr;
        sb_input_pssm input_pssm;
        sb_status status = sb_input_pssm_read(&model, &options.psi, &input_pssm, &err);
        assert(status == SB_OK || (status == SB_EINPUT && strstr(err.text, options.input.query)));
        if (status == SB_OK)
            exercise_pssm(input_pssm.pssm, sb_buffer_get_string(&input_pssm.title), &model);
        sb_input_pssm_release(&input_pssm);
    }
    return 0;
}
