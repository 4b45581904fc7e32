#include "engine/protein/diagonal_scanner.h"

#include <string.h>

void sb_diagonal_scanner_set_query(sb_diagonal_scanner *scanner, sb_isa isa,
                                   const int8_t (*scores)[SB_DIAGONAL_ALPHABET_SIZE],
                                   const uint8_t *residues, size_t length) {
    int8_t *profile =
        SB_RESERVE(scanner->striped_profile, sb_diagonal_get_profile_size(length) + 64);
    scanner->kernel = sb_diagonal_kernels_select(isa);
    scanner->query =
        (sb_diagonal_query){scores, residues, length, profile + -(uintptr_t)profile % 64};
    scanner->kernel->build_profile(&scanner->query);
}

void sb_diagonal_scanner_scan_subject(sb_diagonal_scanner *scanner, const uint8_t *subject,
                                      size_t length, int32_t cutoff) {
    const size_t diagonal_count = scanner->query.length + length,
                 word_count = diagonal_count / 64 + 1;
    const sb_diagonal_hit_set hits = {
        memset(SB_RESERVE(scanner->hit_bits, word_count), 0, word_count * sizeof *hits.bits),
        SB_RESERVE(scanner->ranges, diagonal_count)};
    scanner->hit_bits.count = word_count;
    scanner->next_word = 0;
    scanner->kernel->find_diagonals(&scanner->query, subject, length,
                                    SB_MIN(SB_MAX(cutoff, 1), SB_DIAGONAL_MAX_SCORE), hits);
}

void sb_diagonal_scanner_release(sb_diagonal_scanner *scanner) {
    free(scanner->striped_profile.data);
    free(scanner->hit_bits.data);
    free(scanner->ranges.data);
}
