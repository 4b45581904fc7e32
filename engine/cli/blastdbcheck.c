#include "engine/cli/blastdbcheck.h"

#include "engine/base/hash.h"
#include "engine/base/path.h"
#include "engine/db/discovery.h"
#include "engine/db/search_path.h"
#include "engine/db/volume_check.h"

enum { QUIET, BRIEF, SUMMARY, DETAILED, MINUTIAE };
constexpr int DEFAULT_SAMPLE_SIZE = 200;
constexpr size_t MAX_PRINTED_ERRORS = 100; /* for each volume */

/* The results for all volumes, or for all aliases. */
typedef struct {
    sb_key_set paths; /* checked so far */
    size_t error_count, failed_file_count;
    sb_buffer messages;
} check_results;

typedef struct {
    const sb_blastdbcheck_options *options;
    int sample_size;
    check_results volumes, aliases;
    size_t unopened_count;
    sb_buffer *log;
} command_state;

static const char *describe_setting(bool is_enabled) { return is_enabled ? "ENABLED" : "DISABLED"; }

static void put_settings(const command_state *state) {
    static const char *const level_names[] = {"Summary", "Detailed", "Minutiae"};
    const sb_blastdbcheck_options *options = state->options;
    sb_buffer *log = state->log;
    sb_put_format(log,
                  "Writing messages to <stdout> at verbosity (%s)\nISAM testing is %s.\n"
                  "Legacy testing is %s.\nTaxID testing is %s.\n",
                  level_names[options->verbosity - SUMMARY], describe_setting(!options->no_isam),
                  describe_setting(options->legacy), describe_setting(options->must_have_taxids));
    if (options->full) sb_put_text(log, "Using `full' mode: every OID will be tested.\n");
    if (options->stride) sb_put_format(log, "Testing every %d-th OID.\n", options->stride);
    if (state->sample_size)
        sb_put_format(log, "%s %d randomly sampled OIDs.\n",
                      options->random ? "Testing" : "By default, testing", state->sample_size);
    if (options->ends)
        sb_put_format(log, "Testing first %d and last %d OIDs.\n", options->ends, options->ends);
    sb_put_text(log, options->dir ? "\nFinding database volumes.\n" : "\n");
}

/* Returns a bitmap of the sequences to check. The sample is the same in every run. */
static uint8_t *select_sequences(const command_state *state, uint32_t sequence_count) {
    const sb_blastdbcheck_options *options = state->options;
    uint8_t *bitmap = SB_NEW(uint8_t, sequence_count / 8 + 1);
    const bool selects_all = options->full || (uint32_t)state->sample_size >= sequence_count;
    const size_t stride = selects_all ? 1 : (size_t)options->stride;
    for (size_t i = 0; stride && i < sequence_count; i += stride) sb_set_bit(bitmap, i);
    for (uint32_t i = 0; i < SB_MIN((uint32_t)options->ends, sequence_count); i++) {
        sb_set_bit(bitmap, i);
        sb_set_bit(bitmap, sequence_count - 1 - i);
    }
    for (int i = 0; !selects_all && i < state->sample_size; i++)
        sb_set_bit(bitmap, sb_compute_hash(0, &i, sizeof i) % sequence_count);
    return bitmap;
}

/* Returns the number of errors. */
static size_t check_sequences(command_state *state, sb_volume_checker *checker, const char *path) {
    const sb_volume *volume = &checker->volume->index.volume;
    SB_AUTO_FREE uint8_t *selection = select_sequences(state, volume->sequence_count);
    size_t error_count = 0;
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        if (!sb_is_bit_set(selection, i)) continue;
        sb_error err;
        if (sb_volume_checker_check_sequence(checker, i, &err) != SB_OK) {
            if (error_count++ < MAX_PRINTED_ERRORS)
                sb_put_format(&state->volumes.messages, "  %s / OID %u:   [ERROR] %s\n", path, i,
                              err.text);
        } else if (state->options->verbosity >= MINUTIAE) {
            sb_put_format(&state->volumes.messages, "  %s / Status for OID %u: PASS\n", path, i);
        }
    }
    sb_volume_release_pages(volume);
    return error_count;
}

/* Returns false if `path` has been checked already. */
static bool begin_check(const command_state *state, check_results *results, const char *path,
                        bool protein) {
    SB_AUTO_FREE char *key = sb_build_database_path(path, protein, "");
    if (!sb_key_set_insert(&results->paths, sb_bytes_from_string(key))) return false;
    if (state->options->verbosity >= DETAILED) sb_put_format(&results->messages, " %s\n", path);
    return true;
}

static void check_volume(command_state *state, const sb_volume_set *volume_set,
                         const sb_volume_entry *volume) {
    const sb_blastdbcheck_options *options = state->options;
    const bool protein = volume->index.volume.protein;
    SB_AUTO_FREE char *path = sb_path_resolve_directory(volume->name);
    if (!begin_check(state, &state->volumes, path, protein)) return;
    sb_volume_checker checker = {.volume_set = volume_set,
                                 .volume = volume,
                                 .checks_indexes = !options->no_isam,
                                 .requires_taxids = options->must_have_taxids};
    sb_error err;
    sb_status status = sb_volume_checker_check_tables(&checker, &err);
    if (status == SB_OK && options->legacy && sb_database_file_exists(path, protein, "tm"))
        status = sb_fail(&err, SB_EDATABASE, "a temporary file of formatdb remains");
    if (status != SB_OK)
        sb_put_format(&state->volumes.messages, "  %s / MetaData:   [ERROR] %s\n", path, err.text);
    const size_t error_count = (status != SB_OK) + check_sequences(state, &checker, path);
    sb_volume_checker_release(&checker);
    state->volumes.error_count += error_count;
    state->volumes.failed_file_count += error_count > 0;
}

/* Opening the database validates its alias files and the lists that they name. */
static void check_database(command_state *state, const sb_database_request *request) {
    sb_database *database;
    sb_error err;
    if (sb_database_open(request, &database, &err) != SB_OK) {
        state->unopened_count++;
        if (state->options->verbosity >= BRIEF)
            sb_put_format(state->log, "  [ERROR] %s: %s, [skipped]\n", request->db, err.text);
        return;
    }
    const sb_volume_set *volume_set = sb_database_get_volume_set(database);
    for (size_t i = 0; i < volume_set->volumes.count; i++)
        check_volume(state, volume_set, &volume_set->volumes.data[i]);
    for (size_t i = 0; i < volume_set->aliases.count; i++) {
        SB_AUTO_FREE char *path =
            sb_path_resolve_directory(sb_volume_set_get_alias_path(volume_set, i));
        begin_check(state, &state->aliases, path, request->protein);
    }
    sb_database_close(database);
}

static void check_directory(command_state *state) {
    const sb_blastdbcheck_options *options = state->options;
    sb_found_databases found;
    /* Sorted by path, an alias precedes its numbered volumes, which are therefore checked together
     * with the indexes that they share. */
    sb_find_databases(&(sb_discovery_request){.directory = options->dir,
                                              .dbtype = options->dbtype,
                                              .recursive = options->recursive},
                      &found);
    for (size_t i = 0; i < found.count; i++)
        check_database(state, &(sb_database_request){.db = found.data[i].path,
                                                     .protein = found.data[i].protein,
                                                     .reject_fasta = true});
    sb_found_databases_release(&found);
}

static void put_results(const command_state *state, check_results *results, const char *unit) {
    const int verbosity = state->options->verbosity;
    const size_t file_count = results->paths.end_offsets.count;
    if (verbosity >= SUMMARY) sb_put_format(state->log, "Testing %zu %s.\n", file_count, unit);
    if (verbosity >= BRIEF) sb_put_text(state->log, sb_buffer_get_string(&results->messages));
    if (verbosity >= SUMMARY && results->error_count)
        sb_put_format(state->log, " Result=FAILURE. %zu errors reported in %zu %s.\n",
                      results->error_count, results->failed_file_count, unit);
    else if (verbosity >= SUMMARY)
        sb_put_format(state->log, " Result=SUCCESS. No errors reported for %zu %s.\n", file_count,
                      unit);
    sb_key_set_release(&results->paths);
    free(results->messages.data);
}

sb_status sb_run_blastdbcheck(const sb_blastdbcheck_options *options, sb_buffer *log,
                              sb_error *err) {
    if (!options->db && !options->dir) return sb_fail(err, SB_EINPUT, "specify -db or -dir");
    struct stat directory_status;
    if (options->dir &&
        (stat(options->dir, &directory_status) || !S_ISDIR(directory_status.st_mode)))
        return sb_fail(err, SB_EINPUT, "-dir %s is not a directory", options->dir);
    const bool has_method = options->full || options->stride || options->random || options->ends;
    command_state state = {options, has_method ? options->random : DEFAULT_SAMPLE_SIZE, .log = log};
    if (options->verbosity >= SUMMARY) put_settings(&state);
    if (options->dir) {
        check_directory(&state);
    } else {
        const sb_database_request request = sb_build_tool_request(options->db, options->dbtype);
        check_database(&state, &request);
    }
    put_results(&state, &state.volumes, "volume(s)");
    put_results(&state, &state.aliases, "alias(es)");
    const size_t error_count = state.unopened_count + state.volumes.error_count;
    if (!error_count) return SB_OK;
    if (options->verbosity >= BRIEF) sb_put_format(log, "\nTotal errors: %zu\n", error_count);
    return sb_fail(err, SB_EINPUT, "the check of %s found %zu error(s)",
                   options->dir ? options->dir : options->db, error_count);
}
