/* Loads the initial query and PSSM of a PSI-BLAST search from -in_pssm or -in_msa. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/pssm/psi_options.h"
#include "engine/pssm/pssm.h"

typedef struct {
    sb_buffer title;
    sb_pssm *pssm;
    bool lacks_target_frequencies; /* the file has scores but no freqRatios */
} sb_input_pssm;

/* Both parse the untrusted `text`, whose lines end in '\n', and return SB_EINPUT if it is
 * malformed. `file_name` is for error messages. Call sb_input_pssm_release() even on failure. */
sb_status sb_pssm_parse(const char *file_name, const char *text, const sb_scoring_model *model,
                        const sb_psi_options *psi, sb_input_pssm *input, sb_error *err);
sb_status sb_msa_parse(const char *file_name, const char *text, const sb_scoring_model *model,
                       const sb_psi_options *psi, sb_input_pssm *input, sb_error *err);

/* Appends the lines of the plain or compressed file `path` to `text`, each ending in '\n', and its
 * name for error messages to the optional `name`. */
sb_status sb_read_text_file(const char *path, sb_buffer *text, sb_buffer *name, sb_error *err);

/* Reads and parses the file of -in_pssm or -in_msa. */
sb_status sb_input_pssm_read(const sb_scoring_model *model, const sb_psi_options *psi,
                             sb_input_pssm *input, sb_error *err);
void sb_input_pssm_release(sb_input_pssm *input);
