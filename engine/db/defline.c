#include "engine/db/defline.h"

#include "engine/serial/ber.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

/* Fields of Blast-def-line. NCBI's schema calls LEAF_TAXIDS "links", after its former use. */
enum { TITLE, IDS, TAXID, MEMBERSHIPS, LEAF_TAXIDS, OTHER_INFO, FIELD_COUNT };
constexpr int DEFLINE_SEPARATOR = '\1';
static const char ordinal_database[] = "BL_ORD_ID";

static bool is_ordinal(const sb_seqid *id) {
    return id->kind == SB_SEQID_GENERAL && sb_bytes_equal_string(id->name, ordinal_database);
}

static bool parse_optional_list(sb_bytes field, sb_bytes *elements) {
    return !field.size || sb_ber_expect_tag(&field, SB_BER_SEQUENCE, elements);
}

static bool parse_defline(sb_bytes *input, sb_defline *defline) {
    sb_bytes fields[FIELD_COUNT];
    int64_t taxid = 0;
    *defline = (sb_defline){.title = sb_bytes_from_string("")};
    if (!sb_ber_read_fields(input, fields, FIELD_COUNT) ||
        (fields[TITLE].size &&
         !sb_ber_expect_tag(&fields[TITLE], SB_BER_STRING, &defline->title)) ||
        !sb_ber_expect_tag(&fields[IDS], SB_BER_SEQUENCE, &defline->ids) || !defline->ids.size ||
        (fields[TAXID].size && !sb_ber_read_integer(&fields[TAXID], &taxid)) ||
        !parse_optional_list(fields[MEMBERSHIPS], &defline->memberships) ||
        !parse_optional_list(fields[LEAF_TAXIDS], &defline->leaf_taxids) ||
        !parse_optional_list(fields[OTHER_INFO], &defline->other_info))
        return false;
    defline->taxid = (uint32_t)taxid;
    sb_seqid id;
    for (sb_bytes ids = defline->ids; ids.size;) {
        if (!sb_seqid_decode(&ids, &id)) return false;
        if (is_ordinal(&id))
            defline->ordinal = (uint32_t)id.number;
        else
            defline->parsed = true;
    }
    for (sb_bytes leaf_taxids = defline->leaf_taxids; leaf_taxids.size;)
        if (!sb_ber_read_integer(&leaf_taxids, &taxid)) return false;
    return true;
}

sb_status sb_header_parse(sb_bytes header, sb_defline_list *deflines, sb_error *err) {
    sb_bytes rest = {};
    bool is_valid = sb_ber_expect_tag(&header, SB_BER_SEQUENCE, &rest) && rest.size;
    for (deflines->count = 0; is_valid && rest.size;) {
        sb_defline defline;
        is_valid = parse_defline(&rest, &defline);
        SB_PUSH(*deflines, defline);
    }
    return is_valid ? SB_OK : sb_fail(err, SB_EDATABASE, "a header in the database is corrupt");
}

bool sb_defline_is_member(const sb_defline *defline, uint64_t bit) {
    sb_bytes words = defline->memberships;
    int64_t word = 0;
    for (uint64_t i = 0; i <= (bit - 1) / 32; i++)
        if (!sb_ber_read_integer(&words, &word)) return false;
    return (uint64_t)word >> (bit - 1) % 32 & 1;
}

sb_taxid_iterator sb_defline_iterate_taxids(const sb_defline *defline) {
    return (sb_taxid_iterator){defline->taxid, defline->taxid || !defline->leaf_taxids.size,
                               defline->leaf_taxids};
}

bool sb_taxid_iterator_next(sb_taxid_iterator *iterator, uint32_t *taxid) {
    int64_t next = iterator->primary_taxid;
    bool found = iterator->is_primary_pending || sb_ber_read_integer(&iterator->leaf_taxids, &next);
    iterator->is_primary_pending = false;
    *taxid = (uint32_t)next;
    return found;
}

static int compare_taxids(const void *left, const void *right) {
    return SB_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void sb_collect_taxids(const sb_defline *deflines, size_t defline_count, sb_taxid_list *taxids) {
    taxids->count = 0;
    for (size_t i = 0; i < defline_count; i++) {
        sb_taxid_iterator iterator = sb_defline_iterate_taxids(&deflines[i]);
        for (uint32_t taxid; sb_taxid_iterator_next(&iterator, &taxid);) SB_PUSH(*taxids, taxid);
    }
    if (taxids->count < 2) return;
    qsort(taxids->data, taxids->count, sizeof *taxids->data, compare_taxids);
    size_t distinct_count = 1;
    for (size_t i = 1; i < taxids->count; i++)
        if (taxids->data[i] != taxids->data[distinct_count - 1])
            taxids->data[distinct_count++] = taxids->data[i];
    taxids->count = distinct_count;
}

int64_t sb_defline_sum_memberships(const sb_defline *defline) {
    int64_t sum = 0, word;
    for (sb_bytes words = defline->memberships; sb_ber_read_integer(&words, &word);)
        sum += (int32_t)word;
    return sum;
}

int64_t sb_defline_get_ipg(const sb_defline *defline) {
    int64_t number;
    for (sb_bytes numbers = defline->other_info; sb_ber_read_integer(&numbers, &number);)
        if (number != -1) return number;
    return -1;
}

bool sb_defline_is_predicted(const sb_defline *defline) {
    static const char *const prefixes[] = {"XM_", "XP_", "XR_"};
    sb_seqid id;
    for (sb_bytes rest = defline->ids; sb_seqid_decode(&rest, &id);) {
        if (id.kind != SB_SEQID_REFSEQ || id.accession.size < 3) continue;
        for (size_t i = 0; i < countof(prefixes); i++)
            if (!strncasecmp((const char *)id.accession.data, prefixes[i], 3)) return true;
    }
    return false;
}

/* Returns the display rank of `id`. Reports show a defline's first id with the lowest rank. */
static int get_id_rank(const sb_seqid *id) {
    switch (sb_seqid_get_layout(id->kind)) {
    case SB_ID_LAYOUT_LOCAL: return 1;
    case SB_ID_LAYOUT_GENERAL: return is_ordinal(id) ? 5 : 2;
    case SB_ID_LAYOUT_NUMBER: return id->kind == SB_SEQID_GI ? 4 : 3;
    default: return 0;
    }
}

sb_seqid sb_defline_get_best_id(const sb_defline *defline, int64_t *gi) {
    sb_bytes ids = defline->ids;
    sb_seqid best = {}, id;
    *gi = 0;
    for (bool first = true; sb_seqid_decode(&ids, &id); first = false) {
        if (first || get_id_rank(&id) < get_id_rank(&best)) best = id;
        if (id.kind == SB_SEQID_GI && !*gi) *gi = id.number;
    }
    return best;
}

sb_seqid sb_defline_get_reference_id(const sb_defline *defline) {
    int64_t gi;
    const sb_seqid id = sb_defline_get_best_id(defline, &gi);
    return gi ? (sb_seqid){.kind = SB_SEQID_GI, .number = gi} : id;
}

static void put_parsed_id(sb_buffer *out, const sb_defline *defline, sb_id_format format) {
    int64_t gi = 0;
    sb_seqid id = sb_defline_get_best_id(defline, &gi);
    bool use_fasta_form = format == SB_ID_SEQID || format == SB_ID_STORED;
    bool has_fasta_label =
        id.kind == SB_SEQID_GI || id.kind == SB_SEQID_PIR || id.kind == SB_SEQID_PRF;
    if (use_fasta_form && gi && id.kind != SB_SEQID_GI) sb_put_format(out, "gi|%" PRId64 "|", gi);
    if (format == SB_ID_GI)
        sb_put_format(out, "%" PRId64, gi);
    else if (id.kind == SB_SEQID_LOCAL ||
             (format == SB_ID_STORED_ACC && id.kind == SB_SEQID_GENERAL))
        sb_seqid_put_tag(out, &id);
    else if (use_fasta_form || (format == SB_ID_LABEL && has_fasta_label))
        sb_seqid_put_fasta(out, &id);
    else
        sb_seqid_put_accession(out, &id, format == SB_ID_ACCVER || format == SB_ID_LABEL);
}

static void skip_whitespace(sb_bytes *text) {
    while (text->size && isblank(*text->data)) sb_bytes_take_prefix(text, 1);
}

sb_bytes sb_take_id_token(sb_bytes *title) {
    skip_whitespace(title);
    size_t length = 0;
    while (length < title->size && title->data[length] > ' ') length++;
    return sb_bytes_take_prefix(title, length);
}

void sb_put_id(sb_buffer *out, const sb_defline *defline, sb_id_format format) {
    sb_bytes title = defline->title, id_token = sb_take_id_token(&title);
    if (defline->parsed)
        put_parsed_id(out, defline, format);
    else if (format == SB_ID_GI)
        sb_put_char(out, '0');
    else if (format == SB_ID_STORED_ACC)
        sb_put_format(out, "%u", defline->ordinal);
    else if (format == SB_ID_STORED)
        sb_put_format(out, "gnl|%s|%u", ordinal_database, defline->ordinal);
    else if (!id_token.size)
        sb_put_text(out, "unnamed");
    else
        sb_put_bytes(out, id_token.data, id_token.size);
}

/* Returns a writer within a Blast-def-line-set. */
static sb_writer begin_header(sb_buffer *header) {
    sb_writer writer = {header, .encoding = SB_ENCODING_BER};
    sb_writer_open_container(&writer, nullptr, SB_SEQUENCE_OF);
    return writer;
}

static void begin_defline(sb_writer *writer, sb_bytes title) {
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_bytes(sb_writer_set_tag(writer, TITLE), "title", title);
    sb_writer_open_container(sb_writer_set_tag(writer, IDS), "seqid", SB_SEQUENCE_OF);
}

static void write_optional_list(sb_writer *writer, int field, sb_bytes elements) {
    if (!elements.size) return;
    sb_writer_open_container(sb_writer_set_tag(writer, field), nullptr, SB_SEQUENCE_OF);
    sb_put_bytes(writer->out, elements.data, elements.size);
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
}

/* Writes the fields of `defline` that follow its ids. */
static void end_defline(sb_writer *writer, const sb_defline *defline) {
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_write_integer(sb_writer_set_tag(writer, TAXID), "taxid", defline->taxid);
    write_optional_list(writer, MEMBERSHIPS, defline->memberships);
    write_optional_list(writer, LEAF_TAXIDS, defline->leaf_taxids);
    write_optional_list(writer, OTHER_INFO, defline->other_info);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

/* If id_token is empty, the id is gnl|BL_ORD_ID|<ordinal>. */
static void encode_defline(sb_writer *writer, sb_bytes id_token, sb_bytes title,
                           sb_id_parsing parsing, uint32_t ordinal, uint32_t taxid) {
    sb_seqid ids[SB_MAX_SEQIDS];
    size_t id_count = 1;
    if (id_token.size)
        id_count = sb_seqid_parse(id_token, parsing == SB_IDS_PROTEIN, ids);
    else
        ids[0] = (sb_seqid){.kind = SB_SEQID_GENERAL,
                            .name = sb_bytes_from_string(ordinal_database),
                            .number = ordinal};
    begin_defline(writer, title);
    for (size_t i = 0; i < id_count; i++) sb_seqid_write(writer, &ids[i]);
    end_defline(writer, &(sb_defline){.taxid = taxid});
}

/* As in BLAST+'s databases, replaces each tab with three spaces and, unless `parsed`, each Ctrl-A
 * with one space. The result points into `title` or `expanded`. */
static sb_bytes expand_title(const char *title, bool parsed, sb_buffer *expanded) {
    const char *replaced = parsed ? "\t" : "\t\1";
    if (!strpbrk(title, replaced)) return sb_bytes_from_string(title);
    for (; *title; title++) {
        if (strchr(replaced, *title))
            sb_put_text(expanded, *title == '\t' ? "   " : " ");
        else
            sb_put_char(expanded, *title);
    }
    return sb_bytes_from_buffer(expanded);
}

void sb_header_encode_verbatim(sb_buffer *header, const char *title, sb_id_parsing parsing,
                               uint32_t ordinal, uint32_t taxid) {
    const bool parsed = parsing != SB_IDS_UNPARSED;
    sb_buffer expanded = {};
    sb_bytes rest = expand_title(title, parsed, &expanded);
    sb_writer writer = begin_header(header);
    do {
        sb_bytes text = sb_bytes_split(&rest, DEFLINE_SEPARATOR);
        sb_bytes id_token = parsed ? sb_take_id_token(&text) : (sb_bytes){};
        sb_bytes_take_prefix(&text, parsed && text.size); /* skip the delimiter after the id */
        encode_defline(&writer, id_token, text, parsing, ordinal, taxid);
    } while (rest.size);
    sb_writer_close_container(&writer, SB_SEQUENCE_OF);
    free(expanded.data);
}

sb_bytes sb_truncate_defline(const char *title, bool parsed) {
    sb_bytes rest = sb_bytes_from_string(title);
    if (parsed) sb_take_id_token(&rest);
    skip_whitespace(&rest);
    const uint8_t *start = (const uint8_t *)title, *end = rest.data;
    while (*end >= ' ') end++;
    return sb_bytes_trim((sb_bytes){start, (size_t)(end - start)});
}

void sb_header_encode(sb_buffer *header, const char *title, sb_id_parsing parsing, uint32_t ordinal,
                      uint32_t taxid) {
    const bool parsed = parsing != SB_IDS_UNPARSED;
    sb_bytes text = sb_truncate_defline(title, parsed);
    sb_bytes id_token = parsed ? sb_take_id_token(&text) : (sb_bytes){};
    sb_writer writer = begin_header(header);
    encode_defline(&writer, id_token, sb_bytes_trim(text), parsing, ordinal, taxid);
    sb_writer_close_container(&writer, SB_SEQUENCE_OF);
}

void sb_header_rebuild(sb_buffer *header, const sb_defline_list *deflines) {
    sb_writer writer = begin_header(header);
    for (size_t i = 0; i < deflines->count; i++) {
        const sb_defline *defline = &deflines->data[i];
        begin_defline(&writer, defline->title);
        sb_put_bytes(header, defline->ids.data, defline->ids.size);
        end_defline(&writer, defline);
    }
    sb_writer_close_container(&writer, SB_SEQUENCE_OF);
}
