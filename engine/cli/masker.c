#include "engine/cli/masker.h"

#include "engine/base/text_output.h"
#include "engine/cli/mask_report.h"
#include "engine/db/database.h"
#include "engine/db/mapped_files.h"
#include "engine/seq/dust.h"
#include "engine/seq/reader.h"
#include "engine/seq/seg.h"

constexpr int FLUSH_THRESHOLD_BYTES = 1 << 16;

typedef struct {
    const sb_masker_options *options;
    bool protein;
    sb_reader *reader; /* either this or `database` is open */
    sb_database *database;
    sb_file_set input_files;
    sb_seg *seg;
    SB_ARRAY(uint8_t) letters; /* of the current sequence */
    sb_ranges dust_ranges;
    sb_defline_list deflines;
    sb_mask_report report;
    sb_text_output output;
} command_state;

/* `codes` may be state->letters.data. `ordinal` is the number in a generated ID. */
static sb_status mask_sequence(command_state *state, const uint8_t *codes, uint32_t length,
                               sb_bytes header, uint32_t ordinal, sb_error *err) {
    if (!length) return SB_OK;
    SB_TRY(sb_header_parse(header, &state->deflines, err));
    state->deflines.data[0].ordinal = ordinal;
    uint8_t *letters = SB_RESERVE(state->letters, length);
    const uint8_t unknown = state->protein ? SB_RESIDUE_X : SB_BASE_N;
#pragma omp simd
    for (size_t i = 0; i < length; i++) {
        const uint8_t code = codes[i] & (SB_LOWER_CASE - 1);
        letters[i] =
            code && code < SB_RESIDUE_CODE_COUNT && code != SB_RESIDUE_STOP ? code : unknown;
    }
    state->dust_ranges.count = 0;
    if (!state->protein)
        sb_dust_find_ranges(state->options->dust, letters, length, &state->dust_ranges);
    sb_mask_report_add_sequence(&state->report, state->deflines.data, (sb_bytes){letters, length},
                                state->protein ? sb_seg_find_ranges(state->seg, letters, length)
                                               : &state->dust_ranges);
    return state->output.text.count < FLUSH_THRESHOLD_BYTES
               ? SB_OK
               : sb_text_output_flush(&state->output, err);
}

static sb_status mask_records(command_state *state, sb_error *err) {
    const sb_id_parsing parsing = sb_get_id_parsing(state->options->parse_seqids, state->protein);
    SB_AUTO_FREE sb_buffer header = {};
    for (;; header.count = 0) {
        const sb_sequence *sequence = nullptr;
        SB_TRY(sb_reader_read_record(state->reader, &sequence, err));
        if (!sequence) return SB_OK;
        sb_header_encode(&header, sequence->title, parsing, 0, 0);
        SB_TRY(mask_sequence(state, sequence->letters, sequence->length,
                             sb_bytes_from_buffer(&header), (uint32_t)sequence->record_index + 1,
                             err));
    }
}

static sb_status mask_volume(command_state *state, const sb_volume *volume, sb_error *err) {
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        if (!sb_volume_is_selected(volume, i)) continue;
        const uint32_t length = sb_volume_get_sequence_length(volume, i);
        if (!volume->protein)
            sb_volume_unpack_bases(volume, i, 0, length, SB_RESERVE(state->letters, length));
        SB_TRY(mask_sequence(
            state, volume->protein ? sb_volume_get_sequence_data(volume, i) : state->letters.data,
            length, sb_volume_get_sequence_header(volume, i), volume->first_oid + i, err));
    }
    sb_volume_release_pages(volume);
    return SB_OK;
}

static sb_status mask_database(command_state *state, sb_error *err) {
    SB_AUTO_FREE sb_fragment volumes = {};
    SB_TRY(sb_database_get_fragment(state->database, 0, 1, 1, &volumes, err));
    for (size_t i = 0; i < volumes.count; i++) SB_TRY(mask_volume(state, &volumes.data[i], err));
    return sb_database_check_unchanged(state->database, err);
}

static sb_status open_input(command_state *state, sb_error *err) {
    const sb_masker_options *options = state->options;
    if (!strcmp(options->infmt, "blastdb")) {
        const sb_database_request request = {
            .db = options->in, .protein = state->protein, .reject_fasta = true};
        return sb_database_open(&request, &state->database, err);
    }
    SB_TRY(sb_reader_open(options->in, state->protein, &state->reader, err));
    sb_reader_use_database_rules(state->reader);
    sb_file_set_add_path(&state->input_files, options->in);
    return SB_OK;
}

static sb_status run_command(command_state *state, sb_error *err) {
    const sb_masker_options *options = state->options;
    if (options->hard_masking && options->outfmt != SB_MASK_FORMAT_FASTA)
        return sb_fail(err, SB_EINPUT, "-hard_masking requires -outfmt fasta");
    SB_TRY(open_input(state, err));
    if (state->database ? sb_database_has_file(state->database, options->out)
                        : sb_file_set_contains(&state->input_files, options->out))
        return sb_fail(err, SB_EINPUT, "-out %s is an input file", options->out);
    SB_TRY(sb_text_output_open(&state->output, options->out, err));
    sb_mask_report_begin(&state->report, options, state->protein, &state->output.text);
    SB_TRY(state->database ? mask_database(state, err) : mask_records(state, err));
    sb_mask_report_end(&state->report);
    return SB_OK;
}

sb_status sb_run_masker(const sb_masker_options *options, bool protein, sb_buffer *warnings,
                        sb_error *err) {
    command_state state = {options, protein,
                           .seg = protein ? sb_seg_create(options->seg) : nullptr};
    const sb_status status = sb_text_output_close(&state.output, run_command(&state, err), err);
    if (state.reader && status == SB_OK)
        sb_reader_append_subject_warnings(state.reader, false, warnings);
    sb_reader_close(state.reader);
    sb_database_close(state.database);
    sb_file_set_release(&state.input_files);
    sb_seg_destroy(state.seg);
    sb_mask_report_release(&state.report);
    free(state.letters.data);
    free(state.dust_ranges.data);
    free(state.deflines.data);
    return status;
}
