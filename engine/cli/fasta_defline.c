#include "engine/cli/fasta_defline.h"

#include "engine/format/titles.h"

#include <inttypes.h>

void sb_put_long_id(sb_buffer *out, const sb_defline *defline, bool with_gi) {
    int64_t gi = 0;
    sb_seqid id = sb_defline_get_best_id(defline, &gi);
    if (with_gi && gi && id.kind != SB_SEQID_GI) sb_put_format(out, "gi|%" PRId64 "|", gi);
    if (defline->parsed)
        sb_seqid_put_fasta(out, &id);
    else
        sb_put_id(out, defline, SB_ID_STORED);
}

static void put_range(sb_buffer *out, sb_entry_range range) {
    if (range.end && range.is_minus_strand)
        sb_put_format(out, ":c%u-%u", range.end, range.start + 1);
    if (range.end && !range.is_minus_strand)
        sb_put_format(out, ":%u-%u", range.start + 1, range.end);
}

/* Appends *text up to the first `marker`, and removes both from *text. Returns whether `marker`
 * was found. */
static bool copy_until_marker(sb_buffer *out, sb_bytes *text, const char *marker) {
    const uint8_t *found =
        text->size ? memmem(text->data, text->size, marker, strlen(marker)) : nullptr;
    sb_bytes before = sb_bytes_take_prefix(text, found ? (size_t)(found - text->data) : text->size);
    sb_put_bytes(out, before.data, before.size);
    sb_bytes_take_prefix(text, found ? strlen(marker) : 0);
    return found;
}

/* Appends the label of the ids in `token`, or returns false if `token` has no type prefix. */
static bool put_embedded_id(sb_buffer *out, sb_bytes token) {
    sb_seqid ids[SB_MAX_SEQIDS];
    size_t id_count = sb_seqid_parse(token, true, ids);
    if (!memchr(token.data, '|', token.size) || sb_bytes_equal(ids->accession, token)) return false;
    SB_AUTO_FREE sb_buffer encoded = {};
    for (size_t i = 0; i < id_count; i++) sb_seqid_encode(&encoded, &ids[i]);
    sb_put_id(out, &(sb_defline){.ids = sb_bytes_from_buffer(&encoded), .parsed = true},
              SB_ID_LABEL);
    return true;
}

/* A title that came from a dump of merged sequences holds further deflines, each after " >". BLAST+
 * prints them like stored ones. */
static void put_merged_title(sb_buffer *out, sb_bytes title, const char *separator) {
    while (copy_until_marker(out, &title, " >")) {
        const size_t separator_offset = out->count;
        sb_bytes rest = title, token = sb_take_id_token(&rest);
        sb_put_text(out, separator);
        if (token.size && token.data == title.data && put_embedded_id(out, token)) {
            title = rest;
        } else {
            out->count = separator_offset;
            sb_put_text(out, " >");
        }
    }
}

static void put_short_defline(sb_buffer *out, const sb_defline *defline, sb_entry_range range,
                              const char *separator) {
    sb_bytes title = defline->title;
    if (!defline->parsed) {
        sb_take_id_token(&title);
        sb_put_bytes(out, defline->title.data, defline->title.size - title.size);
        put_range(out, range);
        sb_put_bytes(out, title.data, title.size);
        return;
    }
    int64_t gi = 0;
    sb_put_id(out, defline, SB_ID_LABEL);
    put_range(out, range);
    sb_put_char(out, ' ');
    if (sb_defline_get_best_id(defline, &gi).kind == SB_SEQID_LOCAL)
        sb_put_bytes(out, title.data, title.size);
    else
        put_merged_title(out, title, separator);
}

/* BLAST+ joins the deflines into one title, normalizes it, and then uses Ctrl-A only before a gi.
 */
static void put_long_deflines(sb_buffer *out, const sb_defline_list *deflines, sb_entry_range range,
                              const char *separator) {
    SB_AUTO_FREE sb_buffer joined = {}, normalized = {};
    for (size_t i = 0; i < deflines->count; i++) {
        const sb_defline *defline = &deflines->data[i];
        if (i) {
            sb_put_text(&joined, " >");
            sb_put_long_id(&joined, defline, true);
            sb_put_char(&joined, ' ');
        }
        sb_put_bytes(&joined, defline->title.data, defline->title.size);
    }
    sb_put_normalized_title(&normalized, &(sb_defline){.title = sb_bytes_from_buffer(&joined)},
                            false);
    sb_put_long_id(out, deflines->data, true);
    put_range(out, range);
    if (normalized.count) sb_put_char(out, ' ');
    for (sb_bytes title = sb_bytes_from_buffer(&normalized);
         copy_until_marker(out, &title, " >gi|");)
        sb_put_format(out, "%sgi|", separator);
}

void sb_put_fasta_defline(sb_buffer *out, const sb_blastdbcmd_options *options,
                          const sb_defline_list *deflines, sb_entry_range range) {
    const char *separator = options->ctrl_a ? "\1" : " >";
    sb_put_char(out, '>');
    if (options->long_seqids) {
        put_long_deflines(out, deflines, range, separator);
        return;
    }
    for (size_t i = 0; i < deflines->count; i++) {
        if (i) sb_put_text(out, separator);
        put_short_defline(out, &deflines->data[i], i ? (sb_entry_range){} : range, separator);
    }
}
