#include "engine/cli/makeblastdb.h"

#include "engine/base/clock.h"
#include "engine/base/path.h"
#include "engine/base/text_output.h"
#include "engine/db/volume_set.h"
#include "engine/db/write/db_writer.h"
#include "engine/seq/reader.h"

#include <inttypes.h>

constexpr uint32_t DEFAULT_MAX_FILE_SIZE = 3'000'000'000;

typedef struct {
    const sb_makeblastdb_options *options;
    const char *input_list, *database_path;
    bool protein;
    SB_ARRAY(char *) input_paths;
    sb_file_set input_files;
    sb_database *source; /* with -input_type blastdb */
    sb_staging staging;
    sb_db_writer writer;
    sb_text_output log;
    sb_buffer date, *warnings;
} command_state;

static void split_input_paths(command_state *state) {
    sb_bytes rest = sb_bytes_from_string(state->input_list);
    if (sb_is_file(state->input_list))
        SB_PUSH(state->input_paths, sb_bytes_copy_string(rest));
    else
        for (sb_bytes path; (path = sb_bytes_take_token(&rest)).size;)
            SB_PUSH(state->input_paths, sb_bytes_copy_string(path));
    for (size_t i = 0; i < state->input_paths.count; i++)
        sb_file_set_add_path(&state->input_files, state->input_paths.data[i]);
}

static sb_status check_options(command_state *state, sb_error *err) {
    const sb_makeblastdb_options *options = state->options;
    if (!state->input_paths.count) return sb_fail(err, SB_EINPUT, "-in specifies no file");
    if (!options->out && state->source)
        return sb_fail(err, SB_EINPUT, "-out is required with -input_type blastdb");
    if (!options->out && (state->input_paths.count > 1 || strcmp(state->input_list, "-") == 0))
        return sb_fail(err, SB_EINPUT, "-out is required for a database built from %s",
                       state->input_paths.count > 1 ? "several files" : "standard input");
    state->database_path = options->out ? options->out : state->input_paths.data[0];
    SB_TRY(sb_staging_check_name(state->database_path, err));
    if (options->max_file_sz > UINT32_MAX)
        return sb_fail(err, SB_EINPUT, "-max_file_sz must be under 4 GiB");
    if (options->fragments > 1 && !state->source &&
        state->input_files.count < state->input_paths.count)
        return sb_fail(err, SB_EINPUT,
                       "-fragments reads its input twice, so -in must name regular files");
    if (options->metadata_output_prefix && options->blastdb_version == 4)
        return sb_fail(err, SB_EINPUT, "-metadata_output_prefix requires -blastdb_version 5");
    if (options->taxid_map) sb_file_set_add_path(&state->input_files, options->taxid_map);
    for (sb_bytes paths = sb_bytes_from_string(options->masks.paths ? options->masks.paths : "");
         paths.size;) {
        SB_AUTO_FREE char *path = sb_bytes_copy_string(sb_bytes_split(&paths, ','));
        sb_file_set_add_path(&state->input_files, path);
    }
    if (options->logfile &&
        (sb_file_set_contains(&state->input_files, options->logfile) ||
         (state->source && sb_database_has_file(state->source, options->logfile))))
        return sb_fail(err, SB_EINPUT, "-logfile %s is an input file", options->logfile);
    return SB_OK;
}

static sb_status add_sequence(command_state *state, const sb_sequence *sequence,
                              sb_sequence_origin origin, bool count_only, sb_error *err) {
    if (!sequence->length) return SB_OK;
    if (!count_only) return sb_db_writer_add_sequence(&state->writer, sequence, &origin, err);
    state->writer.expected_sequence_count++;
    state->writer.expected_letter_count += sequence->length;
    return SB_OK;
}

static sb_status copy_volume(command_state *state, const sb_volume *volume, bool count_only,
                             sb_error *err) {
    SB_AUTO_FREE sb_defline_list deflines = {};
    SB_AUTO_FREE SB_ARRAY(uint8_t) bases = {};
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        if (!sb_volume_is_selected(volume, i)) continue;
        SB_TRY(sb_header_parse(sb_volume_get_sequence_header(volume, i), &deflines, err));
        SB_AUTO_FREE char *title = sb_bytes_copy_string(deflines.data[0].title);
        sb_sequence sequence = {.title = title,
                                .letters = sb_volume_get_sequence_data(volume, i),
                                .length = sb_volume_get_sequence_length(volume, i)};
        if (!volume->protein && !count_only) {
            sequence.letters = SB_RESERVE(bases, sequence.length);
            sb_volume_unpack_bases(volume, i, 0, sequence.length, bases.data);
        }
        const sb_sequence_origin origin = {state->input_list, volume->first_oid + i, &deflines,
                                           volume};
        SB_TRY(add_sequence(state, &sequence, origin, count_only, err));
    }
    sb_volume_release_pages(volume);
    return SB_OK;
}

static sb_status copy_database(command_state *state, bool count_only, sb_error *err) {
    SB_AUTO_FREE sb_fragment volumes = {};
    SB_TRY(sb_database_get_fragment(state->source, 0, 1, 1, &volumes, err));
    for (size_t i = 0; i < volumes.count; i++)
        SB_TRY(copy_volume(state, &volumes.data[i], count_only, err));
    return sb_database_check_unchanged(state->source, err);
}

static sb_status read_records(command_state *state, sb_reader *reader, bool count_only,
                              sb_error *err) {
    for (;;) {
        const sb_sequence *sequence = nullptr;
        SB_TRY(sb_reader_read_record(reader, &sequence, err));
        if (!sequence) return SB_OK;
        if (!sb_reader_has_defline(reader))
            return sb_fail(err, SB_EINPUT,
                           "%s:%" PRIu64 ": a FASTA record must start with a '>' line",
                           sb_reader_get_name(reader), sb_reader_get_record_line(reader));
        const sb_sequence_origin origin = {.name = sb_reader_get_name(reader),
                                           .position = sb_reader_get_record_line(reader)};
        SB_TRY(add_sequence(state, sequence, origin, count_only, err));
    }
}

static sb_status read_inputs(command_state *state, bool count_only, sb_error *err) {
    if (state->source) return copy_database(state, count_only, err);
    for (size_t i = 0; i < state->input_paths.count; i++) {
        sb_reader *reader = nullptr;
        SB_TRY(sb_reader_open(state->input_paths.data[i], state->protein, &reader, err));
        sb_reader_use_database_rules(reader);
        sb_status status = read_records(state, reader, count_only, err);
        if (status == SB_OK && !count_only)
            sb_reader_append_subject_warnings(reader, state->options->verbose_warnings,
                                              state->warnings);
        sb_reader_close(reader);
        SB_TRY(status);
    }
    return SB_OK;
}

/* Sets the database's creation date, and logs BLAST+'s "Building a new DB" message. */
static void log_build_start(command_state *state) {
    SB_AUTO_FREE sb_buffer timestamp = {};
    sb_put_local_time(&timestamp, SB_TIMESTAMP_FORMAT);
    sb_put_local_time(&state->date, SB_DATABASE_DATE_FORMAT);
    state->writer.date = sb_buffer_get_string(&state->date);
    SB_AUTO_FREE char *name = sb_path_make_absolute(state->database_path);
    sb_put_format(&state->log.text,
                  "\n\nBuilding a new DB, current time: %s\nNew DB name:   %s\nNew DB title:  %s\n"
                  "Sequence type: %s\nKeep MBits: T\nMaximum file size: %uB\n",
                  sb_buffer_get_string(&timestamp), name, state->writer.title,
                  sb_get_molecule_name(state->protein), state->writer.max_file_size);
}

static sb_status build_database(command_state *state, sb_error *err) {
    const sb_makeblastdb_options *options = state->options;
    sb_db_writer *writer = &state->writer;
    double start_time = sb_get_monotonic_time();
    if (options->taxid_map) SB_TRY(sb_db_writer_read_taxid_map(writer, options->taxid_map, err));
    const sb_mask_catalog *source_masks =
        state->source ? sb_database_get_mask_catalog(state->source) : nullptr;
    SB_TRY(
        sb_mask_writer_init(&writer->masks, options->masks, source_masks, &state->log.text, err));
    if (writer->fragment_count > 1) SB_TRY(read_inputs(state, true, err));
    SB_TRY(read_inputs(state, false, err));
    if (!writer->sequence_count)
        return sb_fail(err, SB_EINPUT, "%s contains no sequences", state->input_list);
    if (options->taxid_map && !writer->mapped_defline_count)
        sb_put_format(state->warnings, "no sequence ID matches -taxid_map %s\n",
                      options->taxid_map);
    SB_TRY(sb_mask_writer_check_matches(&writer->masks, err));
    SB_TRY(sb_db_writer_finish(writer, err));
    sb_put_format(&state->log.text,
                  "Adding sequences from %s; added %" PRIu64 " sequences in %g seconds.\n\n\n",
                  state->source ? "raw db source" : "FASTA", writer->sequence_count,
                  sb_get_monotonic_time() - start_time);
    return sb_staging_publish(&state->staging, writer->title, err);
}

static sb_status run_command(command_state *state, sb_error *err) {
    const sb_makeblastdb_options *options = state->options;
    split_input_paths(state);
    const char *default_title = state->input_list;
    if (!strcmp(options->input_type, "blastdb")) {
        const sb_database_request request = {
            .db = state->input_list, .protein = state->protein, .reject_fasta = true};
        SB_TRY(sb_database_open(&request, &state->source, err));
        default_title = sb_database_get_info(state->source)->title;
    }
    SB_TRY(check_options(state, err));
    state->writer =
        (sb_db_writer){.staging = &state->staging,
                       .title = options->title ? options->title : default_title,
                       .metadata_prefix = options->metadata_output_prefix,
                       .id_parsing = sb_get_id_parsing(options->parse_seqids, state->protein),
                       .writes_oid_masks = options->oid_masks,
                       .version = (uint32_t)options->blastdb_version,
                       .max_file_size = options->max_file_sz ? (uint32_t)options->max_file_sz
                                                             : DEFAULT_MAX_FILE_SIZE,
                       .taxid = (uint32_t)options->taxid,
                       .fragment_count = (uint64_t)options->fragments};
    SB_TRY(sb_staging_open(&state->staging, state->database_path, state->protein, err));
    if (options->blastdb_version == 5) SB_TRY(sb_staging_check_lmdb_path(&state->staging, err));
    SB_TRY(sb_text_output_open(&state->log, options->logfile, err));
    log_build_start(state);
    SB_TRY(sb_text_output_flush(&state->log, err));
    return build_database(state, err);
}

sb_status sb_run_makeblastdb(const sb_makeblastdb_options *options, sb_buffer *warnings,
                             sb_error *err) {
    command_state state = {.options = options,
                           .input_list = options->in ? options->in : "-",
                           .protein = strcmp(options->dbtype, "prot") == 0,
                           .warnings = warnings};
    if (options->hash_index && options->verbose_warnings)
        sb_put_text(warnings, "-hash_index is ignored; no hash index is written\n");
    sb_status status = sb_text_output_close(&state.log, run_command(&state, err), err);
    sb_db_writer_release(&state.writer);
    sb_staging_close(&state.staging);
    sb_database_close(state.source);
    sb_file_set_release(&state.input_files);
    for (size_t i = 0; i < state.input_paths.count; i++) free(state.input_paths.data[i]);
    free(state.input_paths.data);
    free(state.date.data);
    return status;
}
