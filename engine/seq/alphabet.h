/* Letter encodings, which are those of NCBI's databases: ncbistdaa for residues and ncbi4na for
 * bases. Coordinates in engine/ are 0-based and half-open; only the report writers convert them. */
#pragma once

#include <stdint.h>
#include <string.h>

/* A residue's code is its index in this string. Code 0 is also the sentinel between sequences. */
#define SB_RESIDUE_LETTERS "-ABCDEFGHIKLMNPQRSTVWXYZU*OJ"

/* An unpacked base's code is its index in this string: a bitmask of A = 1, C = 2, G = 4, T = 8. */
#define SB_BASE_LETTERS "-ACMGRSVTWYHKDBN"

constexpr int SB_RESIDUE_CODE_COUNT = 28;
constexpr int SB_STANDARD_RESIDUE_COUNT = 20;
constexpr int SB_RESIDUE_X = 21;
constexpr int SB_RESIDUE_U = 24;
constexpr int SB_RESIDUE_STOP = 25;
constexpr int SB_RESIDUE_O = 26;
constexpr int SB_BASE_CODE_COUNT = 16;
constexpr int SB_BASE_N = 15;
constexpr int SB_MATRIX_DIMENSION = 32; /* score matrices are padded for SIMD access */

/* The codes of the standard residues, in the order ARNDCQEGHILKMFPSTWYV. */
static const uint8_t sb_standard_residue_codes[SB_STANDARD_RESIDUE_COUNT] = {
    1, 16, 13, 4, 3, 15, 5, 7, 8, 9, 11, 10, 12, 6, 14, 17, 18, 20, 22, 19};

/* Returns the index of `letter` in `alphabet`, ignoring case, or -1. Index 0, the gap, never
 * matches. */
static inline int sb_find_letter_code(const char *alphabet, size_t code_count, char letter) {
    int upper = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    const char *found = memchr(alphabet + 1, upper, code_count - 1);
    return found ? (int)(found - alphabet) : -1;
}

/* Returns the residue code of `letter`, ignoring case, or -1 if it is not a residue. */
static inline int sb_encode_residue(char letter) {
    return sb_find_letter_code(SB_RESIDUE_LETTERS, SB_RESIDUE_CODE_COUNT, letter);
}

/* Returns the base code of `letter`, ignoring case, or -1 if it is not a base. U is encoded as
 * T. */
static inline int sb_encode_base(char letter) {
    if (letter == 'U' || letter == 'u') letter = 'T';
    return sb_find_letter_code(SB_BASE_LETTERS, SB_BASE_CODE_COUNT, letter);
}

/* Returns the letter for `code`, or X if it is out of range, as it may be in a corrupt database. */
static inline char sb_decode_residue(unsigned code) {
    return SB_RESIDUE_LETTERS[code < SB_RESIDUE_CODE_COUNT ? code : SB_RESIDUE_X];
}
