#include "engine/db/list_file.h"

#include "engine/seq/line_reader.h"

#include <ctype.h>

static sb_bytes strip_comment(sb_bytes line) {
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] == '#' && (!i || isspace(line.data[i - 1]))) line.size = i;
    return sb_bytes_trim(line);
}

/* Reads the current line into `line`, leaving `lines` at that line's last chunk. */
static sb_status read_whole_line(sb_line_reader *lines, sb_buffer *line, sb_error *err) {
    for (line->count = 0; lines->text;) {
        if (memchr(lines->text, '\0', lines->size))
            return sb_line_reader_fail(lines, err, "this is not a plain text file");
        sb_put_bytes(line, lines->text, lines->size);
        if (!lines->continues) break;
        SB_TRY(sb_line_reader_advance(lines, err));
    }
    return SB_OK;
}

static sb_status process_lines(sb_line_reader *lines, sb_buffer *buffer,
                               sb_line_handler *handle_line, void *state, sb_error *err) {
    while (lines->text) {
        SB_TRY(read_whole_line(lines, buffer, err));
        sb_bytes line = strip_comment(sb_bytes_from_buffer(buffer));
        const char *error_message = line.size ? handle_line(state, line) : nullptr;
        if (error_message) return sb_line_reader_fail(lines, err, "%s", error_message);
        if (lines->text) SB_TRY(sb_line_reader_advance(lines, err));
    }
    return SB_OK;
}

sb_status sb_list_file_read(const char *path, sb_line_handler *handle_line, void *state,
                            sb_error *err) {
    sb_line_reader lines;
    SB_AUTO_FREE sb_buffer buffer = {};
    sb_status status = sb_line_reader_open(&lines, path, err);
    if (status == SB_OK) status = process_lines(&lines, &buffer, handle_line, state, err);
    sb_line_reader_close(&lines);
    return status;
}

bool sb_taxid_parse(sb_bytes token, uint32_t *taxid) {
    int64_t number = sb_bytes_parse_decimal(token);
    *taxid = (uint32_t)number;
    return number >= 0 && number <= INT32_MAX;
}
