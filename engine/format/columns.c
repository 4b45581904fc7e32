#include "engine/format/columns.h"

#include "engine/format/coverage.h"
#include "engine/format/titles.h"
#include "engine/serial/numbers.h"

#define NOT_AVAILABLE "N/A"

enum { QUERY, SUBJECT };
enum { FIRST, ALL };

static void put_query_id(sb_buffer *out, sb_query_report *query_report, int form) {
    sb_put_query_id(out, query_report, (sb_id_format)form);
}

static void put_subject_id(sb_buffer *out, sb_query_report *query_report, int form) {
    sb_put_subject_id(out, query_report, &query_report->deflines.data[0], (sb_id_format)form);
}

static void put_all_subject_ids(sb_buffer *out, sb_query_report *query_report, int form) {
    for (size_t i = 0; i < query_report->deflines.count; i++) {
        if (i) sb_put_char(out, ';');
        sb_put_subject_id(out, query_report, &query_report->deflines.data[i], (sb_id_format)form);
    }
}

static void put_titles(sb_buffer *out, sb_query_report *query_report, int selection) {
    size_t start = out->count;
    size_t count = query_report->search->database.subject ? 0
                   : selection == ALL                     ? query_report->deflines.count
                                                          : 1;
    for (size_t i = 0; i < count; i++) {
        if (i) sb_put_text(out, "<>");
        sb_put_title(out, &query_report->deflines.data[i]);
    }
    if (out->count == start) sb_put_text(out, NOT_AVAILABLE);
}

static int compare_taxids(const void *a, const void *b) {
    return SB_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Caches the current hit's taxids in query_report->taxids, sorted and deduplicated. */
static void collect_taxids(sb_query_report *query_report) {
    if (query_report->taxids.count) return;
    for (size_t i = 0; i < query_report->deflines.count; i++) {
        sb_taxid_iterator taxa = sb_defline_iterate_taxids(&query_report->deflines.data[i]);
        for (uint32_t taxid; sb_taxid_iterator_next(&taxa, &taxid);)
            SB_PUSH(query_report->taxids, taxid);
    }
    uint32_t *taxids = SB_RESERVE(query_report->taxids, 1);
    size_t count = query_report->taxids.count;
    qsort(taxids, count, sizeof *taxids, compare_taxids);
    query_report->taxids.count = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || taxids[i] != taxids[query_report->taxids.count - 1])
            taxids[query_report->taxids.count++] = taxids[i];
}

static void put_taxids(sb_buffer *out, sb_query_report *query_report, int selection) {
    if (query_report->search->database.subject ||
        (selection == FIRST && !query_report->deflines.data[0].taxid)) {
        sb_put_text(out, NOT_AVAILABLE);
    } else if (selection == FIRST) {
        sb_put_integer(out, query_report->deflines.data[0].taxid);
    } else {
        collect_taxids(query_report);
        for (size_t i = 0; i < query_report->taxids.count; i++) {
            if (i) sb_put_char(out, ';');
            sb_put_integer(out, query_report->taxids.data[i]);
        }
    }
}

static sb_bytes get_taxon_name(const sb_query_report *query_report, uint32_t taxid, int name_kind) {
    sb_bytes text =
        sb_taxonomy_get_name(&query_report->report->taxonomy, taxid, (sb_taxon_name)name_kind);
    return text.size ? text : sb_bytes_from_string(NOT_AVAILABLE);
}

static void put_taxon_name(sb_buffer *out, sb_query_report *query_report, int name_kind) {
    sb_bytes text = get_taxon_name(query_report, query_report->deflines.data[0].taxid, name_kind);
    sb_put_bytes(out, text.data, text.size);
}

static int compare_names(const void *left, const void *right) {
    return sb_bytes_compare(*(const sb_bytes *)left, *(const sb_bytes *)right);
}

/* Scientific and common names are in taxid order. BLAST names and kingdoms are sorted
 * alphabetically and deduplicated. */
static void put_taxon_names(sb_buffer *out, sb_query_report *query_report, int name_kind) {
    bool is_group_name = name_kind == SB_TAXON_BLAST_NAME || name_kind == SB_TAXON_KINGDOM;
    collect_taxids(query_report);
    size_t count = query_report->taxids.count;
    sb_bytes *names = SB_NEW(sb_bytes, count);
    for (size_t i = 0; i < count; i++)
        names[i] = get_taxon_name(query_report, query_report->taxids.data[i], name_kind);
    if (is_group_name) qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (i && is_group_name && !compare_names(&names[i - 1], &names[i])) continue;
        if (i) sb_put_char(out, ';');
        sb_put_bytes(out, names[i].data, names[i].size);
    }
    free(names);
}

static const sb_seq_interval *get_interval(const sb_query_report *query_report, int side) {
    return side == QUERY ? &query_report->coordinates.query : &query_report->coordinates.subject;
}

static void put_length(sb_buffer *out, sb_query_report *query_report, int side) {
    sb_put_integer(out, side == QUERY ? query_report->query->sequence.length
                                      : query_report->subject_length);
}

static void put_start(sb_buffer *out, sb_query_report *query_report, int side) {
    sb_put_integer(out, get_interval(query_report, side)->from);
}

static void put_end(sb_buffer *out, sb_query_report *query_report, int side) {
    sb_put_integer(out, get_interval(query_report, side)->to);
}

/* As in BLAST+, a protein's frame is 0 in a translated search and 1 in blastp. */
static void put_frame(sb_buffer *out, sb_query_report *query_report, int side) {
    const sb_program *program = query_report->search->scoring.program;
    bool is_translated =
        program->query == SB_SEQUENCE_TRANSLATED || program->subject == SB_SEQUENCE_TRANSLATED;
    int frame = get_interval(query_report, side)->frame;
    sb_put_integer(out, frame || is_translated ? frame : 1);
}

static void put_frames(sb_buffer *out, sb_query_report *query_report, int unused) {
    (void)unused;
    put_frame(out, query_report, QUERY);
    sb_put_char(out, '/');
    put_frame(out, query_report, SUBJECT);
}

static void put_strand(sb_buffer *out, sb_query_report *query_report, int side) {
    const int frame = get_interval(query_report, side)->frame;
    sb_put_text(out, frame < 0 ? "minus" : frame ? "plus" : NOT_AVAILABLE);
}

static void put_aligned_sequence(sb_buffer *out, sb_query_report *query_report, int side) {
    const sb_buffer *row = side == QUERY ? &query_report->query_row : &query_report->subject_row;
    sb_put_bytes(out, row->data, row->count);
}

static void put_btop(sb_buffer *out, sb_query_report *query_report, int unused) {
    (void)unused;
    int64_t match_count = 0;
    for (size_t i = 0; i < query_report->query_row.count; i++) {
        const char pair[] = {query_report->query_row.data[i], query_report->subject_row.data[i]};
        if (pair[0] == pair[1]) {
            match_count++;
            continue;
        }
        if (match_count) sb_put_integer(out, match_count);
        sb_put_bytes(out, pair, sizeof pair);
        match_count = 0;
    }
    if (match_count) sb_put_integer(out, match_count);
}

typedef enum { ALIGNMENT_LENGTH, IDENTITIES, POSITIVES, MISMATCHES, GAP_OPENS, GAPS } count_kind;

static uint32_t get_count(const sb_query_report *query_report, int kind) {
    const sb_alignment *alignment = query_report->alignment;
    switch ((count_kind)kind) {
    case ALIGNMENT_LENGTH: return alignment->length;
    case IDENTITIES: return alignment->identities;
    case POSITIVES:
        return query_report->report->is_nucleotide ? alignment->identities : alignment->positives;
    case MISMATCHES: return alignment->length - alignment->identities - alignment->gap_columns;
    case GAP_OPENS: return alignment->gap_opens;
    default: return alignment->gap_columns;
    }
}

static void put_count(sb_buffer *out, sb_query_report *query_report, int kind) {
    sb_put_integer(out, get_count(query_report, kind));
}

static void put_percentage(sb_buffer *out, sb_query_report *query_report, int kind) {
    double fraction = (double)get_count(query_report, kind) / query_report->alignment->length;
    sb_put_fixed(out, fraction * 100, kind == IDENTITIES ? 3 : 2);
}

typedef enum { EVALUE, BIT_SCORE, RAW_SCORE } score_kind;

static void put_score(sb_buffer *out, sb_query_report *query_report, int kind) {
    const sb_hsp *hsp = &query_report->alignment->hsp;
    switch ((score_kind)kind) {
    case EVALUE: sb_put_evalue(out, hsp->evalue, 2); break;
    case BIT_SCORE: sb_put_bit_score(out, hsp->bit_score); break;
    case RAW_SCORE: sb_put_integer(out, hsp->score); break;
    }
}

typedef enum { BY_HSP, BY_SUBJECT, BY_UNIQUE_SUBJECT } coverage_kind;

static int compute_coverage(sb_query_report *query_report, coverage_kind kind) {
    const sb_hsp *hsp = &query_report->alignment->hsp;
    uint32_t length = query_report->query->sequence.length;
    if (kind == BY_HSP)
        return sb_compute_percentage(
            (uint64_t)(hsp->query_end - hsp->query_start),
            sb_get_hsp_coverage_length(query_report->search, query_report->query));
    int *cached_coverage =
        kind == BY_SUBJECT ? &query_report->coverage : &query_report->unique_coverage;
    if (*cached_coverage < 0)
        *cached_coverage = sb_compute_percentage(
            (kind == BY_SUBJECT ? sb_count_covered_letters : sb_count_uniquely_covered_letters)(
                query_report->search, query_report->query, query_report->hit),
            length);
    return *cached_coverage;
}

static void put_coverage(sb_buffer *out, sb_query_report *query_report, int kind) {
    if (kind == BY_UNIQUE_SUBJECT && !query_report->report->is_nucleotide)
        sb_put_text(out, NOT_AVAILABLE);
    else
        sb_put_integer(out, compute_coverage(query_report, (coverage_kind)kind));
}

const sb_column sb_columns[] = {
    {"qaccver", "query acc.ver", SB_COLUMN_TEXT, put_query_id, SB_ID_ACCVER},
    {"saccver", "subject acc.ver", SB_COLUMN_TEXT, put_subject_id, SB_ID_ACCVER},
    {"pident", "% identity", SB_COLUMN_NUMBER, put_percentage, IDENTITIES},
    {"length", "alignment length", SB_COLUMN_NUMBER, put_count, ALIGNMENT_LENGTH},
    {"mismatch", "mismatches", SB_COLUMN_NUMBER, put_count, MISMATCHES},
    {"gapopen", "gap opens", SB_COLUMN_NUMBER, put_count, GAP_OPENS},
    {"qstart", "q. start", SB_COLUMN_NUMBER, put_start, QUERY},
    {"qend", "q. end", SB_COLUMN_NUMBER, put_end, QUERY},
    {"sstart", "s. start", SB_COLUMN_NUMBER, put_start, SUBJECT},
    {"send", "s. end", SB_COLUMN_NUMBER, put_end, SUBJECT},
    {"evalue", "evalue", SB_COLUMN_NUMBER, put_score, EVALUE},
    {"bitscore", "bit score", SB_COLUMN_NUMBER, put_score, BIT_SCORE},

    {"qseqid", "query id", SB_COLUMN_TEXT, put_query_id, SB_ID_SEQID},
    {"qgi", "query gi", SB_COLUMN_NUMBER, put_query_id, SB_ID_GI},
    {"qacc", "query acc.", SB_COLUMN_TEXT, put_query_id, SB_ID_ACC},
    {"qlen", "query length", SB_COLUMN_NUMBER, put_length, QUERY},
    {"sseqid", "subject id", SB_COLUMN_TEXT, put_subject_id, SB_ID_SEQID},
    {"sallseqid", "subject ids", SB_COLUMN_TEXT, put_all_subject_ids, SB_ID_SEQID},
    {"sgi", "subject gi", SB_COLUMN_NUMBER, put_subject_id, SB_ID_GI},
    {"sallgi", "subject gis", SB_COLUMN_TEXT, put_all_subject_ids, SB_ID_GI},
    {"sacc", "subject acc.", SB_COLUMN_TEXT, put_subject_id, SB_ID_ACC},
    {"sallacc", "subject accs.", SB_COLUMN_TEXT, put_all_subject_ids, SB_ID_ACC},
    {"slen", "subject length", SB_COLUMN_NUMBER, put_length, SUBJECT},
    {"stitle", "subject title", SB_COLUMN_TEXT, put_titles, FIRST},
    {"salltitles", "subject titles", SB_COLUMN_TEXT, put_titles, ALL},
    {"staxid", "subject tax id", SB_COLUMN_NUMBER, put_taxids, FIRST},
    {"staxids", "subject tax ids", SB_COLUMN_TEXT, put_taxids, ALL},
    {"ssciname", "subject sci name", SB_COLUMN_TAXON, put_taxon_name, SB_TAXON_SCIENTIFIC_NAME},
    {"sscinames", "subject sci names", SB_COLUMN_TAXON, put_taxon_names, SB_TAXON_SCIENTIFIC_NAME},
    {"scomname", "subject com names", SB_COLUMN_TAXON, put_taxon_name, SB_TAXON_COMMON_NAME},
    {"scomnames", "subject com names", SB_COLUMN_TAXON, put_taxon_names, SB_TAXON_COMMON_NAME},
    {"sblastname", "subject blast name", SB_COLUMN_TAXON, put_taxon_name, SB_TAXON_BLAST_NAME},
    {"sblastnames", "subject blast names", SB_COLUMN_TAXON, put_taxon_names, SB_TAXON_BLAST_NAME},
    {"sskingdom", "subject super kingdom", SB_COLUMN_TAXON, put_taxon_name, SB_TAXON_KINGDOM},
    {"sskingdoms", "subject super kingdoms", SB_COLUMN_TAXON, put_taxon_names, SB_TAXON_KINGDOM},

    {"qseq", "query seq", SB_COLUMN_SEQUENCE, put_aligned_sequence, QUERY},
    {"sseq", "subject seq", SB_COLUMN_SEQUENCE, put_aligned_sequence, SUBJECT},
    {"btop", "BTOP", SB_COLUMN_SEQUENCE, put_btop, 0},
    {"score", "score", SB_COLUMN_NUMBER, put_score, RAW_SCORE},
    {"nident", "identical", SB_COLUMN_NUMBER, put_count, IDENTITIES},
    {"positive", "positives", SB_COLUMN_NUMBER, put_count, POSITIVES},
    {"ppos", "% positives", SB_COLUMN_NUMBER, put_percentage, POSITIVES},
    {"gaps", "gaps", SB_COLUMN_NUMBER, put_count, GAPS},
    {"frames", "query/sbjct frames", SB_COLUMN_NUMBER, put_frames, 0},
    {"qframe", "query frame", SB_COLUMN_NUMBER, put_frame, QUERY},
    {"sframe", "sbjct frame", SB_COLUMN_NUMBER, put_frame, SUBJECT},
    {"sstrand", "subject strand", SB_COLUMN_NUMBER, put_strand, SUBJECT},
    {"qcovs", "% query coverage per subject", SB_COLUMN_NUMBER, put_coverage, BY_SUBJECT},
    {"qcovhsp", "% query coverage per hsp", SB_COLUMN_NUMBER, put_coverage, BY_HSP},
    {"qcovus", "% query coverage per uniq subject", SB_COLUMN_NUMBER, put_coverage,
     BY_UNIQUE_SUBJECT},
};

const size_t sb_column_count = countof(sb_columns);
static_assert(countof(sb_columns) <= SB_MAX_COLUMNS, "a format can hold each column once");
