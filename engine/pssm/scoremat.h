/* The contents of a scoremat: NCBI's PssmWithParameters in ASN.1 text notation, as psiblast
 * -out_pssm writes it and as CDD's .smp files have it. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/pssm/pssm.h"

typedef enum {
    SB_SCOREMAT_OBSERVED_FREQUENCIES,
    SB_SCOREMAT_TARGET_FREQUENCIES,
    SB_SCOREMAT_SCORES,
    SB_SCOREMAT_INFORMATION_CONTENT,
    SB_SCOREMAT_RELATIVE_WEIGHT,
    SB_SCOREMAT_SIGMA,
    SB_SCOREMAT_BLOCK_LENGTH,
    SB_SCOREMAT_MATCHING_SEQUENCES,
    SB_SCOREMAT_OBSERVATIONS,
    SB_SCOREMAT_LIST_COUNT
} sb_scoremat_list;

/* A field that the file lacks is 0 or empty, except as noted. */
typedef struct {
    size_t alphabet_size, column_count;
    bool is_row_major;
    sb_buffer ids; /* BER-encoded */
    sb_buffer title, query;
    uint32_t taxid;
    SB_ARRAY(double) lists[SB_SCOREMAT_LIST_COUNT];
    int32_t scale; /* of the scores; 1 if absent */
    double karlin_k, word_threshold;
    const sb_matrix_data *matrix;
    int32_t gap_open, gap_extend;
} sb_scoremat;

/* Parses the untrusted `text`, and checks the sizes of its lists. `file_name` is for error
 * messages. A file that names a matrix other than `required_matrix`, unless that is nullptr, is
 * rejected. Fails with SB_EINPUT. Call sb_scoremat_release() even on failure. */
sb_status sb_scoremat_parse(const char *file_name, const char *text,
                            const sb_matrix_data *required_matrix, sb_scoremat *scoremat,
                            sb_error *err);
void sb_scoremat_release(sb_scoremat *scoremat);

static inline bool sb_scoremat_has_list(const sb_scoremat *scoremat, sb_scoremat_list list) {
    return scoremat->lists[list].count > 0;
}

/* Returns 0 if the file lacks the list `kind` or the residue `code`. A list with one value per
 * column ignores `code`. */
double sb_scoremat_get_value(const sb_scoremat *scoremat, sb_scoremat_list kind, size_t column,
                             size_t code);

/* Returns the columns of `scoremat`, without statistics. The caller frees them with free(). */
sb_pssm *sb_scoremat_create_pssm(const sb_scoremat *scoremat);
