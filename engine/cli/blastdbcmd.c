#include "engine/cli/blastdbcmd.h"

#include "engine/base/path.h"
#include "engine/base/text_output.h"
#include "engine/cli/database_reports.h"
#include "engine/cli/entry_list.h"
#include "engine/db/discovery.h"
#include "engine/db/metadata.h"
#include "engine/serial/numbers.h"

#include <inttypes.h>

constexpr int FLUSH_THRESHOLD_BYTES = 1 << 16;

typedef struct {
    const sb_blastdbcmd_options *options;
    sb_database *database;
    bool protein;
    sb_fragment volumes;
    sb_entry_range range;
    sb_entry_format format;
    sb_entry_list list;
    sb_defline_list deflines;
    sb_text_output output;
    sb_buffer *warnings;
} command_state;

static sb_status open_database(command_state *state, sb_error *err) {
    const sb_blastdbcmd_options *options = state->options;
    sb_database_request request = sb_build_tool_request(options->db, options->dbtype);
    state->protein = request.protein;
    request.subset.include =
        (sb_subset_lists){.taxids = options->taxids, .taxidlist = options->taxidlist};
    request.subset.keep_all_deflines = !options->target_only;
    request.subset.no_taxid_expansion = options->no_taxid_expansion;
    SB_TRY(sb_database_open(&request, &state->database, err));
    if (options->taxids || options->taxidlist)
        sb_put_text(state->warnings, sb_database_get_warnings(state->database));
    return SB_OK;
}

/* The size of a subset that an alias does not state is an estimate for nucleotides. */
static sb_database_size compute_size(const command_state *state) {
    sb_database_size size = sb_database_get_size(state->database);
    if (!state->options->exact_length ||
        !sb_database_get_volume_set(state->database)->totals.needs_counting)
        return size;
    size.letter_count = size.max_length = 0;
    for (size_t i = 0; i < state->volumes.count; i++) {
        const sb_volume *volume = &state->volumes.data[i];
        for (uint32_t k = 0; k < volume->sequence_count; k++) {
            if (!sb_volume_is_selected(volume, k)) continue;
            const uint32_t length = sb_volume_get_sequence_length(volume, k);
            size.letter_count += length;
            size.max_length = SB_MAX(size.max_length, length);
        }
    }
    return size;
}

static void put_database_info(const command_state *state, sb_buffer *out) {
    const sb_database_info *info = sb_database_get_info(state->database);
    const sb_database_size size = compute_size(state);
    const char *unit = state->protein ? "residues" : "bases";
    sb_put_format(out, "Database: %s\n\t", info->title);
    sb_put_grouped_integer(out, size.sequence_count);
    sb_put_text(out, " sequences; ");
    sb_put_grouped_integer(out, size.letter_count);
    sb_put_format(out, " total %s\n\nDate: %s\tLongest sequence: ", unit, info->date);
    sb_put_grouped_integer(out, size.max_length);
    sb_put_format(out, " %s\n\nBLASTDB Version: %u\n\n", unit, info->version);
    sb_mask_catalog_put_table(sb_database_get_mask_catalog(state->database), out);
    sb_put_text(out, "Volumes:\n");
    sb_database_list_volumes(state->database, out);
}

/* Prints sequence `index` of `volume` with all its deflines, or only with the one at index
 * *target_defline if that pointer is not nullptr. */
static sb_status print_entry(command_state *state, const sb_volume *volume, uint32_t index,
                             const uint32_t *target_defline, sb_entry_range range, sb_error *err) {
    sb_defline_list *deflines = &state->deflines;
    sb_bytes header = target_defline ? sb_entry_get_stored_header(volume, index)
                                     : sb_volume_get_sequence_header(volume, index);
    SB_TRY(sb_header_parse(header, deflines, err));
    if (target_defline && *target_defline < deflines->count) {
        deflines->data[0] = deflines->data[*target_defline];
        deflines->count = 1;
    }
    for (size_t i = 0; i < deflines->count; i++)
        deflines->data[i].ordinal = volume->first_oid + index;
    sb_entry_print(&state->format, volume, index, deflines, range, &state->output.text);
    return state->output.text.count < FLUSH_THRESHOLD_BYTES
               ? SB_OK
               : sb_text_output_flush(&state->output, err);
}

static sb_status print_all_entries(command_state *state, sb_error *err) {
    for (size_t volume_index = 0; volume_index < state->volumes.count; volume_index++) {
        const sb_volume *volume = &state->volumes.data[volume_index];
        for (uint32_t i = 0; i < volume->sequence_count; i++)
            if (sb_volume_is_selected(volume, i))
                SB_TRY(print_entry(state, volume, i, nullptr, state->range, err));
        sb_volume_release_pages(volume);
    }
    return SB_OK;
}

static sb_status print_matches(command_state *state, const sb_entry_request *request,
                               size_t *missing_count, sb_error *err) {
    const sb_entry_list *list = &state->list;
    const char *algorithm = request->range.mask_algorithm;
    if (algorithm && !sb_mask_catalog_find(state->format.masks, sb_bytes_from_string(algorithm))) {
        sb_put_format(state->warnings,
                      "Skipped %s: a bare number selects a masking algorithm, and the database has "
                      "none with ID %s; write a range as start-stop\n",
                      request->id, algorithm);
        ++*missing_count;
        return SB_OK;
    }
    const sb_entry_match *previous = nullptr;
    for (size_t i = sb_entry_list_find_first_match(list, request->key);
         i < list->matches.count && list->matches.data[i].key == request->key; i++) {
        const sb_entry_match *match = &list->matches.data[i];
        if (previous && previous->volume_index == match->volume_index &&
            previous->sequence_index == match->sequence_index)
            continue;
        SB_TRY(print_entry(state, &state->volumes.data[match->volume_index], match->sequence_index,
                           state->options->target_only ? &match->defline_index : nullptr,
                           request->range, err));
        previous = match;
        if (!state->options->entry && !state->options->get_dups) break;
    }
    if (!previous) sb_put_format(state->warnings, "Entry not found: %s\n", request->id);
    *missing_count += !previous;
    return SB_OK;
}

static sb_status print_requested_entries(command_state *state, sb_error *err) {
    sb_put_text(state->warnings, sb_buffer_get_string(&state->list.warnings));
    SB_TRY(sb_entry_list_find_matches(&state->list, state->database, &state->volumes, err));
    size_t missing_count = 0, request_count = state->list.requests.count;
    for (size_t i = 0; i < request_count; i++)
        SB_TRY(print_matches(state, &state->list.requests.data[i], &missing_count, err));
    if (!missing_count) return SB_OK;
    return sb_fail(err, SB_EINPUT, "Entry or entries not found in BLAST database: %zu of %zu",
                   missing_count, request_count);
}

static bool requests_entries(const sb_blastdbcmd_options *options) {
    return options->entry || options->entry_batch || options->ipg || options->ipg_batch ||
           options->taxids || options->taxidlist;
}

static const char *get_batch_path(const sb_blastdbcmd_options *options) {
    return options->entry_batch ? options->entry_batch : options->ipg_batch;
}

static sb_status parse_request(command_state *state, sb_error *err) {
    const sb_blastdbcmd_options *options = state->options;
    if (!requests_entries(options))
        return sb_fail(
            err, SB_EINPUT,
            "specify -info, -entry, -entry_batch, -taxids or -taxidlist; -help lists the "
            "other modes");
    if (options->range &&
        !sb_entry_range_parse(sb_bytes_from_string(options->range), &state->range))
        return sb_fail(err, SB_EINPUT,
                       "-range must be start-stop or start-, with 1 <= start <= stop, got '%s'",
                       options->range);
    state->range.is_minus_strand = strcmp(options->strand, "minus") == 0;
    if (options->entry && strcmp(options->entry, "all") != 0)
        sb_entry_list_add_ids(&state->list, options->entry, state->range);
    state->list.selects_ipgs = options->ipg || options->ipg_batch;
    if (options->ipg) sb_entry_list_add_ids(&state->list, options->ipg, state->range);
    if (get_batch_path(options))
        SB_TRY(sb_entry_list_read_file(&state->list, get_batch_path(options), err));
    return sb_entry_format_init(&state->format, options, err);
}

static sb_status check_output_path(const command_state *state, sb_error *err) {
    const char *output_path = state->options->out, *batch_path = get_batch_path(state->options);
    if (sb_database_has_file(state->database, output_path))
        return sb_fail(err, SB_EINPUT, "-out %s is a file of the database", output_path);
    struct stat batch_stat, output_stat;
    if (batch_path && !stat(batch_path, &batch_stat) && S_ISREG(batch_stat.st_mode) &&
        !stat(output_path, &output_stat) && sb_is_same_file(&batch_stat, &output_stat))
        return sb_fail(err, SB_EINPUT, "-out %s is the file of -entry_batch", output_path);
    return SB_OK;
}

static sb_status put_report(command_state *state, sb_error *err) {
    const sb_blastdbcmd_options *options = state->options;
    sb_buffer *out = &state->output.text;
    if (options->tax_info) return sb_put_taxon_report(state->database, options->outfmt, out, err);
    if (options->metadata)
        return sb_database_put_metadata(state->database, options->db,
                                        options->metadata_output_prefix, out, err);
    put_database_info(state, out);
    return SB_OK;
}

static sb_status list_databases(command_state *state, sb_error *err) {
    SB_TRY(sb_text_output_open(&state->output, state->options->out, err));
    if (state->options->list)
        return sb_put_database_list(state->options, &state->output.text, state->warnings, err);
    sb_put_search_path_report(&state->output.text);
    return SB_OK;
}

static sb_status run_command(command_state *state, const sb_database *volatile *active_database,
                             sb_error *err) {
    const sb_blastdbcmd_options *options = state->options;
    if (options->list || options->show_blastdb_search_path) return list_databases(state, err);
    const bool is_report = options->info || options->metadata || options->tax_info;
    if (!is_report) SB_TRY(parse_request(state, err));
    SB_TRY(open_database(state, err));
    *active_database = state->database;
    if (!is_report)
        SB_TRY(sb_entry_format_set_masks(&state->format,
                                         sb_database_get_mask_catalog(state->database), err));
    if (!is_report || options->exact_length)
        SB_TRY(sb_database_get_fragment(state->database, 0, 1, 1, &state->volumes, err));
    SB_TRY(check_output_path(state, err));
    SB_TRY(sb_text_output_open(&state->output, options->out, err));
    if (is_report) return put_report(state, err);
    bool is_all_entries =
        options->entry ? strcmp(options->entry, "all") == 0 : options->taxids || options->taxidlist;
    sb_status status =
        is_all_entries ? print_all_entries(state, err) : print_requested_entries(state, err);
    SB_TRY(sb_database_check_unchanged(state->database, err));
    return status;
}

sb_status sb_run_blastdbcmd(const sb_blastdbcmd_options *options,
                            const sb_database *volatile *active_database, sb_buffer *warnings,
                            sb_error *err) {
    command_state state = {.options = options, .warnings = warnings};
    sb_status status =
        sb_text_output_close(&state.output, run_command(&state, active_database, err), err);
    *active_database = nullptr;
    sb_entry_format_release(&state.format);
    sb_entry_list_release(&state.list);
    sb_database_close(state.database);
    free(state.volumes.data);
    free(state.deflines.data);
    return status;
}
