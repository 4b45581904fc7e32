#include "engine/format/report.h"

#include "engine/base/spillable.h"
#include "engine/format/format.h"
#include "engine/format/query_report.h"

#include <ctype.h>
#include <stdio.h>

static bool requires_taxon_names(const sb_format *format) {
    return sb_format_has_column(format, SB_COLUMN_TAXON) || format->kind == SB_FORMAT_ORGANISMS;
}

static sb_status open_taxonomy(const sb_format *format, const sb_database_options *database,
                               sb_taxonomy *taxonomy, sb_error *err) {
    bool is_needed = requires_taxon_names(format) ||
                     sb_get_formatter(format->kind) == &sb_blast_output2_formatter;
    return is_needed && database->db ? sb_taxonomy_open(taxonomy, err) : SB_OK;
}

uint64_t sb_report_get_taxonomy_size(const sb_format *format, const sb_database_options *database) {
    sb_taxonomy taxonomy = {};
    sb_error unused; /* sb_report_create() reports the same error */
    uint64_t size =
        open_taxonomy(format, database, &taxonomy, &unused) == SB_OK ? taxonomy.names.size : 0;
    sb_taxonomy_close(&taxonomy);
    return size;
}

sb_status sb_report_create(const sb_scoring_model *model, const sb_search_description *search,
                           sb_report_database database, sb_report **out, sb_error *err) {
    sb_report *report = SB_NEW(sb_report, 1);
    *report = (sb_report){model, search, sb_get_formatter(search->formatting.format.kind), database,
                          .is_nucleotide = sb_is_nucleotide_search(model)};
    /* Parsers read the first two tokens as the program name and the BLAST+ version. */
    snprintf(report->version, sizeof report->version, "%s %s (scatterblast %s)",
             search->scoring.program->name, SB_BLAST_RELEASE, SB_VERSION);
    for (char *cursor = report->version; *cursor != ' '; cursor++) *cursor = (char)toupper(*cursor);
    sb_status status =
        open_taxonomy(&search->formatting.format, &search->database, &report->taxonomy, err);
    if (status != SB_OK) sb_report_destroy(report);
    *out = status == SB_OK ? report : nullptr;
    return status;
}

void sb_report_destroy(sb_report *report) {
    if (report) sb_taxonomy_close(&report->taxonomy);
    free(report);
}

const sb_file_set *sb_report_get_taxonomy_files(const sb_report *report) {
    return &report->taxonomy.files;
}

const char *sb_report_get_warnings(const sb_report *report) {
    if (!requires_taxon_names(&report->search->formatting.format) || report->taxonomy.names.size)
        return "";
    return "taxonomy names are N/A: they require NCBI's taxdb.bti and taxdb.btd in the current "
           "directory or in BLASTDB\n";
}

bool sb_iteration_has_included_oid(const sb_iteration_info *iteration, uint32_t oid) {
    return iteration->included_count &&
           bsearch(&oid, iteration->included_oids, iteration->included_count, sizeof oid,
                   sb_compare_oids);
}

void sb_report_put_prologue(const sb_report *report, sb_buffer *out) {
    if (report->formatter->put_prologue) report->formatter->put_prologue(report, out);
}

sb_status sb_report_put_query(const sb_report *report, const sb_query *query,
                              sb_iteration_info iteration, const sb_hit_list *hits, sb_buffer *out,
                              sb_error *err) {
    sb_query_report query_report;
    sb_query_report_init(&query_report, report, query, hits);
    query_report.iteration = iteration;
    sb_status status = report->formatter->put_query(&query_report, &query_report.chunk, err);
    sb_query_report_flush_chunk(&query_report);
    sb_spillable_move(out, &query_report.text);
    sb_query_report_release(&query_report);
    return status;
}

void sb_report_put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out) {
    if (report->formatter->put_epilogue) report->formatter->put_epilogue(report, query_count, out);
}
