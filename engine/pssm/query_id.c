#include "engine/pssm/query_id.h"

#include "engine/db/defline.h"

#include <inttypes.h>

static const char generated_prefix[] = "Query_";

static void write_parsed_id(sb_writer *writer, sb_bytes id_token) {
    sb_seqid ids[SB_MAX_SEQIDS];
    sb_buffer encoded = {};
    const size_t id_count = sb_seqid_parse(id_token, true, ids);
    for (size_t i = 0; i < id_count; i++) sb_seqid_encode(&encoded, &ids[i]);
    sb_seqid id = sb_defline_get_reference_id(&(sb_defline){.ids = sb_bytes_from_buffer(&encoded)});
    id.has_release = !id.number; /* as in BLAST+'s PSSM files */
    sb_seqid_write(writer, &id);
    free(encoded.data);
}

void sb_query_id_write(sb_writer *writer, const sb_sequence *query, bool parse_deflines) {
    sb_bytes title = sb_bytes_from_string(query->title), id_token = {};
    if (parse_deflines) {
        title = sb_bytes_trim(title);
        id_token = sb_take_id_token(&title);
        title = sb_bytes_trim(title);
    }
    sb_writer_open_container(writer, "id", SB_SEQUENCE_OF);
    if (id_token.size) {
        write_parsed_id(writer, id_token);
    } else {
        SB_AUTO_FREE sb_buffer name = {};
        sb_put_format(&name, "%s%" PRIu64, generated_prefix, query->record_index + 1);
        sb_seqid_write(writer,
                       &(sb_seqid){SB_SEQID_LOCAL, .accession = sb_bytes_from_buffer(&name)});
    }
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    if (title.size || parse_deflines) {
        sb_writer_open_container(writer, "descr", SB_SEQUENCE_OF);
        sb_write_bytes(writer, "title", title);
        sb_writer_close_container(writer, SB_SEQUENCE_OF);
    }
}

void sb_query_id_put_token(sb_buffer *out, sb_bytes ids, bool parse_deflines) {
    if (!ids.size) return;
    const sb_defline defline = {.ids = ids, .parsed = true};
    int64_t gi;
    const sb_seqid id = sb_defline_get_best_id(&defline, &gi);
    const size_t prefix_length = strlen(generated_prefix);
    const bool is_generated = id.accession.size >= prefix_length &&
                              !memcmp(id.accession.data, generated_prefix, prefix_length);
    /* Without "lcl|", a local id that resembles an accession would be parsed as one. */
    if (parse_deflines && id.kind == SB_SEQID_LOCAL)
        sb_seqid_put_fasta(out, &id);
    else if (!is_generated)
        sb_put_id(out, &defline, parse_deflines ? SB_ID_SEQID : SB_ID_ACCVER);
}
