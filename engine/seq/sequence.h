/* One record of a FASTA or FASTQ file. */
#pragma once

#include "engine/base/memory.h"
#include "engine/base/range.h"
#include "engine/seq/alphabet.h"

#include <stdint.h>

/* Flag bit in the code of a letter that was lowercase in the input. */
constexpr int SB_LOWER_CASE = 0x80;

/* Returns the code of `letter`, with SB_LOWER_CASE if it is lowercase, or -1 if it is invalid for
 * the molecule type. */
static inline int sb_encode_letter(char letter, bool protein) {
    int code = protein ? sb_encode_residue(letter) : sb_encode_base(letter);
    return code >= 0 && letter >= 'a' ? code | SB_LOWER_CASE : code;
}

typedef struct {
    const char *title;      /* the defline without its '>'; may be empty */
    const uint8_t *letters; /* codes of alphabet.h, possibly with SB_LOWER_CASE */
    uint32_t length;
    uint64_t record_index; /* 0-based index in the file */
} sb_sequence;

/* Returns the part of `sequence` within `location`, which may be empty. A zero-initialized
 * `location` selects the whole sequence. */
static inline sb_sequence sb_get_subsequence(sb_sequence sequence, sb_range32 location) {
    const uint32_t end = (uint32_t)location.end;
    if (end && end < sequence.length) sequence.length = end;
    const uint32_t start = SB_MIN((uint32_t)location.start, sequence.length);
    if (start) sequence.letters += start;
    sequence.length -= start;
    return sequence;
}
