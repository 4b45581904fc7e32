/* The state that all formatters share. An sb_query_report holds one query's output while it is
 * being written, with a cursor on the current hit and the current alignment. */
#pragma once

#include "engine/db/defline.h"
#include "engine/db/taxonomy.h"
#include "engine/format/alignment_coordinates.h"
#include "engine/format/report.h"

typedef struct sb_query_report sb_query_report;

/* The functions of one output format. put_prologue and put_epilogue may be nullptr. */
typedef struct {
    void (*put_prologue)(const sb_report *report, sb_buffer *out);
    sb_status (*put_query)(sb_query_report *query_report, sb_buffer *out, sb_error *err);
    void (*put_epilogue)(const sb_report *report, uint64_t query_count, sb_buffer *out);
} sb_formatter;

extern const sb_formatter sb_pairwise_formatter, sb_xml_formatter, sb_tabular_formatter,
    sb_blast_output2_formatter, sb_sam_formatter, sb_seq_annot_formatter, sb_archive_formatter,
    sb_organism_formatter;

struct sb_report {
    const sb_scoring_model *model;
    const sb_search_description *search;
    const sb_formatter *formatter;
    sb_report_database database;
    sb_taxonomy taxonomy;
    bool is_nucleotide; /* the alignments are of bases (blastn) */
    char version[64];   /* BLASTP 2.12.0+ (scatterblast 0.1.0) */
};

struct sb_query_report {
    const sb_report *report;
    const sb_search_description *search;
    const sb_query *query;
    sb_iteration_info iteration;
    const sb_hit_list *hits;
    sb_defline query_defline;

    const sb_hit *hit;
    uint32_t subject_length;
    sb_defline_list deflines;
    int coverage, unique_coverage; /* cached percentages for `hit`; -1 until computed */
    SB_ARRAY(uint32_t) taxids;     /* cached for `hit`; empty until computed */

    const sb_alignment *alignment;
    sb_alignment_coordinates coordinates;
    sb_buffer query_row, midline, subject_row; /* set by sb_render_alignment() */

    sb_buffer chunk; /* the `out` argument of put_query */
    sb_buffer text;  /* flushed chunks, in spillable memory */

    /* Owned storage that query_defline and `hits` may point into. */
    sb_buffer query_header, filtered_records;
    sb_hit_list reported_hits;
};

/* Applies the hit list filters to `hits` and truncates the result to the number of reported
 * subjects. */
void sb_query_report_init(sb_query_report *query_report, const sb_report *report,
                          const sb_query *query, const sb_hit_list *hits);
void sb_query_report_release(sb_query_report *query_report);

/* Moves query_report->chunk to the end of query_report->text. */
void sb_query_report_flush_chunk(sb_query_report *query_report);

/* Calls sb_query_report_flush_chunk if the chunk is large. */
void sb_query_report_limit_chunk(sb_query_report *query_report);

/* Both may flush query_report->chunk, which invalidates offsets into it. */
sb_status sb_query_report_set_hit(sb_query_report *query_report, const sb_hit *hit, sb_error *err);
void sb_query_report_set_alignment(sb_query_report *query_report, const sb_alignment *alignment);

/* Returns the defline of a query with `title`. With -parse_deflines it points into `header`, which
 * must be empty. */
sb_defline sb_parse_query_defline(const sb_search_description *search, const char *title,
                                  sb_buffer *header);

/* Returns the first defline of `header`, or an empty one if it is corrupt. */
sb_defline sb_get_first_defline(sb_bytes header);

/* These append user-supplied text unescaped: see escape.h. */
void sb_put_query_id(sb_buffer *out, const sb_query_report *query_report, sb_id_format form);
void sb_put_query_name(sb_buffer *out, const sb_query_report *query_report);  /* id or Query_N */
void sb_put_query_label(sb_buffer *out, const sb_query_report *query_report); /* id and title */
void sb_put_title(sb_buffer *out, const sb_defline *defline);
void sb_put_subject_set(sb_buffer *out,
                        const sb_search_description *search); /* describes -subject */
