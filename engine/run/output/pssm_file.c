#include "engine/run/output/pssm_file.h"

#include "engine/base/file.h"

typedef struct {
    uint32_t form, number;
} file_header;

static const file_header *get_header(const sb_buffer *file) {
    return (const file_header *)file->data;
}

void sb_pssm_files_add(sb_pssm_files *files, const sb_search_options *options, sb_pssm_format form,
                       uint32_t pssm_number, const char *text, size_t length) {
    size_t index = options->psi.save_each ? files->count : 0;
    while (index < files->count && get_header(&files->data[index])->form != form) index++;
    if (index == files->count) SB_PUSH(*files, (sb_buffer){});
    sb_buffer *file = &files->data[index];
    file->count = 0;
    sb_put_bytes(file, &(file_header){form, pssm_number}, sizeof(file_header));
    sb_put_bytes(file, text, length);
}

void sb_append_pssm_path(sb_buffer *out, const sb_search_options *options, sb_pssm_format form,
                         uint32_t pssm_number) {
    const char *name = options->psi.out[form];
    sb_put_text(out, name);
    if (options->psi.save_each && strcmp(name, "-") != 0) sb_put_format(out, ".%u", pssm_number);
}

sb_status sb_pssm_file_write(const sb_buffer *file, const sb_search_options *options,
                             sb_error *err) {
    const sb_buffer text = {file->data + sizeof(file_header), file->count - sizeof(file_header), 0};
    sb_buffer name = {};
    sb_append_pssm_path(&name, options, (sb_pssm_format)get_header(file)->form,
                        get_header(file)->number);
    const char *path = sb_buffer_get_string(&name);
    sb_status status =
        strcmp(path, "-") ? sb_write_file(path, &text, err) : sb_write_stdout(&text, err);
    free(name.data);
    return status;
}
