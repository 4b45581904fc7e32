#include "engine/db/write/mask_data.h"

#include "engine/db/mask_catalog.h"
#include "engine/seq/input_stream.h"
#include "engine/serial/ber.h"

#include <errno.h>

constexpr int READ_SIZE = 1 << 20;
constexpr int MAX_POSITION = INT32_MAX - 1;

#define INVALID_INTERVAL "an interval needs an id, and 0 <= from <= to"
#define INVALID_LOCATION "a mask must be an int or a packed-int"

typedef struct {
    sb_mask_data *data;
    sb_asn_reader text;
    sb_buffer id, previous_id, key; /* the IDs are BER-encoded */
    uint32_t previous_key;
} parser_state;

sb_bytes sb_mask_data_build_key(const sb_seqid *id, sb_buffer *scratch) {
    scratch->count = 0;
    sb_put_seqid_keys(scratch, id);
    sb_bytes keys = sb_bytes_from_buffer(scratch);
    return sb_bytes_split(&keys, '\n');
}

/* `from` and `to` are inclusive. Returns false if they or `encoded_id` are invalid. */
static bool add_interval(parser_state *parser, int64_t from, int64_t to, sb_bytes encoded_id) {
    if (from < 0 || to < from || to > MAX_POSITION || !encoded_id.size) return false;
    sb_mask_data *data = parser->data;
    if (!sb_bytes_equal(encoded_id, sb_bytes_from_buffer(&parser->previous_id))) {
        parser->previous_id.count = 0;
        sb_put_bytes(&parser->previous_id, encoded_id.data, encoded_id.size);
        sb_seqid id;
        if (!sb_seqid_decode(&encoded_id, &id)) return false;
        parser->previous_key =
            (uint32_t)sb_key_set_add(&data->ids, sb_mask_data_build_key(&id, &parser->key));
    }
    SB_PUSH(data->intervals, (sb_mask_interval){parser->previous_key, data->file_count,
                                                (uint32_t)from, (uint32_t)to + 1});
    return true;
}

/* The BER functions return nullptr, or the cause of an error. */
static const char *decode_location(parser_state *parser, sb_ber_value location) {
    sb_bytes intervals = location.contents;
    if (location.tag != SB_BER_FIELD + SB_LOCATION_INTERVAL &&
        (location.tag != SB_BER_FIELD + SB_LOCATION_PACKED ||
         !sb_ber_expect_tag(&location.contents, SB_BER_SEQUENCE, &intervals)))
        return INVALID_LOCATION;
    while (intervals.size) {
        enum { FROM, TO, STRAND, ID, FIELD_COUNT };
        sb_bytes fields[FIELD_COUNT];
        int64_t from, to;
        if (!sb_ber_read_fields(&intervals, fields, FIELD_COUNT) ||
            !sb_ber_read_integer(&fields[FROM], &from) || !sb_ber_read_integer(&fields[TO], &to) ||
            !add_interval(parser, from, to, fields[ID]))
            return INVALID_INTERVAL;
    }
    return nullptr;
}

static const char *decode_list(parser_state *parser, sb_bytes *input, bool *has_more) {
    enum { MASKS, MORE, FIELD_COUNT };
    sb_bytes fields[FIELD_COUNT], locations;
    sb_ber_value more, location;
    if (!sb_ber_read_fields(input, fields, FIELD_COUNT) ||
        !sb_ber_expect_tag(&fields[MASKS], SB_BER_SEQUENCE, &locations) ||
        !sb_ber_read_value(&fields[MORE], &more) || more.contents.size != 1)
        return "a Blast-mask-list is truncated or corrupt";
    *has_more = more.contents.data[0];
    const char *cause = nullptr;
    while (locations.size && !cause)
        cause = sb_ber_read_value(&locations, &location) ? decode_location(parser, location)
                                                         : INVALID_LOCATION;
    return cause;
}

static const char *decode_info(parser_state *parser, sb_bytes input) {
    enum { ID, PROGRAM, OPTIONS, LIST, FIELD_COUNT };
    sb_bytes fields[FIELD_COUNT], options;
    if (!sb_ber_read_fields(&input, fields, FIELD_COUNT) ||
        !sb_ber_read_integer(&fields[PROGRAM], &parser->data->program) ||
        !sb_ber_expect_tag(&fields[OPTIONS], SB_BER_STRING, &options))
        return "the Blast-db-mask-info is truncated or corrupt";
    sb_put_bytes(&parser->data->options, options.data, options.size);
    bool has_more;
    const char *cause = decode_list(parser, &fields[LIST], &has_more);
    while (!cause && has_more) cause = decode_list(parser, &input, &has_more);
    return !cause && input.size ? "unexpected data after the last Blast-mask-list" : cause;
}

static void read_interval(parser_state *parser) {
    sb_asn_reader *reader = &parser->text;
    int64_t from = -1, to = -1;
    parser->id.count = 0;
    for (size_t i = 0; sb_asn_next_item(reader, i); i++)
        if (sb_asn_accept_token(reader, "from"))
            from = sb_asn_read_integer(reader, 0, MAX_POSITION);
        else if (sb_asn_accept_token(reader, "to"))
            to = sb_asn_read_integer(reader, 0, MAX_POSITION);
        else if (sb_asn_accept_token(reader, "id"))
            sb_seqid_read(reader, &parser->id);
        else
            sb_asn_skip_item(reader);
    if (!add_interval(parser, from, to, sb_bytes_from_buffer(&parser->id)))
        sb_asn_set_error(reader, INVALID_INTERVAL);
}

static void read_location(parser_state *parser) {
    sb_asn_reader *reader = &parser->text;
    if (sb_asn_accept_token(reader, "int"))
        read_interval(parser);
    else if (sb_asn_accept_token(reader, "packed-int"))
        for (size_t i = 0; sb_asn_next_item(reader, i); i++) read_interval(parser);
    else
        sb_asn_set_error(reader, INVALID_LOCATION);
}

/* Returns whether another list follows. */
static bool read_list(parser_state *parser) {
    sb_asn_reader *reader = &parser->text;
    bool has_more = false;
    for (size_t i = 0; sb_asn_next_item(reader, i); i++)
        if (sb_asn_accept_token(reader, "masks"))
            for (size_t k = 0; sb_asn_next_item(reader, k); k++) read_location(parser);
        else if (sb_asn_accept_token(reader, "more"))
            has_more = sb_bytes_equal_string(sb_asn_read_identifier(reader), "TRUE");
        else
            sb_asn_set_error(reader, "expected masks or more");
    return has_more;
}

static int64_t read_program(sb_asn_reader *reader) {
    for (int program = SB_MASK_PROGRAM_DUST; program <= SB_MASK_PROGRAM_REPEAT; program += 10)
        if (sb_asn_accept_token(reader, sb_mask_program_get_name(program))) return program;
    sb_asn_skip_item(reader);
    return SB_MASK_PROGRAM_OTHER;
}

static bool accept_assignment(sb_asn_reader *reader, const char *type_name) {
    return sb_asn_accept_token(reader, type_name) && sb_asn_accept_token(reader, "::=");
}

static void read_info(parser_state *parser) {
    sb_asn_reader *reader = &parser->text;
    if (!accept_assignment(reader, "Blast-db-mask-info"))
        sb_asn_set_error(reader, "expected Blast-db-mask-info; write the masks with -outfmt "
                                 "maskinfo_asn1_bin or maskinfo_asn1_text");
    bool has_more = false;
    for (size_t i = 0; sb_asn_next_item(reader, i); i++)
        if (sb_asn_accept_token(reader, "algo-program"))
            parser->data->program = read_program(reader);
        else if (sb_asn_accept_token(reader, "algo-options"))
            sb_asn_read_string(reader, &parser->data->options);
        else if (sb_asn_accept_token(reader, "masks"))
            has_more = read_list(parser);
        else
            sb_asn_skip_item(reader);
    while (has_more) {
        if (!accept_assignment(reader, "Blast-mask-list"))
            sb_asn_set_error(reader, "expected a Blast-mask-list after 'more TRUE'");
        has_more = read_list(parser);
    }
    sb_asn_expect_end(reader);
}

/* Returns `contents` as a string without carriage returns and a byte-order mark. */
static const char *normalize_text(sb_buffer *contents) {
    size_t length = 0;
    for (size_t i = 0; i < contents->count; i++)
        if (contents->data[i] != '\r') contents->data[length++] = contents->data[i];
    contents->count = length;
    const char *text = sb_buffer_get_string(contents);
    return strncmp(text, "\xEF\xBB\xBF", 3) ? text : text + 3;
}

sb_status sb_mask_data_parse(sb_mask_data *data, sb_buffer *contents, const char *path,
                             sb_error *err) {
    parser_state parser = {.data = data};
    data->program = SB_MASK_PROGRAM_OTHER;
    data->options.count = 0;
    sb_status status = SB_OK;
    if (contents->count && contents->data[0] == SB_BER_SEQUENCE) {
        const char *cause = decode_info(&parser, sb_bytes_from_buffer(contents));
        if (cause) status = sb_fail(err, SB_EINPUT, "%s: %s", path, cause);
    } else {
        parser.text = (sb_asn_reader){
            .file_name = path, .cursor = normalize_text(contents), .line_number = 1, .err = err};
        read_info(&parser);
        if (parser.text.has_failed) status = SB_EINPUT;
    }
    data->file_count++;
    free(parser.id.data);
    free(parser.previous_id.data);
    free(parser.key.data);
    return status;
}

sb_status sb_mask_data_read_file(sb_mask_data *data, const char *path, sb_error *err) {
    sb_input_stream *stream = sb_input_stream_open(path);
    if (!stream) return sb_fail(err, SB_EINPUT, "cannot open %s: %s", path, strerror(errno));
    SB_AUTO_FREE sb_buffer contents = {};
    for (size_t size = 1; size; contents.count -= READ_SIZE - size)
        size = sb_input_stream_read(stream, sb_buffer_extend(&contents, READ_SIZE), READ_SIZE);
    const char *cause = sb_input_stream_get_error(stream);
    if (cause) sb_error_set(err, "%s: %s", path, cause);
    sb_input_stream_close(stream);
    return cause ? SB_EINPUT : sb_mask_data_parse(data, &contents, path, err);
}

void sb_mask_data_release(sb_mask_data *data) {
    sb_key_set_release(&data->ids);
    free(data->intervals.data);
    free(data->options.data);
}
