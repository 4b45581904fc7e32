/* Reads an archive's sequences (Bioseq) and their masks. */
#include "engine/format/archive_parser.h"
#include "engine/format/request.h"
#include "engine/serial/escape.h"

#include <ctype.h>

uint32_t sb_archive_find_sequence(const sb_archive_sequences *sequences, sb_bytes id) {
    const size_t key = sb_key_set_find(&sequences->ids, id);
    return key == SB_NO_KEY ? UINT32_MAX : sequences->indexes.data[key];
}

uint32_t sb_archive_read_query_id(sb_archive_parser *parser) {
    const uint32_t index =
        sb_archive_find_sequence(&parser->archive->queries, sb_archive_read_id(parser));
    if (index == UINT32_MAX)
        sb_asn_set_error(&parser->reader, "the id does not identify one query of the archive");
    return index;
}

static bool has_generated_id(const sb_archive_sequence *sequence) {
    sb_bytes ids = sb_bytes_from_buffer(&sequence->ids);
    sb_seqid id;
    if (!sb_seqid_decode(&ids, &id)) return true;
    const sb_bytes prefix = sb_bytes_split(&id.accession, '_');
    return id.kind == SB_SEQID_LOCAL && sb_asn_is_one_of(prefix, "Query Subject") &&
           sb_bytes_parse_decimal(id.accession) >= 0;
}

bool sb_archive_has_parsed_ids(const sb_archive *archive) {
    const sb_archive_sequences *sets[] = {&archive->queries, &archive->subjects};
    for (size_t set = 0; set < countof(sets); set++)
        for (size_t i = 0; i < sets[set]->list.count; i++)
            if (!has_generated_id(&sets[set]->list.data[i])) return true;
    return false;
}

void sb_archive_put_defline(sb_buffer *out, const sb_archive_sequence *sequence) {
    const size_t start = out->count;
    sb_seqid id;
    for (sb_bytes ids = sb_bytes_from_buffer(&sequence->ids);
         !has_generated_id(sequence) && sb_seqid_decode(&ids, &id);) {
        if (out->count > start) sb_put_char(out, '|');
        sb_seqid_put_fasta(out, &id);
    }
    if (out->count > start && sequence->title.count) sb_put_char(out, ' ');
    sb_put_bytes(out, sequence->title.data, sequence->title.count);
    sb_escape_line(out, start);
}

static void read_original_title(sb_archive_parser *parser, sb_buffer *title) {
    sb_bytes name;
    for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++)
        for (size_t k = 0; sb_archive_next_field(parser, k, &name); k++) {
            if (sb_bytes_equal_string(name, "data") && sb_asn_accept_token(&parser->reader, "os")) {
                title->count = 0;
                sb_asn_read_octets(&parser->reader, title);
            }
            sb_asn_skip_item(&parser->reader);
        }
}

static void read_user_object(sb_archive_parser *parser, sb_buffer *title) {
    bool is_title = false;
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "type") && sb_asn_accept_token(&parser->reader, "str"))
            is_title = sb_bytes_equal_string(sb_archive_read_text(parser), SB_TITLE_OBJECT_TYPE);
        else if (is_title && sb_bytes_equal_string(name, "data"))
            read_original_title(parser, title);
        else
            sb_asn_skip_item(&parser->reader);
    }
}

static void read_descriptors(sb_archive_parser *parser, sb_buffer *title) {
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "title") && !title->count)
            sb_asn_read_string(&parser->reader, title);
        else if (sb_bytes_equal_string(name, "user"))
            read_user_object(parser, title);
        else
            sb_asn_skip_item(&parser->reader);
    }
}

/* Gaps and invalid codes become X or N. */
static void put_code(sb_buffer *letters, int code, bool is_protein) {
    const bool is_valid =
        code > 0 && code < (is_protein ? SB_RESIDUE_CODE_COUNT : SB_BASE_CODE_COUNT);
    sb_put_char(letters, (char)(is_valid ? code : is_protein ? SB_RESIDUE_X : SB_BASE_N));
}

static void read_letters(sb_archive_parser *parser, bool is_protein, sb_buffer *letters) {
    const sb_bytes encoding = sb_asn_read_identifier(&parser->reader);
    if (sb_asn_is_one_of(encoding, is_protein ? "ncbieaa iupacaa" : "iupacna")) {
        const sb_bytes text = sb_archive_read_text(parser);
        for (size_t i = 0; i < text.size; i++)
            put_code(letters, sb_encode_letter((char)toupper(text.data[i]), is_protein),
                     is_protein);
        return;
    }
    if (!sb_asn_is_one_of(encoding, is_protein ? "ncbistdaa" : "ncbi2na ncbi4na"))
        sb_asn_set_error(&parser->reader, "seq-data '%.*s' is not supported for a %s sequence",
                         (int)encoding.size, encoding.data, is_protein ? "protein" : "nucleotide");
    const int bit_count = is_protein ? 8 : sb_bytes_equal_string(encoding, "ncbi4na") ? 4 : 2;
    parser->text.count = 0;
    sb_asn_read_octets(&parser->reader, &parser->text);
    for (size_t i = 0; i < parser->text.count; i++)
        for (int shift = 8 - bit_count; shift >= 0; shift -= bit_count) {
            const int code = (uint8_t)parser->text.data[i] >> shift & ((1 << bit_count) - 1);
            put_code(letters, bit_count == 2 ? 1 << code : code, is_protein);
        }
}

static void read_instance(sb_archive_parser *parser, bool is_protein, sb_buffer *letters) {
    size_t length = 0;
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "length"))
            length = (size_t)sb_asn_read_integer(&parser->reader, 0, INT32_MAX);
        else if (sb_bytes_equal_string(name, "seq-data"))
            read_letters(parser, is_protein, letters);
        else
            sb_asn_skip_item(&parser->reader);
    }
    if (letters->count < length)
        sb_asn_set_error(&parser->reader,
                         "the sequence has length %zu, but seq-data has %zu letters", length,
                         letters->count);
    letters->count = SB_MIN(letters->count, length);
}

static void read_id(sb_archive_parser *parser, sb_archive_sequences *sequences, sb_buffer *ids) {
    const sb_bytes id = sb_archive_read_id(parser);
    sb_put_bytes(ids, id.data, id.size);
    const size_t key = sb_key_set_add(&sequences->ids, id);
    if (key == sequences->indexes.count)
        SB_PUSH(sequences->indexes, (uint32_t)sequences->list.count);
    else
        sequences->indexes.data[key] = UINT32_MAX;
}

static void read_bioseq(sb_archive_parser *parser, bool is_subject) {
    sb_archive_sequences *sequences =
        is_subject ? &parser->archive->subjects : &parser->archive->queries;
    sb_archive_sequence sequence = {};
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "id"))
            for (size_t k = 0; sb_asn_next_item(&parser->reader, k); k++)
                read_id(parser, sequences, &sequence.ids);
        else if (sb_bytes_equal_string(name, "descr"))
            read_descriptors(parser, &sequence.title);
        else if (sb_bytes_equal_string(name, "inst"))
            read_instance(parser, sb_archive_is_protein(parser->archive, is_subject),
                          &sequence.letters);
        else
            sb_asn_skip_item(&parser->reader);
    }
    SB_PUSH(sequences->list, sequence);
}

void sb_archive_read_subjects(sb_archive_parser *parser) {
    for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++) read_bioseq(parser, true);
}

/* Reads a Seq-loc: a whole sequence or an interval. */
static void read_query_location(sb_archive_parser *parser) {
    sb_archive_sequences *queries = &parser->archive->queries;
    sb_archive_sequence query = {};
    sb_bytes name;
    if (sb_bytes_equal_string(sb_asn_read_identifier(&parser->reader), "whole")) {
        read_id(parser, queries, &query.ids);
    } else {
        for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
            if (sb_bytes_equal_string(name, "id"))
                read_id(parser, queries, &query.ids);
            else
                sb_asn_skip_item(&parser->reader);
        }
    }
    SB_PUSH(queries->list, query);
    parser->archive->has_query_ids_only = true;
}

/* Reads the value of the field or alternative `name`, descending into those that lead to a Bioseq.
 */
static void read_query_container(sb_archive_parser *parser, sb_bytes name, int depth) {
    constexpr int MAX_DEPTH = 16;
    if (depth > MAX_DEPTH)
        sb_asn_set_error(&parser->reader, "queries are nested more than %d deep", MAX_DEPTH);
    if (sb_bytes_equal_string(name, "query")) name = sb_asn_read_identifier(&parser->reader);
    parser->archive->has_pssm |= sb_bytes_equal_string(name, "pssm");
    if (sb_bytes_equal_string(name, "seq"))
        read_bioseq(parser, false);
    else if (sb_asn_is_one_of(name, "bioseq-set set seq-set pssm"))
        for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++)
            read_query_container(parser, name, depth + 1);
    else if (sb_bytes_equal_string(name, "seq-loc-list"))
        for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++) read_query_location(parser);
    else if (depth == 0)
        sb_asn_set_error(&parser->reader, "expected bioseq-set, seq-loc-list or pssm");
    else
        sb_asn_skip_item(&parser->reader);
}

void sb_archive_read_queries(sb_archive_parser *parser) {
    read_query_container(parser, sb_asn_read_identifier(&parser->reader), 0);
}

typedef struct {
    uint32_t query_index;
    int frame;
    int64_t start, end;
} masked_range;

typedef SB_ARRAY(masked_range) masked_ranges;

static void read_masked_range(sb_archive_parser *parser, masked_ranges *ranges) {
    masked_range range = {.query_index = UINT32_MAX};
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "from"))
            range.start = sb_asn_read_integer(&parser->reader, 0, INT32_MAX);
        else if (sb_bytes_equal_string(name, "to"))
            range.end = sb_asn_read_integer(&parser->reader, 0, INT32_MAX) + 1;
        else if (sb_bytes_equal_string(name, "id"))
            range.query_index = sb_archive_read_query_id(parser);
        else
            sb_asn_skip_item(&parser->reader);
    }
    if (range.query_index != UINT32_MAX) SB_PUSH(*ranges, range);
}

static void read_locations(sb_archive_parser *parser, masked_ranges *ranges) {
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "packed-int"))
            for (size_t k = 0; sb_asn_next_item(&parser->reader, k); k++)
                read_masked_range(parser, ranges);
        else if (sb_bytes_equal_string(name, "int"))
            read_masked_range(parser, ranges);
        else
            sb_asn_skip_item(&parser->reader);
    }
}

static void read_mask(sb_archive_parser *parser, masked_ranges *ranges) {
    const size_t first = ranges->count;
    int frame = 0;
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "locations"))
            read_locations(parser, ranges);
        else if (sb_asn_accept_token(&parser->reader, "plus"))
            frame = (int)sb_asn_read_integer(&parser->reader, 1, 3);
        else if (sb_asn_accept_token(&parser->reader, "minus"))
            frame = -(int)sb_asn_read_integer(&parser->reader, 1, 3);
        else
            sb_asn_skip_item(&parser->reader);
    }
    for (size_t i = first; i < ranges->count; i++) ranges->data[i].frame = frame;
}

/* The results have a translated query's masks by frame, in whole codons. A base was lowercase if
 * every frame of the searched strands masks it; the other masks are recomputed with SEG. */
static void apply_masks(sb_buffer *letters, const masked_range *ranges, size_t range_count,
                        bool is_by_frame) {
    constexpr unsigned STRAND_FRAMES = 7;
    SB_AUTO_FREE uint8_t *frames = SB_NEW(uint8_t, letters->count);
    unsigned required_frames = is_by_frame ? 0 : 1;
    for (const masked_range *range = ranges; range < ranges + range_count; range++) {
        const int frame = is_by_frame ? range->frame : 0;
        const unsigned bit = frame > 0 ? 1U << (frame - 1) : frame < 0 ? 8U << (-frame - 1) : 1;
        if (is_by_frame) required_frames |= frame < 0 ? STRAND_FRAMES << 3 : STRAND_FRAMES;
        /* See sb_compute_mask_interval. */
        const int64_t end = SB_MIN(range->end + (frame > 0 ? 2 : 0), (int64_t)letters->count);
        for (int64_t i = SB_MAX(range->start - (frame < 0 ? 3 : 0), 0); i < end; i++)
            frames[i] |= (uint8_t)bit;
    }
    for (size_t i = 0; i < letters->count; i++)
        if (frames[i] == required_frames)
            letters->data[i] = (char)(letters->data[i] | SB_LOWER_CASE);
}

void sb_archive_read_masks(sb_archive_parser *parser, bool is_list) {
    sb_archive *archive = parser->archive;
    SB_AUTO_FREE masked_ranges ranges = {};
    for (size_t i = 0; is_list ? sb_asn_next_item(&parser->reader, i) : i == 0; i++)
        read_mask(parser, &ranges);
    archive->has_masks |= ranges.count > 0;
    for (size_t first = 0, end = 0; first < ranges.count; first = end) {
        const uint32_t query_index = ranges.data[first].query_index;
        while (end < ranges.count && ranges.data[end].query_index == query_index) end++;
        apply_masks(&archive->queries.list.data[query_index].letters, ranges.data + first,
                    end - first, is_list && sb_archive_is_translated(archive, false));
    }
}
