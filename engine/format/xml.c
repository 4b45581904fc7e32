/* Writes -outfmt 5: XML that conforms to NCBI_BlastOutput.dtd, in BLAST+'s layout. */
#include "engine/format/alignment_rows.h"
#include "engine/format/summary.h"
#include "engine/format/titles.h"
#include "engine/serial/writer.h"

/* Returns a writer of elements whose names start with `prefix`. */
static sb_writer create_writer(sb_buffer *out, size_t depth, const char *prefix) {
    return (sb_writer){out, SB_ENCODING_XML, depth, .prefix = prefix};
}

static void end_title(sb_writer *writer, const char *name, size_t start) {
    if (writer->out->count == start) sb_put_text(writer->out, "No definition line");
    sb_writer_end_string(writer, name, start);
}

static void put_prologue(const sb_report *report, sb_buffer *out) {
    sb_writer writer = create_writer(out, 1, "BlastOutput_");
    sb_put_text(out, "<?xml version=\"1.0\"?>\n"
                     "<!DOCTYPE BlastOutput PUBLIC \"-//NCBI//NCBI BlastOutput/EN\" "
                     "\"http://www.ncbi.nlm.nih.gov/dtd/NCBI_BlastOutput.dtd\">\n<BlastOutput>\n");
    sb_write_string(&writer, "program", report->search->scoring.program->name);
    sb_write_string(&writer, "version", report->version);
    sb_write_string(&writer, "reference", sb_get_markup_citation(report));
    sb_write_string(&writer, "db", report->search->database.db ? report->search->database.db : "");
}

static void put_query_fields(sb_writer *writer, const sb_query_report *query_report) {
    size_t start = sb_writer_begin_string(writer, "query-ID");
    sb_put_query_name(writer->out, query_report);
    sb_writer_end_string(writer, "query-ID", start);
    start = sb_writer_begin_string(writer, "query-def");
    sb_put_normalized_query_title(writer->out, query_report);
    end_title(writer, "query-def", start);
    sb_write_integer(writer, "query-len", query_report->query->sequence.length);
}

/* Ends the document header. The DTD puts the parameters after a copy of the first query's
 * fields. */
static void put_parameters(sb_buffer *out, const sb_report *report) {
    const sb_search_description *search = report->search;
    sb_writer writer = create_writer(out, 3, "Parameters_");
    sb_put_text(out, "  <BlastOutput_param>\n    <Parameters>\n");
    if (!report->is_nucleotide) sb_write_string(&writer, "matrix", search->scoring.matrix);
    sb_write_real(&writer, "expect", search->scoring.evalue, SB_PARAMETER_DIGITS);
    if (report->is_nucleotide) {
        sb_write_integer(&writer, "sc-match", search->scoring.reward);
        sb_write_integer(&writer, "sc-mismatch", search->scoring.penalty);
    }
    sb_write_integer(&writer, "gap-open", search->scoring.gap_open);
    sb_write_integer(&writer, "gap-extend", search->scoring.gap_extend);
    const size_t start = sb_writer_begin_string(&writer, "filter");
    sb_put_filters(out, search);
    sb_writer_end_string(&writer, "filter", start);
    sb_put_text(out, "    </Parameters>\n  </BlastOutput_param>\n<BlastOutput_iterations>\n");
}

static void put_alignment(sb_buffer *out, sb_query_report *query_report, uint32_t number) {
    sb_writer writer = create_writer(out, 3, "Hsp_");
    const sb_alignment *alignment = query_report->alignment;
    bool is_nucleotide = query_report->report->is_nucleotide;
    sb_seq_interval query = sb_get_markup_interval(query_report, query_report->coordinates.query);
    sb_seq_interval subject =
        sb_get_markup_interval(query_report, query_report->coordinates.subject);
    sb_render_alignment(query_report, is_nucleotide ? SB_MASK_STYLE_NONE : SB_MASK_STYLE_X);
    sb_put_text(out, "    <Hsp>\n");
    sb_write_integer(&writer, "num", number);
    sb_write_real(&writer, "bit-score", alignment->hsp.bit_score, SB_SCORE_DIGITS);
    sb_write_integer(&writer, "score", alignment->hsp.score);
    sb_write_real(&writer, "evalue", sb_get_reported_evalue(alignment->hsp.evalue),
                  SB_SCORE_DIGITS);
    sb_write_integer(&writer, "query-from", query.from);
    sb_write_integer(&writer, "query-to", query.to);
    sb_write_integer(&writer, "hit-from", subject.from);
    sb_write_integer(&writer, "hit-to", subject.to);
    sb_write_integer(&writer, "query-frame", query.frame);
    sb_write_integer(&writer, "hit-frame", subject.frame);
    sb_write_integer(&writer, "identity", alignment->identities);
    sb_write_integer(&writer, "positive",
                     is_nucleotide ? alignment->identities : alignment->positives);
    sb_write_integer(&writer, "gaps", alignment->gap_columns);
    sb_write_integer(&writer, "align-len", alignment->length);
    sb_write_verbatim(&writer, "qseq", sb_buffer_get_string(&query_report->query_row));
    sb_write_verbatim(&writer, "hseq", sb_buffer_get_string(&query_report->subject_row));
    sb_write_verbatim(&writer, "midline", sb_buffer_get_string(&query_report->midline));
    sb_put_text(out, "    </Hsp>\n");
}

/* Appends the id of a defline other than the first to Hit_def, where a local id keeps "lcl|". */
static void put_additional_id(sb_buffer *out, const sb_query_report *query_report,
                              const sb_defline *defline) {
    sb_buffer id = {};
    sb_put_subject_id(&id, query_report, defline, SB_ID_STORED);
    const char *text = sb_buffer_get_string(&id);
    sb_put_format(out, " >%s%s ", strchr(text, '|') ? "" : "lcl|", text);
    free(id.data);
}

static void put_hit_names(sb_writer *writer, const sb_query_report *query_report) {
    const sb_defline *first = &query_report->deflines.data[0];
    size_t start = sb_writer_begin_string(writer, "id");
    sb_put_subject_id(writer->out, query_report, first, SB_ID_STORED);
    sb_writer_end_string(writer, "id", start);

    start = sb_writer_begin_string(writer, "def");
    for (const sb_defline *defline = first; defline < first + query_report->deflines.count;
         defline++) {
        if (defline != first) put_additional_id(writer->out, query_report, defline);
        sb_put_subject_title(writer->out, query_report, defline);
    }
    end_title(writer, "def", start);

    start = sb_writer_begin_string(writer, "accession");
    sb_put_subject_id(writer->out, query_report, first, SB_ID_STORED_ACC);
    sb_writer_end_string(writer, "accession", start);
}

static void put_hit(sb_buffer *out, sb_query_report *query_report, size_t number) {
    sb_writer writer = create_writer(out, 1, "Hit_");
    sb_put_text(out, "<Hit>\n");
    sb_write_integer(&writer, "num", (int64_t)number);
    put_hit_names(&writer, query_report);
    sb_write_integer(&writer, "len", query_report->subject_length);
    sb_put_text(out, "  <Hit_hsps>\n");
    for (uint32_t i = 0; i < query_report->hit->alignment_count; i++) {
        sb_query_report_set_alignment(query_report, &query_report->hit->alignments[i]);
        put_alignment(out, query_report, i + 1);
    }
    sb_put_text(out, "  </Hit_hsps>\n</Hit>\n");
}

static void put_statistics(sb_buffer *out, const sb_query_report *query_report) {
    sb_writer writer = create_writer(out, 3, "Statistics_");
    sb_reported_statistics statistics = sb_get_reported_statistics(query_report);
    sb_put_text(out, "  <Iteration_stat>\n    <Statistics>\n");
    sb_write_integer(&writer, "db-num", statistics.sequence_count);
    sb_write_integer(&writer, "db-len", statistics.letter_count);
    sb_write_integer(&writer, "hsp-len", statistics.length_adjustment);
    sb_write_integer(&writer, "eff-space", statistics.search_space);
    sb_write_real(&writer, "kappa", statistics.karlin.k, SB_PARAMETER_DIGITS);
    sb_write_real(&writer, "lambda", statistics.karlin.lambda, SB_PARAMETER_DIGITS);
    sb_write_real(&writer, "entropy", statistics.karlin.h, SB_PARAMETER_DIGITS);
    sb_put_text(out, "    </Statistics>\n  </Iteration_stat>\n");
}

/* The result is final if there is one query, or one iteration per query. Otherwise postprocess.c
 * renumbers the iterations. */
static int64_t get_iteration_number(const sb_query_report *query_report) {
    return (int64_t)query_report->query->sequence.record_index +
           SB_MAX(query_report->iteration.number, 1);
}

static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    sb_writer writer = create_writer(out, 1, "Iteration_");
    if (query_report->query->sequence.record_index == 0 && query_report->iteration.number <= 1) {
        sb_writer header_writer = create_writer(out, 1, "BlastOutput_");
        put_query_fields(&header_writer, query_report);
        put_parameters(out, query_report->report);
    }
    sb_put_text(out, "<Iteration>\n");
    sb_write_integer(&writer, "iter-num", get_iteration_number(query_report));
    put_query_fields(&writer, query_report);
    sb_put_text(out, "<Iteration_hits>\n");
    for (size_t i = 0; i < query_report->hits->count; i++) {
        SB_TRY(
            sb_query_report_set_hit(query_report, sb_hit_list_get_hit(query_report->hits, i), err));
        put_hit(out, query_report, i + 1);
    }
    sb_put_text(out, "</Iteration_hits>\n");
    put_statistics(out, query_report);
    if (!query_report->hits->count) {
        const size_t start = sb_writer_begin_string(&writer, "message");
        sb_put_no_hits_message(out, query_report);
        sb_writer_end_string(&writer, "message", start);
    }
    sb_put_text(out, "</Iteration>\n");
    return SB_OK;
}

static void put_epilogue(const sb_report *report, uint64_t query_count, sb_buffer *out) {
    if (query_count == 0) {
        sb_writer writer = create_writer(out, 1, "BlastOutput_");
        sb_write_string(&writer, "query-ID", "");
        sb_write_string(&writer, "query-def", "");
        sb_write_integer(&writer, "query-len", 0);
        put_parameters(out, report);
    }
    sb_put_text(out, "</BlastOutput_iterations>\n</BlastOutput>\n\n");
}

const sb_formatter sb_xml_formatter = {put_prologue, put_query, put_epilogue};
