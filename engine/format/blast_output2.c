/* Writes NCBI's BlastOutput2, with one report per query: as JSON (-outfmt 13 and 15) or XML (14 and
 * 16). For 13 and 14 each report is a complete document, and query_files.c moves it to its own
 * file. */
#include "engine/format/alignment_rows.h"
#include "engine/format/query_files.h"
#include "engine/format/summary.h"
#include "engine/format/titles.h"
#include "engine/serial/writer.h"

#define XML_ROOT(name)                                                                             \
    SB_XML_DECLARATION "<" name "\n    " SB_XML2_NAMESPACE "\n    " SB_XML2_SCHEMA("\n    ") "\n>" \
                                                                                             "\n"

static bool is_xml(const sb_writer *writer) { return writer->encoding == SB_ENCODING_XML; }

static void open_list(sb_writer *writer, const char *name) {
    if (is_xml(writer))
        sb_writer_open_element(writer, name);
    else
        sb_writer_open_container(writer, name, SB_SEQUENCE_OF);
}

static void close_list(sb_writer *writer, const char *name) {
    if (is_xml(writer))
        sb_writer_close_element(writer, name);
    else
        sb_writer_close_container(writer, SB_SEQUENCE_OF);
}

/* XML has an element for the field `name`, unless that is nullptr, around one for its `type`. */
static void open_object(sb_writer *writer, const char *name, const char *type) {
    if (!is_xml(writer)) {
        sb_writer_open_container(writer, name, SB_SEQUENCE);
        return;
    }
    if (name) sb_writer_open_element(writer, name);
    sb_writer_open_element(writer, type);
}

static void close_object(sb_writer *writer, const char *name, const char *type) {
    if (!is_xml(writer)) {
        sb_writer_close_container(writer, SB_SEQUENCE);
        return;
    }
    sb_writer_close_element(writer, type);
    if (name) sb_writer_close_element(writer, name);
}

static void put_search_target(sb_writer *writer, const sb_report *report) {
    open_object(writer, "search-target", "Target");
    if (report->search->database.db) {
        sb_write_string(writer, "db", report->search->database.db);
    } else {
        /* XML repeats the field instead of nesting a list. */
        const char *name = is_xml(writer) ? "subjects" : nullptr;
        if (!name) open_list(writer, "subjects");
        for (uint64_t oid = 0; oid < report->database.sequence_count; oid++) {
            size_t string_start = sb_writer_begin_string(writer, name);
            sb_put_subject_number(writer->out, oid);
            sb_writer_end_string(writer, name, string_start);
        }
        if (!name) close_list(writer, "subjects");
    }
    close_object(writer, "search-target", "Target");
}

static void put_parameters(sb_writer *writer, const sb_report *report) {
    const sb_search_description *search = report->search;
    open_object(writer, "params", "Parameters");
    if (!report->is_nucleotide) sb_write_string(writer, "matrix", search->scoring.matrix);
    sb_write_real(writer, "expect", search->scoring.evalue, SB_PARAMETER_DIGITS);
    if (report->is_nucleotide) {
        sb_write_integer(writer, "sc-match", search->scoring.reward);
        sb_write_integer(writer, "sc-mismatch", search->scoring.penalty);
    }
    if (!search->scoring.ungapped) {
        sb_write_integer(writer, "gap-open", search->scoring.gap_open);
        sb_write_integer(writer, "gap-extend", search->scoring.gap_extend);
    }
    size_t string_start = sb_writer_begin_string(writer, "filter");
    sb_put_filters(writer->out, search);
    sb_writer_end_string(writer, "filter", string_start);
    if (search->scoring.composition) sb_write_integer(writer, "cbs", search->scoring.composition);
    if (search->scoring.program->query == SB_SEQUENCE_TRANSLATED)
        sb_write_integer(writer, "query-gencode", search->scoring.query_gencode);
    if (search->scoring.program->subject == SB_SEQUENCE_TRANSLATED)
        sb_write_integer(writer, "db-gencode", search->scoring.db_gencode);
    close_object(writer, "params", "Parameters");
}

/* BLAST+ omits a mask that equals the whole query. A translated mask never does, because it ends at
 * the first base of a codon. The masks of a PSSM are never reported. */
static bool has_reported_masks(const sb_query *query) {
    if (query->contexts->profile) return false;
    for (uint32_t i = 0; i < query->context_count; i++) {
        const sb_context *context = &query->contexts[i];
        uint32_t masked_count = 0;
        for (uint32_t position = 0; position < context->length; position++)
            masked_count += context->masked[position] != 0;
        if (masked_count && masked_count < query->sequence.length) return true;
    }
    return false;
}

/* BLAST+ lists the masks of forward frames only. */
static void put_masks(sb_writer *writer, const sb_query_report *query_report) {
    const sb_query *query = query_report->query;
    open_list(writer, "query-masking");
    for (size_t i = 0; i < query->context_count && query->contexts[i].frame >= 0; i++)
        for (sb_range32 range = {}; sb_find_next_mask(&query->contexts[i], &range);) {
            const sb_seq_interval interval = sb_compute_mask_interval(query_report, i, range);
            open_object(writer, nullptr, "Range");
            sb_write_integer(writer, "from", interval.from);
            sb_write_integer(writer, "to", interval.to);
            close_object(writer, nullptr, "Range");
        }
    close_list(writer, "query-masking");
}

static void put_description(sb_writer *writer, const sb_query_report *query_report,
                            const sb_defline *defline) {
    open_object(writer, nullptr, "HitDescr");
    size_t string_start = sb_writer_begin_string(writer, "id");
    sb_put_subject_id(writer->out, query_report, defline, SB_ID_STORED);
    sb_writer_end_string(writer, "id", string_start);
    if (query_report->search->database.db || defline->parsed) {
        string_start = sb_writer_begin_string(writer, "accession");
        sb_put_id(writer->out, defline, SB_ID_STORED_ACC);
        sb_writer_end_string(writer, "accession", string_start);
    }
    string_start = sb_writer_begin_string(writer, "title");
    sb_put_subject_title(writer->out, query_report, defline);
    sb_writer_end_string(writer, "title", string_start);
    if (defline->taxid) sb_write_integer(writer, "taxid", defline->taxid);
    sb_bytes name = sb_taxonomy_get_name(&query_report->report->taxonomy, defline->taxid,
                                         SB_TAXON_SCIENTIFIC_NAME);
    if (name.size) sb_write_bytes(writer, "sciname", name);
    close_object(writer, nullptr, "HitDescr");
}

typedef struct {
    const char *from, *to, *strand, *frame;
} interval_keys;

static void put_interval(sb_writer *writer, const sb_query_report *query_report,
                         sb_seq_interval interval, interval_keys keys) {
    interval = sb_get_markup_interval(query_report, interval);
    sb_write_integer(writer, keys.from, interval.from);
    sb_write_integer(writer, keys.to, interval.to);
    if (query_report->report->is_nucleotide)
        sb_write_string(writer, keys.strand, interval.frame < 0 ? "Minus" : "Plus");
    else if (interval.frame)
        sb_write_integer(writer, keys.frame, interval.frame);
}

static void put_alignment(sb_writer *writer, sb_query_report *query_report, uint32_t number) {
    const sb_alignment *alignment = query_report->alignment;
    sb_render_alignment(query_report, SB_MASK_STYLE_LOWER_CASE);
    open_object(writer, nullptr, "Hsp");
    sb_write_integer(writer, "num", number);
    sb_write_real(writer, "bit-score", alignment->hsp.bit_score, SB_SCORE_DIGITS);
    sb_write_integer(writer, "score", alignment->hsp.score);
    sb_write_real(writer, "evalue", sb_get_reported_evalue(alignment->hsp.evalue), SB_SCORE_DIGITS);
    sb_write_integer(writer, "identity", alignment->identities);
    if (!query_report->report->is_nucleotide)
        sb_write_integer(writer, "positive", alignment->positives);
    put_interval(writer, query_report, query_report->coordinates.query,
                 (interval_keys){"query-from", "query-to", "query-strand", "query-frame"});
    put_interval(writer, query_report, query_report->coordinates.subject,
                 (interval_keys){"hit-from", "hit-to", "hit-strand", "hit-frame"});
    sb_write_integer(writer, "align-len", alignment->length);
    sb_write_integer(writer, "gaps", alignment->gap_columns);
    sb_write_string(writer, "qseq", sb_buffer_get_string(&query_report->query_row));
    sb_write_string(writer, "hseq", sb_buffer_get_string(&query_report->subject_row));
    sb_write_string(writer, "midline", sb_buffer_get_string(&query_report->midline));
    close_object(writer, nullptr, "Hsp");
}

static void put_hit(sb_writer *writer, sb_query_report *query_report, size_t number) {
    open_object(writer, nullptr, "Hit");
    sb_write_integer(writer, "num", (int64_t)number);
    open_list(writer, "description");
    for (size_t i = 0; i < query_report->deflines.count; i++)
        put_description(writer, query_report, &query_report->deflines.data[i]);
    close_list(writer, "description");
    sb_write_integer(writer, "len", query_report->subject_length);
    open_list(writer, "hsps");
    for (uint32_t i = 0; i < query_report->hit->alignment_count; i++) {
        sb_query_report_set_alignment(query_report, &query_report->hit->alignments[i]);
        put_alignment(writer, query_report, i + 1);
    }
    close_list(writer, "hsps");
    close_object(writer, nullptr, "Hit");
}

static void put_statistics(sb_writer *writer, const sb_query_report *query_report) {
    sb_reported_statistics statistics = sb_get_reported_statistics(query_report);
    open_object(writer, "stat", "Statistics");
    if (query_report->search->database.db) {
        sb_write_integer(writer, "db-num", statistics.sequence_count);
        sb_write_integer(writer, "db-len", statistics.letter_count);
    }
    sb_write_integer(writer, "hsp-len", statistics.length_adjustment);
    sb_write_integer(writer, "eff-space", statistics.search_space);
    sb_write_real(writer, "kappa", statistics.karlin.k, SB_PARAMETER_DIGITS);
    sb_write_real(writer, "lambda", statistics.karlin.lambda, SB_PARAMETER_DIGITS);
    sb_write_real(writer, "entropy", statistics.karlin.h, SB_PARAMETER_DIGITS);
    close_object(writer, "stat", "Statistics");
}

static void put_query_fields(sb_writer *writer, const sb_query_report *query_report) {
    size_t string_start = sb_writer_begin_string(writer, "query-id");
    sb_put_query_name(writer->out, query_report);
    sb_writer_end_string(writer, "query-id", string_start);
    sb_buffer title = {};
    sb_put_normalized_query_title(&title, query_report);
    if (title.count) sb_write_string(writer, "query-title", sb_buffer_get_string(&title));
    free(title.data);
    sb_write_integer(writer, "query-len", query_report->query->sequence.length);
    if (has_reported_masks(query_report->query)) put_masks(writer, query_report);
}

static sb_status put_search(sb_writer *writer, const char *key, sb_query_report *query_report,
                            sb_error *err) {
    open_object(writer, key, "Search");
    put_query_fields(writer, query_report);
    open_list(writer, "hits");
    for (size_t i = 0; i < query_report->hits->count; i++) {
        SB_TRY(
            sb_query_report_set_hit(query_report, sb_hit_list_get_hit(query_report->hits, i), err));
        put_hit(writer, query_report, i + 1);
    }
    close_list(writer, "hits");
    put_statistics(writer, query_report);
    if (!query_report->hits->count) {
        size_t string_start = sb_writer_begin_string(writer, "message");
        sb_put_no_hits_message(writer->out, query_report);
        sb_writer_end_string(writer, "message", string_start);
    }
    close_object(writer, key, "Search");
    return SB_OK;
}

static void open_report(sb_writer *writer, const sb_report *report) {
    open_object(writer, "report", "Report");
    sb_write_string(writer, "program", report->search->scoring.program->name);
    sb_write_string(writer, "version", report->version);
    sb_write_string(writer, "reference", sb_get_markup_citation(report));
    put_search_target(writer, report);
    put_parameters(writer, report);
    open_object(writer, "results", "Results");
}

static sb_status put_iteration(sb_writer *writer, sb_query_report *query_report, sb_error *err) {
    open_object(writer, nullptr, "Iteration");
    sb_write_integer(writer, "iter-num", SB_MAX(query_report->iteration.number, 1));
    SB_TRY(put_search(writer, "search", query_report, err));
    close_object(writer, nullptr, "Iteration");
    return SB_OK;
}

/* The text around a query's report, and the nesting depth of that report. */
typedef struct {
    sb_encoding encoding;
    size_t depth;
    const char *prologue, *separator, *opening, *closing, *epilogue;
} document_layout;

static document_layout get_layout(const sb_report *report) {
    switch (report->search->formatting.format.kind) {
    case SB_FORMAT_JSON_FILES:
        return (document_layout){SB_ENCODING_JSON, 2, "", "", "{\n  \"BlastOutput2\": {",
                                 "\n  }\n}\n",     ""};
    case SB_FORMAT_XML2_FILES:
        return (document_layout){SB_ENCODING_XML,     1, "", "", XML_ROOT("BlastOutput2"),
                                 "</BlastOutput2>\n", ""};
    case SB_FORMAT_XML2:
        return (document_layout){SB_ENCODING_XML,       1,
                                 XML_ROOT("BlastXML2"), "\n",
                                 "<BlastOutput2>\n",    "</BlastOutput2>\n",
                                 "</BlastXML2>\n"};
    default:
        return (document_layout){SB_ENCODING_JSON, 2,       "{\n\"BlastOutput2\": [\n", ",\n", "{",
                                 "\n  }\n",        "]\n}\n"};
    }
}

/* All iterations of a query are in one report, so every iteration after the first starts inside the
 * open list. */
static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    const document_layout layout = get_layout(query_report->report);
    const sb_iteration_info *iteration = &query_report->iteration;
    const bool has_database = query_report->search->database.db;
    const bool is_iteration = iteration->number || query_report->query->contexts->profile;
    const char *list_name = !has_database ? "bl2seq" : is_iteration ? "iterations" : nullptr;
    sb_writer writer = {out, layout.encoding, layout.depth, .prefix = "", .replaces_hyphens = true};
    if (iteration->number <= 1) {
        if (query_report->query->sequence.record_index) sb_put_text(out, layout.separator);
        sb_put_text(out, layout.opening);
        open_report(&writer, query_report->report);
        if (list_name) open_list(&writer, list_name);
    } else {
        writer.depth += is_xml(&writer) ? 5 : 3; /* the report, its results and the list */
        writer.has_members = true;
    }
    SB_TRY(list_name && has_database
               ? put_iteration(&writer, query_report, err)
               : put_search(&writer, list_name ? nullptr : "search", query_report, err));
    if (iteration->number && !iteration->is_last) return SB_OK;
    if (list_name) close_list(&writer, list_name);
    close_object(&writer, "results", "Results");
    close_object(&writer, "report", "Report");
    sb_put_text(out, layout.closing);
    return SB_OK;
}

static void put_prologue(const sb_report *report, sb_buffer *out) {
    sb_put_text(out, get_layout(report).prologue);
}

static void put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out) {
    (void)query_count;
    sb_put_text(out, get_layout(report).epilogue);
}

const sb_formatter sb_blast_output2_formatter = {put_prologue, put_query, put_epilogue};
