#include "engine/db/metadata.h"

#include "engine/base/path.h"
#include "engine/db/search_path.h"
#include "engine/db/taxon_index.h"

static uint64_t add_file(sb_file_inventory *inventory, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return 0;
    const char *name = sb_path_get_basename(path);
    SB_PUSH(inventory->names, sb_copy_string(name, strlen(name)));
    inventory->total_bytes += (uint64_t)status.st_size;
    return (uint64_t)status.st_size;
}

void sb_file_inventory_add(sb_file_inventory *inventory, const char *base_path, bool protein,
                           const char *extensions) {
    for (sb_bytes token; sb_read_token(&extensions, &token);) {
        SB_AUTO_FREE char *extension = sb_bytes_copy_string(token);
        SB_AUTO_FREE char *path = sb_build_database_path(base_path, protein, extension);
        const uint64_t size = add_file(inventory, path);
        if (sb_find_token_index("in sq", extension) >= 0) inventory->search_bytes += size;
    }
}

static void write_file_names(sb_writer *writer, sb_metadata *metadata) {
    sb_string_list *names = &metadata->files.names;
    sb_string_list_sort(names);
    const char *prefix = metadata->file_prefix ? metadata->file_prefix : "";
    sb_writer_open_container(writer, "files", SB_SEQUENCE_OF);
    for (size_t i = 0; i < names->count; i++) {
        size_t start = sb_writer_begin_string(writer, nullptr);
        sb_put_format(writer->out, "%s%s%s", prefix, *sb_path_get_basename(prefix) ? "/" : "",
                      names->data[i]);
        sb_writer_end_string(writer, nullptr, start);
    }
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
}

void sb_metadata_put_json(sb_metadata *metadata, sb_buffer *out) {
    const time_t seconds = sb_parse_database_date(sb_bytes_from_string(metadata->date));
    struct tm fields;
    char date[32];
    strftime(date, sizeof date, "%FT%T", gmtime_r(&seconds, &fields));
    sb_put_char(out, '{');
    sb_writer writer = {out, .encoding = SB_ENCODING_JSON, .depth = 1};
    sb_write_string(&writer, "version", "1.2");
    sb_write_string(&writer, "dbname", metadata->name);
    sb_write_string(&writer, "dbtype", sb_get_molecule_name(metadata->protein));
    sb_write_integer(&writer, "db-version", metadata->version);
    sb_write_string(&writer, "description", metadata->title);
    sb_write_integer(&writer, "number-of-letters", (int64_t)metadata->letter_count);
    sb_write_integer(&writer, "number-of-sequences", (int64_t)metadata->sequence_count);
    sb_write_string(&writer, "last-updated", date);
    sb_write_integer(&writer, "number-of-volumes", (int64_t)metadata->volume_count);
    if (metadata->taxon_count)
        sb_write_integer(&writer, "number-of-taxids", (int64_t)metadata->taxon_count);
    sb_write_integer(&writer, "bytes-total", (int64_t)metadata->files.total_bytes);
    sb_write_integer(&writer, "bytes-to-cache", (int64_t)metadata->files.search_bytes);
    write_file_names(&writer, metadata);
    sb_writer_close_container(&writer, SB_SEQUENCE);
    sb_put_char(out, '\n');
}

static void add_database_files(const sb_volume_set *volume_set, sb_file_inventory *inventory) {
    sb_key_set visited = {}; /* several volumes or aliases may refer to one file */
    for (size_t i = 0; i < volume_set->aliases.count; i++) {
        const char *path = sb_volume_set_get_alias_path(volume_set, i);
        if (sb_key_set_insert(&visited, sb_bytes_from_string(path))) add_file(inventory, path);
    }
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        const sb_volume_entry *volume = &volume_set->volumes.data[i];
        sb_file_inventory_add(inventory, volume->name, volume->index.volume.protein,
                              SB_VOLUME_EXTENSIONS " js");
        const char *extensions = volume->index.version == 5 ? SB_VERSION_5_EXTENSIONS : "";
        for (sb_bytes token; sb_read_token(&extensions, &token);) {
            SB_AUTO_FREE char *extension = sb_bytes_copy_string(token);
            SB_AUTO_FREE char *path = sb_volume_entry_build_index_path(volume, extension);
            if (sb_key_set_insert(&visited, sb_bytes_from_string(path))) add_file(inventory, path);
        }
    }
    sb_key_set_release(&visited);
}

sb_status sb_database_put_metadata(const sb_database *database, const char *names,
                                   const char *file_prefix, sb_buffer *out, sb_error *err) {
    const sb_volume_set *volume_set = sb_database_get_volume_set(database);
    const sb_database_info *info = sb_database_get_info(database);
    SB_AUTO_FREE sb_taxon_counts taxa = {};
    if (info->version == 5) SB_TRY(sb_count_taxa(volume_set, &taxa, err));
    SB_AUTO_FREE sb_buffer base_names = {};
    for (sb_bytes rest = sb_bytes_from_string(names), token;
         (token = sb_bytes_take_token(&rest)).size;) {
        SB_AUTO_FREE char *name = sb_bytes_copy_string(token);
        sb_put_format(&base_names, base_names.count ? " %s" : "%s", sb_path_get_basename(name));
    }
    const sb_database_size size = sb_database_get_size(database);
    sb_metadata metadata = {.name = sb_buffer_get_string(&base_names),
                            .title = info->title,
                            .date = info->date,
                            .file_prefix = file_prefix,
                            .protein = volume_set->volumes.data[0].index.volume.protein,
                            .version = info->version,
                            .letter_count = size.letter_count,
                            .sequence_count = size.sequence_count,
                            .volume_count = volume_set->volumes.count,
                            .taxon_count = taxa.count == 1 && !taxa.data[0].taxid ? 0 : taxa.count};
    add_database_files(volume_set, &metadata.files);
    sb_metadata_put_json(&metadata, out);
    sb_string_list_release(&metadata.files.names);
    return SB_OK;
}
