#include "engine/format/titles.h"

#include "engine/base/bytes.h"
#include "engine/serial/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

/* Removes leading provenance tags such as "TPA:". BLAST+ tests each tag once, in this order. */
static sb_bytes strip_prefix_tags(sb_bytes title) {
    static const char *const tags[] = {"MAG ",
                                       "MAG:",
                                       "TPA:",
                                       "TPA_exp:",
                                       "TPA_inf:",
                                       "TPA_reasm:",
                                       "TPA_asm:",
                                       "TSA:",
                                       "UNVERIFIED_ORG:",
                                       "UNVERIFIED_ASMBLY:",
                                       "UNVERIFIED_CONTAM:",
                                       "UNVERIFIED:"};
    for (size_t i = 0; i < countof(tags); i++) {
        size_t length = strlen(tags[i]);
        if (title.size < length || strncasecmp((const char *)title.data, tags[i], length) != 0)
            continue;
        sb_bytes_take_prefix(&title, length);
        title = sb_bytes_trim(title);
    }
    return title;
}

/* Appends the byte `next` to the title that begins at offset `start`, normalizing the whitespace
 * around punctuation. */
static void put_normalized_char(sb_buffer *out, size_t start, char next) {
    int previous = out->count > start ? out->data[out->count - 1] : 0;
    if (next == ' ' && (!previous || previous == ' ' || previous == '(')) return;
    if (previous == ' ' && next == ')') out->count--;
    if (previous == ' ' && (next == ',' || next == ';')) {
        out->data[out->count - 1] = next;
        next = ' ';
    }
    if (previous == ',' && next == ',') next = ' ';
    sb_put_char(out, next);
}

void sb_put_normalized_title(sb_buffer *out, const sb_defline *defline, bool is_protein) {
    sb_bytes title = strip_prefix_tags(defline->title);
    size_t start = out->count;
    for (size_t i = 0; i < title.size; i++)
        put_normalized_char(out, start, (char)SB_MAX(title.data[i], ' '));
    while (out->count > start && strchr(" .,;~", out->data[out->count - 1])) out->count--;
    if (out->count == start && is_protein) sb_put_text(out, "unnamed protein product");
}

void sb_put_normalized_query_title(sb_buffer *out, const sb_query_report *query_report) {
    sb_put_normalized_title(out, &query_report->query_defline,
                            query_report->search->scoring.program->query == SB_SEQUENCE_PROTEIN);
}

void sb_put_subject_title(sb_buffer *out, const sb_query_report *query_report,
                          const sb_defline *defline) {
    if (query_report->search->database.subject)
        sb_put_normalized_title(
            out, defline, query_report->search->scoring.program->subject == SB_SEQUENCE_PROTEIN);
    else
        sb_put_title(out, defline);
}

/* An untitled nucleotide sequence is named by its ordinal; an untitled protein by the default
 * title. */
static bool is_named_by_number(const sb_query_report *query_report, const sb_defline *defline) {
    sb_bytes title = defline->title;
    return query_report->search->scoring.program->subject != SB_SEQUENCE_PROTEIN &&
           !sb_take_id_token(&title).size;
}

void sb_put_subject_id(sb_buffer *out, const sb_query_report *query_report,
                       const sb_defline *defline, sb_id_format form) {
    const bool has_database = query_report->search->database.db;
    if (defline->parsed || form == SB_ID_GI ||
        (has_database &&
         (form == SB_ID_STORED_ACC || !is_named_by_number(query_report, defline)))) {
        sb_put_id(out, defline, form);
    } else if (!has_database) {
        if (form == SB_ID_STORED_ACC || is_named_by_number(query_report, defline))
            sb_put_subject_number(out, query_report->hit->key.oid);
        else
            sb_put_id(out, defline, SB_ID_SEQID);
    } else if (form == SB_ID_ACC || form == SB_ID_ACCVER) {
        sb_put_format(out, "BL_ORD_ID:%u", defline->ordinal);
    } else {
        sb_put_id(out, defline, SB_ID_STORED);
    }
}

void sb_put_short_subject_id(sb_buffer *out, const sb_search_description *search,
                             const sb_defline *defline, sb_id_format form) {
    sb_id_storage storage;
    int64_t gi;
    const sb_seqid id = defline->parsed ? sb_defline_get_best_id(defline, &gi)
                                        : sb_get_subject_reference_id(search, defline, &storage);
    if (form != SB_ID_GI && (!defline->parsed || id.kind == SB_SEQID_GENERAL))
        sb_seqid_put_tag(out, &id);
    else
        sb_put_id(out, defline, form);
}

static sb_seqid generate_id(const char *prefix, uint64_t index, sb_id_storage *storage) {
    snprintf(storage->text, sizeof storage->text, "%s_%" PRIu64, prefix, index + 1);
    return (sb_seqid){SB_SEQID_LOCAL, .accession = sb_bytes_from_string(storage->text)};
}

sb_seqid sb_get_query_reference_id(const sb_defline *defline, uint64_t record_index,
                                   sb_id_storage *storage) {
    return defline->parsed ? sb_defline_get_reference_id(defline)
                           : generate_id("Query", record_index, storage);
}

sb_seqid sb_get_subject_reference_id(const sb_search_description *search, const sb_defline *defline,
                                     sb_id_storage *storage) {
    if (!defline->parsed && !search->database.db)
        return generate_id("Subject", defline->ordinal, storage);
    sb_seqid id = sb_defline_get_reference_id(defline);
    if (!defline->parsed)
        id.number = defline->ordinal; /* the stored ordinal may be relative to a volume */
    return id;
}

void sb_truncate_with_ellipsis(sb_buffer *out, size_t start, size_t width) {
    if (out->count <= start + width) return;
    out->count = start + width - strlen("...");
    while (out->count > start && (out->data[out->count] & 0xC0) == 0x80)
        out->count--; /* do not split UTF-8 */
    sb_put_text(out, "...");
}

void sb_put_subject_number(sb_buffer *out, uint64_t oid) {
    sb_put_text(out, "Subject_");
    sb_put_integer(out, (int64_t)oid + 1);
}

/* Consumes one character or one XML entity from *text, and returns the decoded character. */
static char decode_character(const char **text) {
    static const char characters[] = "&<>\"'";
    const char *entities = "&amp; &lt; &gt; &quot; &apos;";
    sb_bytes entity;
    for (size_t i = 0; **text == '&' && sb_read_token(&entities, &entity); i++) {
        if (strncmp(*text, (const char *)entity.data, entity.size) != 0) continue;
        *text += entity.size;
        return characters[i];
    }
    return *(*text)++;
}

void sb_decode_xml_entities(sb_buffer *out, size_t start) {
    const char *text = sb_buffer_get_string(out) + start;
    for (out->count = start; *text;) out->data[out->count++] = decode_character(&text);
}

constexpr int LINE_WIDTH = 68;

/* Returns the length of the first line of `text`, which is longer than LINE_WIDTH. */
static size_t find_line_break(const char *text) {
    for (size_t index = LINE_WIDTH; index > 0; index--)
        if (text[index] == ' ') return index;
    for (size_t index = LINE_WIDTH; index > 1; index--)
        if (text[index - 1] == ',' || text[index - 1] == '-') return index;
    size_t index = LINE_WIDTH;
    while (index > LINE_WIDTH - 3 && (text[index] & 0xC0) == 0x80) index--; /* do not split UTF-8 */
    return index;
}

void sb_put_wrapped_text(sb_buffer *out, const char *text) {
    while (strnlen(text, LINE_WIDTH + 1) > LINE_WIDTH) {
        size_t length = find_line_break(text);
        sb_put_bytes(out, text, length);
        sb_put_char(out, '\n');
        text += length + strspn(text + length, " ");
    }
    sb_put_text(out, text);
}
