#include "engine/cli/makeprofiledb.h"

#include "engine/base/clock.h"
#include "engine/base/string_list.h"
#include "engine/base/text_output.h"
#include "engine/cli/tasks.h"
#include "engine/db/list_file.h"
#include "engine/db/write/db_writer.h"
#include "engine/db/write/profile_writer.h"
#include "engine/pssm/input_pssm.h"
#include "engine/pssm/stored_profile.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const sb_makeprofiledb_options *options;
    sb_string_list paths;
    sb_text_output log;
    sb_buffer text, date;
    sb_scoremat scoremat; /* of the file that was read last */
    sb_staging staging;
    sb_db_writer sequence_writer;
    sb_profile_writer profile_writer;
    /* The first scoremat determines these three. */
    sb_profile_content content;
    sb_profile_parameters parameters;
    sb_scoring_model model;
} command_state;

static const char *add_paths(void *state, sb_bytes line) {
    sb_string_list *paths = state;
    for (sb_bytes path; (path = sb_bytes_take_token(&line)).size;) {
        SB_PUSH(*paths, sb_bytes_copy_string(path));
        if (!strcmp(paths->data[paths->count - 1], "::="))
            return "the file contains ASN.1, but -in requires a list of the paths of PSSM files";
    }
    return nullptr;
}

static sb_status read_scoremat(command_state *state, const char *path, sb_error *err) {
    sb_scoremat_release(&state->scoremat);
    state->text.count = 0;
    SB_TRY(sb_read_text_file(path, &state->text, nullptr, err));
    return sb_scoremat_parse(path, sb_buffer_get_string(&state->text), nullptr, &state->scoremat,
                             err);
}

/* Returns why a database for deltablast omits the current scoremat, or nullptr. */
static const char *find_exclusion_reason(const command_state *state) {
    const sb_scoremat *scoremat = &state->scoremat;
    const double tolerance = 1e-4;
    double max_observations = 0;
    bool is_valid = true;
    for (size_t i = 0; i < scoremat->column_count; i++) {
        const double observations = sb_scoremat_get_value(scoremat, SB_SCOREMAT_OBSERVATIONS, i, 0);
        double sum = 0;
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
            sum += sb_scoremat_get_value(scoremat, SB_SCOREMAT_OBSERVED_FREQUENCIES, i, code);
        max_observations = SB_MAX(max_observations, observations);
        is_valid &= observations >= 1 && fabs(sum - 1) <= tolerance;
    }
    if (max_observations + 1 < state->options->obsr_threshold)
        return "due to too few independent observations";
    return is_valid || !state->options->exclude_invalid
               ? nullptr
               : "a column has under 1 observation, or frequencies that do not sum to 1";
}

/* A volume's header has its number of profiles, so the exclusions need a pass of their own. */
static sb_status remove_excluded_paths(command_state *state, sb_error *err) {
    sb_string_list *paths = &state->paths;
    size_t kept_count = 0;
    for (size_t i = 0; i < paths->count; i++) {
        char *path = paths->data[i];
        SB_TRY(read_scoremat(state, path, err));
        SB_TRY(sb_scoremat_check_content(path, &state->scoremat, SB_PROFILES_OBSERVATIONS, err));
        const char *reason = find_exclusion_reason(state);
        paths->data[i] = nullptr;
        if (reason) {
            sb_put_format(&state->log.text, "%s was excluded: %s\n", path, reason);
            free(path);
        } else {
            paths->data[kept_count++] = path;
        }
    }
    paths->count = kept_count;
    if (kept_count) return SB_OK;
    return sb_fail(err, SB_EINPUT,
                   "every PSSM of %s was excluded; see -obsr_threshold and -exclude_invalid",
                   state->options->in);
}

/* Returns the parameters of the current scoremat, with `defaults` for those that it lacks. */
static sb_profile_parameters get_parameters(const command_state *state,
                                            sb_profile_parameters defaults) {
    const sb_scoremat *scoremat = &state->scoremat;
    if (scoremat->matrix)
        snprintf(defaults.matrix, sizeof defaults.matrix, "%s", scoremat->matrix->name);
    if (scoremat->gap_open) defaults.gap_open = scoremat->gap_open;
    if (scoremat->gap_extend) defaults.gap_extend = scoremat->gap_extend;
    if (sb_scoremat_has_list(scoremat, SB_SCOREMAT_SCORES)) defaults.scale = scoremat->scale;
    return defaults;
}

static sb_status init_parameters(command_state *state, const char *path, sb_error *err) {
    const sb_makeprofiledb_options *options = state->options;
    sb_profile_parameters *parameters = &state->parameters;
    *parameters = (sb_profile_parameters){.gap_open = options->gap_open,
                                          .gap_extend = options->gap_extend,
                                          .scale = (int32_t)ceil(options->scale)};
    snprintf(parameters->matrix, sizeof parameters->matrix, "%s", options->matrix);
    *parameters = get_parameters(state, *parameters);
    if (!parameters->gap_open)
        parameters->gap_open = sb_get_matrix_default(parameters->matrix, "gapopen");
    if (!parameters->gap_extend)
        parameters->gap_extend = sb_get_matrix_default(parameters->matrix, "gapextend");
    if (!state->content)
        state->content = sb_scoremat_has_list(&state->scoremat, SB_SCOREMAT_TARGET_FREQUENCIES)
                             ? SB_PROFILES_FREQUENCIES
                             : SB_PROFILES_SCORES;
    const sb_scoring_options scoring = {.program = &sb_command_find("blastp")->program,
                                        .matrix = parameters->matrix,
                                        .gap_open = parameters->gap_open,
                                        .gap_extend = parameters->gap_extend};
    sb_isa isa;
    sb_error cause;
    SB_TRY(sb_options_select_isa(&isa, err));
    if (sb_scoring_model_init(&state->model, &scoring, (sb_db_totals){}, isa, &cause) == SB_OK)
        return SB_OK;
    return sb_fail(err, SB_EINPUT, "%s: %s", path, cause.text);
}

static sb_status check_parameters(const command_state *state, const char *path, sb_error *err) {
    const sb_profile_parameters parameters = get_parameters(state, state->parameters);
    return sb_profile_parameters_check_equal(&parameters, path, &state->parameters,
                                             state->paths.data[0], SB_EINPUT, err);
}

static sb_status add_sequence(command_state *state, const char *path, sb_error *err) {
    sb_scoremat *scoremat = &state->scoremat;
    const sb_sequence sequence = {.title = sb_buffer_get_string(&scoremat->title),
                                  .letters = (const uint8_t *)scoremat->query.data,
                                  .length = (uint32_t)scoremat->column_count};
    sb_defline defline = {.title = sb_bytes_from_buffer(&scoremat->title),
                          .ids = sb_bytes_from_buffer(&scoremat->ids),
                          .taxid = state->options->taxid_map ? 0 : scoremat->taxid,
                          .parsed = state->options->index && scoremat->ids.count};
    const sb_sequence_origin origin = {path, 1, .deflines = &(sb_defline_list){&defline, 1, 1}};
    return sb_db_writer_add_sequence(&state->sequence_writer, &sequence, &origin, err);
}

static sb_status add_profile(command_state *state, const char *path, sb_error *err) {
    const sb_scoremat *scoremat = &state->scoremat;
    const double threshold = scoremat->word_threshold > 0 && !state->options->force
                                 ? scoremat->word_threshold
                                 : state->options->threshold;
    sb_stored_profile profile;
    sb_status status = sb_stored_profile_init(&profile, path, scoremat, state->content,
                                              &state->model, state->parameters.scale, err);
    profile.word_threshold =
        (int32_t)SB_MIN(SB_MAX(threshold * state->parameters.scale, 1), INT32_MAX);
    if (status == SB_OK)
        status = sb_profile_writer_add_profile(&state->profile_writer, &profile, err);
    sb_stored_profile_release(&profile);
    return status;
}

static sb_status write_volume(command_state *state, size_t first, size_t count, sb_error *err) {
    const size_t volume_index = state->sequence_writer.volume_count;
    state->profile_writer =
        (sb_profile_writer){&state->staging, volume_index, state->content, state->parameters,
                            .profile_count = (uint32_t)count};
    SB_TRY(sb_profile_writer_open(&state->profile_writer, err));
    for (size_t i = first; i < first + count; i++) {
        const char *path = state->paths.data[i];
        if (i) SB_TRY(read_scoremat(state, path, err));
        SB_TRY(check_parameters(state, path, err));
        SB_TRY(add_profile(state, path, err));
        SB_TRY(add_sequence(state, path, err));
        if (state->sequence_writer.volume_count != volume_index)
            return sb_fail(err, SB_EINPUT, "a volume is too large; specify a lower -max_smp_vol");
    }
    SB_TRY(sb_profile_writer_finish(&state->profile_writer, err));
    sb_profile_writer_release(&state->profile_writer);
    return first + count < state->paths.count
               ? sb_db_writer_finish_volume(&state->sequence_writer, err)
               : sb_db_writer_finish(&state->sequence_writer, err);
}

/* As in BLAST+, the volumes after the first take the remainder. */
static sb_status write_volumes(command_state *state, sb_error *err) {
    const size_t profile_count = state->paths.count,
                 volume_count =
                     SB_MIN(profile_count / (size_t)state->options->max_smp_vol + 1, profile_count);
    SB_TRY(read_scoremat(state, state->paths.data[0], err));
    SB_TRY(init_parameters(state, state->paths.data[0], err));
    for (size_t volume = 0, first = 0; volume < volume_count; volume++) {
        const size_t count =
            profile_count / volume_count + (volume > 0 && volume <= profile_count % volume_count);
        SB_TRY(write_volume(state, first, count, err));
        first += count;
    }
    return SB_OK;
}

static sb_status check_log_path(const command_state *state, sb_error *err) {
    const sb_makeprofiledb_options *options = state->options;
    if (!options->logfile) return SB_OK;
    sb_file_set inputs = {};
    sb_file_set_add_path(&inputs, options->in);
    if (options->taxid_map) sb_file_set_add_path(&inputs, options->taxid_map);
    for (size_t i = 0; i < state->paths.count; i++)
        sb_file_set_add_path(&inputs, state->paths.data[i]);
    const bool is_input = sb_file_set_contains(&inputs, options->logfile);
    sb_file_set_release(&inputs);
    return is_input ? sb_fail(err, SB_EINPUT, "-logfile %s is an input file", options->logfile)
                    : SB_OK;
}

static sb_status open_database(command_state *state, const char *database_path, sb_error *err) {
    const sb_makeprofiledb_options *options = state->options;
    SB_TRY(sb_staging_check_name(database_path, err));
    SB_TRY(sb_staging_open(&state->staging, database_path, true, err));
    state->staging.has_profiles = true;
    if (options->blastdb_version == 5) SB_TRY(sb_staging_check_lmdb_path(&state->staging, err));
    sb_put_local_time(&state->date, SB_DATABASE_DATE_FORMAT);
    state->sequence_writer = (sb_db_writer){.staging = &state->staging,
                                            .title = options->title ? options->title : options->in,
                                            .date = sb_buffer_get_string(&state->date),
                                            .version = (uint32_t)options->blastdb_version,
                                            .max_file_size = UINT32_MAX,
                                            .taxid = (uint32_t)options->taxid};
    return options->taxid_map
               ? sb_db_writer_read_taxid_map(&state->sequence_writer, options->taxid_map, err)
               : SB_OK;
}

static sb_status run_command(command_state *state, sb_buffer *warnings, sb_error *err) {
    const sb_makeprofiledb_options *options = state->options;
    const char *database_path = options->out ? options->out : options->in;
    if (!options->out && !strcmp(options->in, "-"))
        return sb_fail(err, SB_EINPUT, "-out is required for a list from standard input");
    SB_TRY(sb_list_file_read(options->in, add_paths, &state->paths, err));
    if (!state->paths.count) return sb_fail(err, SB_EINPUT, "%s lists no file", options->in);
    SB_TRY(check_log_path(state, err));
    SB_TRY(open_database(state, database_path, err));
    SB_TRY(sb_text_output_open(&state->log, options->logfile, err));
    if (state->content == SB_PROFILES_OBSERVATIONS) SB_TRY(remove_excluded_paths(state, err));
    SB_TRY(write_volumes(state, err));
    if (options->taxid_map && !state->sequence_writer.mapped_defline_count)
        sb_put_format(warnings, "no sequence ID matches -taxid_map %s\n", options->taxid_map);
    SB_TRY(sb_staging_publish(&state->staging, state->sequence_writer.title, err));
    if (state->staging.volume_count > 1)
        sb_put_format(&state->log.text,
                      "Created protein BLAST (alias) database %s with %zu sequences\n",
                      database_path, state->paths.count);
    return SB_OK;
}

sb_status sb_run_makeprofiledb(const sb_makeprofiledb_options *options, sb_buffer *warnings,
                               sb_error *err) {
    command_state state = {.options = options,
                           .content = strcmp(options->dbtype, "delta") ? SB_PROFILES_NONE
                                                                       : SB_PROFILES_OBSERVATIONS};
    const sb_status status =
        sb_text_output_close(&state.log, run_command(&state, warnings, err), err);
    sb_profile_writer_release(&state.profile_writer);
    sb_db_writer_release(&state.sequence_writer);
    sb_staging_close(&state.staging);
    sb_scoremat_release(&state.scoremat);
    sb_string_list_release(&state.paths);
    free(state.text.data);
    free(state.date.data);
    return status;
}
