#include "engine/pssm/input_pssm.h"

#include "engine/seq/line_reader.h"

static sb_status read_text(sb_line_reader *lines, sb_buffer *text, sb_error *err) {
    while (lines->text) {
        if (memchr(lines->text, 0, lines->size))
            return sb_line_reader_fail(lines, err, "the file is binary: only text is supported");
        sb_put_bytes(text, lines->text, lines->size);
        if (!lines->continues) sb_put_char(text, '\n');
        SB_TRY(sb_line_reader_advance(lines, err));
    }
    return SB_OK;
}

sb_status sb_read_text_file(const char *path, sb_buffer *text, sb_buffer *name, sb_error *err) {
    sb_line_reader lines;
    sb_status status = sb_line_reader_open(&lines, path, err);
    if (status == SB_OK) status = read_text(&lines, text, err);
    if (status == SB_OK && name) sb_put_text(name, lines.name);
    sb_line_reader_close(&lines);
    return status;
}

sb_status sb_input_pssm_read(const sb_scoring_model *model, const sb_psi_options *psi,
                             sb_input_pssm *input, sb_error *err) {
    SB_AUTO_FREE sb_buffer text = {}, name = {};
    *input = (sb_input_pssm){};
    SB_TRY(sb_read_text_file(psi->in_msa ? psi->in_msa : psi->in_pssm, &text, &name, err));
    return (psi->in_msa ? sb_msa_parse : sb_pssm_parse)(
        sb_buffer_get_string(&name), sb_buffer_get_string(&text), model, psi, input, err);
}

void sb_input_pssm_release(sb_input_pssm *input) {
    free(input->title.data);
    free(input->pssm);
}
