#include "engine/cli/database_reports.h"

#include "engine/base/path.h"
#include "engine/cli/entry_format.h"
#include "engine/cli/percent_format.h"
#include "engine/db/discovery.h"
#include "engine/db/metadata.h"
#include "engine/db/search_path.h"
#include "engine/db/taxon_index.h"
#include "engine/serial/numbers.h"

typedef struct {
    const sb_taxonomy *taxonomy;
    sb_taxon_count taxon;
} taxon_record;

static size_t put_taxon_field(sb_buffer *out, const void *state, const char *field) {
    const taxon_record *record = state;
    switch (*field) {
    case 'f':
        sb_percent_format_put_line(out, "%T\t%S\t%L\t%K\t%B", put_taxon_field, record);
        out->count--; /* the newline */
        break;
    case 'T': sb_put_integer(out, record->taxon.taxid); break;
    case 'n': sb_put_integer(out, (int64_t)record->taxon.sequence_count); break;
    default: sb_put_taxon_name(out, record->taxonomy, record->taxon.taxid, *field);
    }
    return 0;
}

sb_status sb_put_taxon_report(const sb_database *database, const char *format, sb_buffer *out,
                              sb_error *err) {
    SB_TRY(sb_percent_format_validate("outfmt", format, "fTSLBKn", err));
    SB_AUTO_FREE sb_taxon_counts taxa = {};
    SB_TRY(sb_count_taxa(sb_database_get_volume_set(database), &taxa, err));
    sb_taxonomy taxonomy;
    sb_status status = sb_taxonomy_open(&taxonomy, err);
    if (status == SB_OK) sb_put_format(out, "# of Tax IDs in Database: %zu\n", taxa.count);
    for (size_t i = 0; i < taxa.count && status == SB_OK; i++)
        sb_percent_format_put_line(out, format, put_taxon_field,
                                   &(taxon_record){&taxonomy, taxa.data[i]});
    sb_taxonomy_close(&taxonomy);
    return status;
}

/* As in BLAST+, counts only the files that are named after a volume. */
static uint64_t compute_disk_usage(const sb_database *database) {
    const sb_volume_set *volume_set = sb_database_get_volume_set(database);
    sb_file_inventory files = {};
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        const sb_volume_entry *volume = &volume_set->volumes.data[i];
        sb_file_inventory_add(&files, volume->name, volume->index.volume.protein,
                              "al js db-lock " SB_VERSION_5_EXTENSIONS " " SB_VOLUME_EXTENSIONS);
    }
    sb_string_list_release(&files.names);
    return files.total_bytes;
}

typedef struct {
    sb_found_database found;
    sb_database *database; /* nullptr if no field requires it */
} database_record;

static void put_database_property(sb_buffer *out, const sb_database *database, char specifier) {
    const sb_database_info *info = sb_database_get_info(database);
    const sb_database_size size = sb_database_get_size(database);
    switch (specifier) {
    case 't': sb_put_text(out, info->title); break;
    case 'd': sb_put_text(out, info->date); break;
    case 'l': sb_put_integer(out, (int64_t)size.letter_count); break;
    case 'n': sb_put_integer(out, (int64_t)size.sequence_count); break;
    case 'U': sb_put_integer(out, (int64_t)compute_disk_usage(database)); break;
    default: sb_put_integer(out, info->version);
    }
}

static size_t put_database_field(sb_buffer *out, const void *state, const char *field) {
    const database_record *record = state;
    if (*field == 'f')
        sb_put_text(out, record->found.path);
    else if (*field == 'p')
        sb_put_text(out, sb_get_molecule_name(record->found.protein));
    else
        put_database_property(out, record->database, *field);
    return 0;
}

sb_status sb_put_database_list(const sb_blastdbcmd_options *options, sb_buffer *out,
                               sb_buffer *warnings, sb_error *err) {
    const char *format = options->list_outfmt;
    SB_TRY(sb_percent_format_validate("list_outfmt", format, "fptdlnUv", err));
    sb_found_databases found;
    sb_find_databases(&(sb_discovery_request){options->list, options->dbtype, options->recursive,
                                              options->remove_redundant_dbs},
                      &found);
    size_t failure_count = 0;
    for (size_t i = 0; i < found.count; i++) {
        database_record record = {.found = found.data[i]};
        const sb_database_request request = {
            .db = record.found.path, .protein = record.found.protein, .reject_fasta = true};
        if (sb_percent_format_uses_any(format, "tdlnUv") &&
            sb_database_open(&request, &record.database, err) != SB_OK) {
            sb_put_format(warnings, "%s\n", err->text);
            failure_count++;
            continue;
        }
        sb_percent_format_put_line(out, format, put_database_field, &record);
        sb_database_close(record.database);
    }
    sb_found_databases_release(&found);
    if (!failure_count) return SB_OK;
    return sb_fail(err, SB_EDATABASE, "%zu database(s) in %s could not be opened", failure_count,
                   options->list);
}

/* BLAST+ prints the directories of BLASTDB even if there are none, and a final colon. */
void sb_put_search_path_report(sb_buffer *out) {
    SB_AUTO_FREE char *path = sb_build_search_path(nullptr), *directory = realpath(".", nullptr);
    const char *variable = getenv("BLASTDB");
    sb_put_format(out, "%s%s%s:\n", directory ? directory : ".", variable && *variable ? "" : ":",
                  path + strlen("."));
}
