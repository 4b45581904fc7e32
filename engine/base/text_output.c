#include "engine/base/text_output.h"

#include "engine/base/file.h"

sb_status sb_text_output_open(sb_text_output *output, const char *path, sb_error *err) {
    bool is_stdout = !path || strcmp(path, "-") == 0;
    output->name = is_stdout ? "standard output" : path;
    output->file = is_stdout ? stdout : fopen(path, "we");
    return output->file ? SB_OK : sb_set_write_error(output->name, SB_EOUTPUT, err);
}

static bool write_text(sb_text_output *output) {
    size_t size = output->text.count;
    output->text.count = 0;
    return (!size || fwrite(output->text.data, size, 1, output->file) == 1) &&
           fflush(output->file) == 0;
}

sb_status sb_text_output_flush(sb_text_output *output, sb_error *err) {
    return write_text(output) ? SB_OK : sb_set_write_error(output->name, SB_EOUTPUT, err);
}

sb_status sb_text_output_close(sb_text_output *output, sb_status status, sb_error *err) {
    if (output->file) {
        bool is_written = write_text(output);
        if (output->file != stdout && fclose(output->file) != 0) is_written = false;
        if (!is_written && status == SB_OK)
            status = sb_set_write_error(output->name, SB_EOUTPUT, err);
    }
    free(output->text.data);
    return status;
}
