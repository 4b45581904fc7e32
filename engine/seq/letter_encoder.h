/* Encodes the sequence lines of a FASTA or FASTQ file as letter codes, and counts dropped
 * characters for warnings. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/seq/line_reader.h"

/* The number of occurrences of one kind of input problem, and the line of the first. */
typedef struct {
    uint64_t count, first_line;
} sb_warning_count;

static inline void sb_warning_count_increment(sb_warning_count *warning, uint64_t line) {
    if (!warning->count++) warning->first_line = line;
}

typedef struct {
    bool protein;
    uint8_t code_table[256];
    SB_ARRAY(uint8_t) codes; /* of the current record */
    bool in_comment;
    uint64_t letter_count;                  /* total of the finished records */
    uint64_t sample_count, base_like_count; /* residues sampled; those that are one of ACGTUN */
    sb_warning_count gaps, non_nucleotides; /* dropped characters */
    uint32_t protein_letter_mask; /* one bit for each of EFILPQ seen in nucleotide input */
} sb_letter_encoder;

void sb_letter_encoder_init(sb_letter_encoder *encoder,
                            bool protein); /* the caller frees encoder->codes.data */

/* Stores '-' as N in DNA and as code 0 in protein, instead of dropping it. */
void sb_letter_encoder_keep_hyphens(sb_letter_encoder *encoder);

/* Encodes the current chunk of `lines` and appends it to encoder->codes. */
sb_status sb_letter_encoder_append_line(sb_letter_encoder *encoder, const sb_line_reader *lines,
                                        sb_error *err);

/* Appends `count` unknown letters: X for protein, N for DNA. */
sb_status sb_letter_encoder_append_unknown(sb_letter_encoder *encoder, size_t count,
                                           const sb_line_reader *lines, sb_error *err);

/* Adds the current record to the statistics. Returns whether it has a letter other than the unknown
 * letter (X for protein, N for DNA). */
bool sb_letter_encoder_finish_record(sb_letter_encoder *encoder);

/* Returns whether the input so far looks like DNA although encoder->protein is set, or like protein
 * although it is not. */
bool sb_letter_encoder_is_wrong_molecule_type(const sb_letter_encoder *encoder);
