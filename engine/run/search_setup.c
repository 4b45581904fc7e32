#include "engine/run/search_setup.h"

/* The program that reports name for tblastn -in_pssm. */
static const sb_program psitblastn = {"psitblastn", SB_SEQUENCE_PROTEIN,
                                      .subject = SB_SEQUENCE_TRANSLATED};

static sb_status load_unit_counts(sb_search_setup *setup, sb_error *err) {
    sb_input_options *input = &setup->input;
    if (!input->window_masker_db && !input->window_masker_taxid) return SB_OK;
    SB_AUTO_FREE char *taxid_path = sb_unit_counts_build_taxid_path(input->window_masker_taxid);
    const char *path = input->window_masker_db ? input->window_masker_db : taxid_path;
    sb_bytes contents;
    const sb_status status = sb_file_set_map_file(&setup->input_files, path, &contents, err);
    if (status != SB_OK) return status == SB_EDATABASE ? SB_EINPUT : status;
    input->unit_counts = &setup->unit_counts;
    return sb_unit_counts_parse(contents, path, &setup->unit_counts, err);
}

/* A profile database determines the matrix and the gap costs. */
static sb_status init_model(sb_scoring_model *model, const sb_search_options *options,
                            const sb_profile_parameters *profiles, sb_db_totals totals, sb_isa isa,
                            sb_error *err) {
    sb_scoring_options scoring = options->scoring;
    if (!scoring.program->has_profile_subjects)
        return sb_scoring_model_init(model, &scoring, totals, isa, err);
    scoring.matrix = profiles->matrix;
    scoring.gap_open = profiles->gap_open;
    scoring.gap_extend = profiles->gap_extend;
    if (sb_scoring_model_init(model, &scoring, totals, isa, err) == SB_OK &&
        model->matrix_data != &sb_identity_matrix)
        return SB_OK;
    return sb_fail(err, SB_EDATABASE,
                   "the .aux file of %s names matrix %s with gap costs %d/%d, which have no "
                   "statistics",
                   options->database.db, scoring.matrix, scoring.gap_open, scoring.gap_extend);
}

sb_status sb_search_setup_init(sb_search_setup *setup, const sb_search_options *options,
                               const sb_database_info *database_info, sb_isa isa, sb_error *err) {
    sb_db_totals totals = {.letter_count = database_info->stats_letter_count,
                           .sequence_count = database_info->stats_sequence_count,
                           .min_length = options->database.subject ? database_info->min_length : 0,
                           .max_length = database_info->max_length};
    sb_search_parameters *parameters = &setup->parameters;
    parameters->profiles = database_info->profiles;
    SB_TRY(init_model(&parameters->model, options, &parameters->profiles, totals, isa, err));
    sb_search_parameters_init(parameters, &options->seeding, &options->hits);
    setup->options = options;
    setup->input = options->input;
    SB_TRY(load_unit_counts(setup, err));
    setup->description =
        (sb_search_description){.formatting = options->formatting,
                                .input = options->input,
                                .database = options->database,
                                .scoring = parameters->model.options,
                                .hits = parameters->hits,
                                .task = options->seeding.task,
                                .word_threshold = options->seeding.threshold,
                                .window_size = options->seeding.window_size,
                                .max_iterations = (uint32_t)options->psi.num_iterations};
    if (options->psi.in_pssm && !options->scoring.program->is_iterative)
        setup->description.scoring.program = &psitblastn;
    setup->database_info = database_info;
    sb_report_database database = {.title = database_info->title,
                                   .date = database_info->date,
                                   .mask = &database_info->mask,
                                   .sequence_count = database_info->sequence_count,
                                   .letter_count = database_info->letter_count};
    return sb_report_create(&parameters->model, &setup->description, database, &setup->report, err);
}

void sb_search_setup_release(sb_search_setup *setup) {
    sb_report_destroy(setup->report);
    sb_file_set_release(&setup->input_files);
}
