#include "engine/cli/aliastool.h"

#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/path.h"
#include "engine/base/string_list.h"
#include "engine/cli/binary_lists.h"
#include "engine/db/list_file.h"
#include "engine/db/search_path.h"
#include "engine/db/volume_set.h"

#include <inttypes.h>
#include <unistd.h>

/* An alias file under construction. */
typedef struct {
    const char *base_path, *title;
    bool protein;
    sb_buffer members;      /* the value of DBLIST */
    sb_buffer restrictions; /* the lines that select a subset */
} alias_definition;

static void release_definition(alias_definition *alias) {
    free(alias->members.data);
    free(alias->restrictions.data);
}

/* Names in an alias file are relative to its directory, and `path` to the current one. */
static void put_relative_to_alias(sb_buffer *out, const alias_definition *alias, const char *path) {
    const sb_bytes directory = sb_path_get_directory(alias->base_path);
    SB_AUTO_FREE char *absolute_path = sb_path_make_absolute(path);
    const bool is_below = *path != '/' && !strncmp(path, alias->base_path, directory.size);
    sb_put_text(out, is_below ? path + directory.size : absolute_path);
}

static bool database_exists(const char *base_path, bool protein) {
    return sb_database_file_exists(base_path, protein, "al") ||
           sb_database_file_exists(base_path, protein, "in");
}

static void add_member(alias_definition *alias, sb_bytes name) {
    SB_AUTO_FREE char *path = sb_bytes_copy_string(name);
    SB_AUTO_FREE char *beside_alias = sb_path_join(sb_path_get_directory(alias->base_path), name);
    sb_put_char(&alias->members, '"');
    if (!database_exists(beside_alias, alias->protein) && database_exists(path, alias->protein))
        put_relative_to_alias(&alias->members, alias, path);
    else
        sb_put_text(&alias->members, path);
    sb_put_text(&alias->members, "\" ");
}

static void add_members(alias_definition *alias, sb_bytes names) {
    SB_AUTO_FREE char *path = sb_bytes_copy_string(names);
    if (database_exists(path, alias->protein))
        add_member(alias, names);
    else
        for (sb_bytes name; (name = sb_bytes_take_token(&names)).size;) add_member(alias, name);
}

static const char *read_member_line(void *alias, sb_bytes line) {
    add_members(alias, line);
    return nullptr;
}

static void add_restriction(alias_definition *alias, const char *key, const char *path) {
    sb_put_format(&alias->restrictions, "%s ", key);
    put_relative_to_alias(&alias->restrictions, alias, path);
    sb_put_char(&alias->restrictions, '\n');
}

/* Opens the alias temporary_base, which validates it and counts its sequences. */
static sb_status measure_alias(const alias_definition *alias, const char *temporary_base,
                               const char *final_path, sb_database_size *size, sb_error *err) {
    const sb_database_request request = {.db = temporary_base,
                                         .protein = alias->protein,
                                         .reject_fasta = true,
                                         .subset.needs_totals_only = true};
    sb_database *database;
    SB_TRY(sb_database_open(&request, &database, err));
    *size = sb_database_get_size(database);
    const bool is_input = sb_database_has_file(database, final_path);
    sb_database_close(database);
    if (is_input)
        return sb_fail(err, SB_EINPUT, "-out would overwrite %s, which the new alias refers to",
                       final_path);
    return SB_OK;
}

/* Replaces the alias file atomically, and only by a valid one that selects a sequence. */
static sb_status write_alias(alias_definition *alias, sb_database_size *size, sb_error *err) {
    SB_AUTO_FREE sb_buffer text = {}, temporary_base = {};
    sb_put_text(&text, "#\n# Alias file created ");
    sb_put_local_time(&text, SB_TIMESTAMP_FORMAT);
    sb_put_format(&text, "\n#\nTITLE %.*s\nDBLIST %s\n%s", (int)strcspn(alias->title, "\r\n"),
                  alias->title, sb_buffer_get_string(&alias->members),
                  sb_buffer_get_string(&alias->restrictions));
    sb_put_format(&temporary_base, "%s.partial-%d", alias->base_path, getpid());
    SB_AUTO_FREE char *path = sb_build_database_path(alias->base_path, alias->protein, "al"),
                      *temporary_path =
                          sb_build_database_path(temporary_base.data, alias->protein, "al");
    sb_status status = sb_write_file(temporary_path, &text, err);
    if (status == SB_OK) status = measure_alias(alias, temporary_base.data, path, size, err);
    if (status == SB_OK && !size->sequence_count)
        status = sb_fail(err, SB_EDATABASE, "the alias %s would select no sequence", path);
    sb_put_format(&text, "NSEQ %" PRIu64 "\nLENGTH %" PRIu64 "\n", size->sequence_count,
                  size->letter_count);
    if (status == SB_OK) status = sb_write_file(temporary_path, &text, err);
    if (status == SB_OK && rename(temporary_path, path) != 0)
        status = sb_set_write_error(path, SB_EOUTPUT, err);
    unlink(temporary_path);
    return status;
}

static sb_status add_gi_list(alias_definition *alias, const char *path, sb_buffer *log,
                             sb_error *err) {
    SB_AUTO_FREE sb_buffer binary_path = {};
    sb_put_format(&binary_path, "%s.%c.gil", alias->base_path, alias->protein ? 'p' : 'n');
    size_t gi_count = 0;
    SB_TRY(sb_convert_gi_list(path, binary_path.data, &gi_count, err));
    sb_put_format(log, "Converted %zu GIs from %s to binary format in %s\n", gi_count, path,
                  binary_path.data);
    add_restriction(alias, "GILIST", binary_path.data);
    return SB_OK;
}

/* Writes an alias for one volume and its .pxm file, and makes it a member of `parent`. */
static sb_status add_masked_volume(alias_definition *parent, const sb_volume_entry *volume,
                                   const char *base_path, sb_error *err) {
    SB_AUTO_FREE char *mask_path = sb_build_database_path(volume->name, parent->protein, "xm");
    if (!sb_is_file(mask_path))
        return sb_fail(err, SB_EDATABASE, "%s does not exist; makeblastdb -oid_masks 1 writes it",
                       mask_path);
    alias_definition alias = {
        .base_path = base_path, .title = parent->title, .protein = parent->protein};
    add_member(&alias, sb_bytes_from_string(volume->name));
    add_restriction(&alias, "OIDLIST", mask_path);
    sb_put_text(&alias.restrictions, "OID_MASK_TYPE 1\n");
    sb_database_size size = {};
    sb_status status = write_alias(&alias, &size, err);
    release_definition(&alias);
    add_member(parent, sb_bytes_from_string(base_path));
    return status;
}

static void format_volume_path(sb_buffer *path, const char *base_path, size_t volume_index,
                               size_t volume_count) {
    path->count = 0;
    sb_put_text(path, base_path);
    sb_put_volume_suffix(path, volume_index, volume_count);
}

static sb_status add_masked_volumes(alias_definition *alias, const char *names, sb_error *err) {
    const sb_database_request request = {
        .db = names, .protein = alias->protein, .reject_fasta = true};
    sb_database *database;
    SB_TRY(sb_database_open(&request, &database, err));
    const sb_volume_set *volume_set = sb_database_get_volume_set(database);
    SB_AUTO_FREE sb_buffer path = {};
    sb_status status = SB_OK;
    for (size_t i = 0; i < volume_set->volumes.count && status == SB_OK; i++) {
        format_volume_path(&path, alias->base_path, i, volume_set->volumes.count);
        status = add_masked_volume(alias, &volume_set->volumes.data[i], path.data, err);
    }
    sb_database_close(database);
    return status;
}

static sb_status fill_definition(const sb_aliastool_options *options, alias_definition *alias,
                                 sb_buffer *log, sb_error *err) {
    if (options->oid_masks) return add_masked_volumes(alias, options->db, err);
    if (options->db || options->dblist)
        add_members(alias, sb_bytes_from_string(options->db ? options->db : options->dblist));
    if (options->dblist_file)
        SB_TRY(sb_list_file_read(options->dblist_file, read_member_line, alias, err));
    SB_AUTO_FREE sb_buffer name = {};
    for (size_t i = 0; i < (size_t)options->num_volumes; i++) {
        format_volume_path(&name, sb_path_get_basename(options->out), i,
                           (size_t)options->num_volumes);
        add_member(alias, sb_bytes_from_buffer(&name));
    }
    if (!alias->members.count)
        return sb_fail(err, SB_EINPUT,
                       "specify databases with -db, -dblist, -dblist_file or -num_volumes");
    if (options->seqidlist) add_restriction(alias, "SEQIDLIST", options->seqidlist);
    if (options->taxidlist) add_restriction(alias, "TAXIDLIST", options->taxidlist);
    return options->gilist ? add_gi_list(alias, options->gilist, log, err) : SB_OK;
}

static sb_status create_alias(const sb_aliastool_options *options, sb_buffer *log, sb_error *err) {
    const char *list = options->gilist      ? options->gilist
                       : options->seqidlist ? options->seqidlist
                       : options->oid_masks ? "an OID mask"
                                            : options->taxidlist;
    if (options->db && !list)
        return sb_fail(err, SB_EINPUT,
                       "-db requires -gilist, -seqidlist, -taxidlist or -oid_masks 1");
    SB_AUTO_FREE sb_buffer default_title = {};
    if (options->db) sb_put_format(&default_title, "%s limited by %s", options->db, list);
    alias_definition alias = {.base_path = options->out,
                              .title = options->title ? options->title
                                                      : sb_buffer_get_string(&default_title),
                              .protein = !strcmp(options->dbtype, "prot")};
    sb_database_size size = {};
    sb_status status = fill_definition(options, &alias, log, err);
    if (status == SB_OK) status = write_alias(&alias, &size, err);
    if (status == SB_OK)
        sb_put_format(log, "Created %s BLAST (alias) database %s with %" PRIu64 " sequences\n",
                      alias.protein ? "protein" : "nucleotide", options->out, size.sequence_count);
    release_definition(&alias);
    return status;
}

/* Returns `output_path`, or by default input_path with `extension` appended in `storage`. */
static const char *choose_output_path(const char *output_path, const char *input_path,
                                      const char *extension, sb_buffer *storage) {
    sb_put_format(storage, "%s%s", input_path, extension);
    return output_path ? output_path : storage->data;
}

sb_status sb_run_aliastool(const sb_aliastool_options *options, sb_buffer *out, sb_buffer *log,
                           sb_error *err) {
    SB_AUTO_FREE sb_buffer path = {};
    if (options->seqid_file_info) return sb_describe_id_list(options->seqid_file_info, out, err);
    if (options->seqid_file_in)
        return sb_convert_id_list(
            options,
            choose_output_path(options->seqid_file_out, options->seqid_file_in, ".bsl", &path),
            err);
    if (options->out) return create_alias(options, log, err);
    if (!options->gi_file_in)
        return sb_fail(err, SB_EINPUT,
                       "specify -out, -gi_file_in, -seqid_file_in or -seqid_file_info");
    size_t gi_count = 0;
    SB_TRY(sb_convert_gi_list(
        options->gi_file_in,
        choose_output_path(options->gi_file_out, options->gi_file_in, ".bgl", &path), &gi_count,
        err));
    sb_put_format(log, "Converted %zu GIs into binary GI file\n", gi_count);
    return SB_OK;
}
