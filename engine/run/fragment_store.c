#include "engine/run/fragment_store.h"

#include "engine/base/file.h"
#include "engine/db/partition.h"

static bool is_protein_database(const sb_search_options *options) {
    return options->scoring.program->subject == SB_SEQUENCE_PROTEIN;
}

sb_fragment_store sb_fragment_store_create(const sb_fragment_backend *backend,
                                           const sb_search_options *options,
                                           const sb_resources *resources) {
    return (sb_fragment_store){
        backend, options, resources,
        .servers = sb_server_pool_create(&options->database, is_protein_database(options)),
        .file = SB_NO_FRAGMENT_FILE};
}

void sb_fragment_store_release(sb_fragment_store *store) {
    if (!store->resources) return;
    store->resources->signal_state->database = nullptr;
    free(store->fragment.data);
    sb_spill_buffer_close(&store->file.storage);
    sb_server_pool_release(&store->servers);
    sb_database_close(store->database);
}

sb_status sb_fragment_store_check_masks(const sb_fragment_store *store, sb_error *err) {
    const sb_database_options *options = &store->options->database;
    return sb_mask_request_check(sb_get_mask_request(options), &store->database_info.mask,
                                 options->db, store->resources->log, err);
}

/* `directory` is a mirror, or nullptr for the search path. */
static sb_status open_database(const sb_fragment_store *store, const char *directory,
                               sb_database **database, sb_error *err) {
    const sb_search_options *options = store->options;
    sb_database_request request = {.db = options->database.db,
                                   .subject = options->database.subject,
                                   .directory = directory,
                                   .subset = options->database.subset,
                                   .masks = sb_get_mask_request(&options->database),
                                   .location = options->input.subject_loc,
                                   .scratch_directory =
                                       sb_get_temporary_directory(options->run.scratch),
                                   .memory_limit = store->resources->memory.converted_fasta,
                                   .profiles = sb_get_profile_content(&options->scoring),
                                   .protein = is_protein_database(options),
                                   .parse_deflines = options->input.parse_deflines,
                                   .lcase_masking = options->input.lcase_masking,
                                   .verbose_warnings = store->resources->verbose_warnings};
    return sb_database_open(&request, database, err);
}

/* Keeps the first available mirror open. */
static sb_status probe_mirrors(sb_fragment_store *store, const sb_string_list *directories,
                               sb_error *err) {
    sb_buffer warnings = {};
    sb_status status = SB_OK;
    for (size_t i = 0; i < directories->count && status == SB_OK; i++) {
        const char *directory = directories->data[i];
        sb_database *other = nullptr;
        if (open_database(store, directory, store->database ? &other : &store->database, err))
            sb_put_format(&warnings, "skipping mirror %s: %s\n", directory, err->text);
        else if (other)
            status = sb_compare_database_copies(sb_database_get_info(store->database),
                                                sb_database_get_info(other),
                                                store->options->database.db, directory, err);
        sb_database_close(other);
    }
    if (!store->database) {
        sb_error last_error = *err;
        status = sb_fail(err, SB_EDATABASE, "no mirror has the database: %s", last_error.text);
    }
    if (status == SB_OK) sb_print_warnings(store->resources->log, sb_buffer_get_string(&warnings));
    free(warnings.data);
    return status;
}

static sb_status read_file_info(sb_fragment_store *store, sb_error *err) {
    sb_string_list directories = sb_string_list_split(store->options->database.db_mirrors);
    sb_status status = directories.count ? probe_mirrors(store, &directories, err)
                                         : open_database(store, nullptr, &store->database, err);
    sb_string_list_release(&directories);
    SB_TRY(status);
    sb_print_warnings(store->resources->log, sb_database_get_warnings(store->database));
    store->database_info = *sb_database_get_info(store->database);
    store->resources->signal_state->database = store->database;
    return sb_fragment_store_check_masks(store, err);
}

sb_status sb_fragment_store_open_files(sb_fragment_store *store, int mirror_index, sb_error *err) {
    sb_string_list directories = sb_string_list_split(store->options->database.db_mirrors);
    sb_status status =
        directories.count ? SB_EDATABASE : open_database(store, nullptr, &store->database, err);
    for (size_t i = 0; i < directories.count && status != SB_OK; i++)
        status =
            open_database(store, directories.data[((size_t)mirror_index + i) % directories.count],
                          &store->database, err);
    sb_string_list_release(&directories);
    store->resources->signal_state->database = store->database;
    return status;
}

static sb_status map_from_files(sb_fragment_store *store, int fragment_index, int fragment_count,
                                [[maybe_unused]] int replica_index, sb_error *err) {
    return sb_database_map_fragment(store->database, fragment_index, fragment_count,
                                    &store->fragment, err);
}

const sb_fragment_backend sb_file_backend = {read_file_info, map_from_files};

sb_status sb_fragment_store_create_file(sb_fragment_store *store, int fragment_count,
                                        sb_error *err) {
    bool fits_in_memory = store->database_info.byte_count / (uint64_t)fragment_count <=
                          store->resources->memory.received_fragment;
    return sb_fragment_file_create(
        &store->file,
        fits_in_memory ? nullptr : sb_get_temporary_directory(store->options->run.scratch), err);
}

sb_status sb_fragment_store_map_file(sb_fragment_store *store, sb_error *err) {
    store->fragment.count = 0;
    return sb_fragment_file_map(&store->file, is_protein_database(store->options), &store->fragment,
                                err);
}
