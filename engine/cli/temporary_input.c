#include "engine/cli/temporary_input.h"

#include "engine/base/file.h"
#include "engine/cli/arguments.h"

#include <ctype.h>

sb_status sb_create_temporary_input(sb_invocation *invocation, const sb_buffer *contents,
                                    const char **path, sb_error *err) {
    const char *directory =
        sb_get_temporary_directory(sb_arguments_find_value(&invocation->arguments, "scratch"));
    int fd;
    SB_TRY(sb_create_temporary_file(directory, &fd, err));
    SB_PUSH(invocation->temporary_fds, fd);
    sb_buffer name = {};
    sb_put_format(&name, "/dev/fd/%d", fd);
    *path = sb_buffer_get_string(&name);
    SB_PUSH(invocation->imported_values, name.data);
    return sb_pwrite_all(fd, contents->data, contents->count, 0)
               ? SB_OK
               : sb_set_write_error(directory, SB_EOUTPUT, err);
}

sb_status sb_create_temporary_fasta(sb_invocation *invocation,
                                    const sb_archive_sequences *sequences, bool is_protein,
                                    const char **path, sb_error *err) {
    SB_AUTO_FREE sb_buffer fasta = {};
    for (size_t i = 0; i < sequences->list.count; i++) {
        const sb_archive_sequence *sequence = &sequences->list.data[i];
        sb_put_char(&fasta, '>');
        sb_archive_put_defline(&fasta, sequence);
        sb_put_char(&fasta, '\n');
        for (size_t k = 0; k < sequence->letters.count; k++) {
            const uint8_t code = (uint8_t)sequence->letters.data[k];
            const int letter =
                (is_protein ? SB_RESIDUE_LETTERS : SB_BASE_LETTERS)[code & ~SB_LOWER_CASE];
            sb_put_char(&fasta, (char)(code & SB_LOWER_CASE ? tolower(letter) : letter));
        }
        sb_put_char(&fasta, '\n');
    }
    return sb_create_temporary_input(invocation, &fasta, path, err);
}
