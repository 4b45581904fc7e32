#include "engine/seq/translate.h"

#include "engine/base/memory.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

/* The standard genetic code, in codon order AAA, AAC, AAG, AAT, ACA and so on. */
static const char standard_code[] =
    "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";

/* NCBI's genetic codes by id, as differences from standard_code. */
static const char *const differences[] = {
    [1] = "",
    [2] = "AGA=* AGG=* ATA=M TGA=W",
    [3] = "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W",
    [4] = "TGA=W",
    [5] = "AGA=S AGG=S ATA=M TGA=W",
    [6] = "TAA=Q TAG=Q",
    [9] = "AAA=N AGA=S AGG=S TGA=W",
    [10] = "TGA=C",
    [11] = "",
    [12] = "CTG=S",
    [13] = "AGA=G AGG=G ATA=M TGA=W",
    [14] = "AAA=N AGA=S AGG=S TAA=Y TGA=W",
    [15] = "TAG=Q",
    [16] = "TAG=L",
    [21] = "AAA=N AGA=S AGG=S ATA=M TGA=W",
    [22] = "TAG=L TCA=*",
    [23] = "TTA=*",
    [24] = "AGA=S AGG=K TGA=W",
    [25] = "TGA=G",
    [26] = "CTG=A",
    [27] = "TAA=Q TAG=Q TGA=W",
    [28] = "TAA=Q TAG=Q TGA=W",
    [29] = "TAA=Y TAG=Y",
    [30] = "TAA=E TAG=E",
    [31] = "TAA=E TAG=E TGA=W",
    [33] = "AGA=S AGG=K TAA=Y TGA=W",
};

bool sb_genetic_code_exists(int id) {
    return id >= 0 && (size_t)id < countof(differences) && differences[id];
}

static uint8_t get_base_index(char letter) {
    static const char letters[] = "ACGT";
    return (uint8_t)(strchr(letters, letter) - letters);
}

static void build_residue_table(int id, uint8_t residues[64]) {
    for (size_t codon = 0; codon < 64; codon++)
        residues[codon] = (uint8_t)sb_encode_residue(standard_code[codon]);
    const char *changes = differences[id];
    for (size_t offset = 0; offset < strlen(changes); offset += sizeof "AAA=K") {
        size_t codon = 0;
        for (size_t i = 0; i < 3; i++) codon = 4 * codon + get_base_index(changes[offset + i]);
        residues[codon] = (uint8_t)sb_encode_residue(changes[offset + 4]);
    }
}

static uint32_t get_residue_bit(char letter) {
    const int code = sb_encode_residue(letter);
    return code < 0 ? 0 : 1U << code;
}

/* Sets residue_sets[codon] to the bitmask of residues that each codon of three 4-bit base codes can
 * encode. An ambiguous codon's set is the union of the sets of two lower-numbered codons. */
static void compute_residue_sets(const uint8_t residues[64], uint32_t *residue_sets,
                                 unsigned codon_count) {
    for (unsigned codon = 0; codon < codon_count; codon++) {
        unsigned packed_codon = 0, lowest_base_bit = 0, ambiguous_base_bits = 0;
        bool has_gap = false;
        for (int shift = 8; shift >= 0; shift -= 4) {
            unsigned base = codon >> shift & 15;
            has_gap |= base == 0;
            packed_codon = 4 * packed_codon + (unsigned)__builtin_ctz(base | 8);
            if (base & (base - 1))
                lowest_base_bit = (base & -base) << shift, ambiguous_base_bits = base << shift;
        }
        residue_sets[codon] = has_gap ? 1U << SB_RESIDUE_X
                              : lowest_base_bit
                                  ? residue_sets[codon - lowest_base_bit] |
                                        residue_sets[codon - ambiguous_base_bits + lowest_base_bit]
                                  : 1U << residues[packed_codon];
    }
}

static void complete_codon_table(sb_codon_table *table, const uint8_t residues[64]) {
    for (unsigned codon = 0; codon < countof(table->residue[0]); codon++)
        table->residue[1][codon] = table->residue[0][sb_complement_base(codon & 15) << 8 |
                                                     sb_complement_base(codon >> 4 & 15) << 4 |
                                                     sb_complement_base((uint8_t)(codon >> 8))];
    for (unsigned codon = 0; codon < 64; codon++) {
        table->packed[0][codon] = residues[codon];
        table->packed[1][codon] = residues[63 - ((codon & 3) << 4 | (codon & 12) | codon >> 4)];
    }
}

void sb_genetic_code_init(sb_genetic_code *code, int id) {
    assert(sb_genetic_code_exists(id));
    uint8_t residues[64];
    uint32_t residue_sets[countof(code->scoring.residue[0])];
    build_residue_table(id, residues);
    compute_residue_sets(residues, residue_sets, countof(residue_sets));
    static const char *const ambiguous_residues[] = {"BDN", "ZEQ", "JIL"};
    for (size_t codon = 0; codon < countof(residue_sets); codon++) {
        uint32_t set = residue_sets[codon];
        uint8_t residue = set & (set - 1) ? SB_RESIDUE_X : (uint8_t)__builtin_ctz(set);
        code->scoring.residue[0][codon] = residue;
        for (size_t i = 0; i < countof(ambiguous_residues) && __builtin_popcount(set) == 2; i++)
            if (set == (get_residue_bit(ambiguous_residues[i][1]) |
                        get_residue_bit(ambiguous_residues[i][2])))
                residue = (uint8_t)sb_encode_residue(ambiguous_residues[i][0]);
        code->display.residue[0][codon] = residue;
    }
    complete_codon_table(&code->scoring, residues);
    complete_codon_table(&code->display, residues);
}

/* Returns the forward-strand offset of the leftmost base of codon residue_index in `frame`. */
static int64_t get_codon_start(uint32_t length, int frame, int64_t residue_index) {
    return frame > 0 ? frame - 1 + 3 * residue_index
                     : (int64_t)length + frame - 2 - 3 * residue_index;
}

void sb_translate_frame(const sb_codon_table *table, const uint8_t *bases, uint32_t length,
                        int frame, uint32_t first, uint32_t count, uint8_t *residues) {
    const uint8_t *lookup = table->residue[frame < 0];
    int64_t offset = get_codon_start(length, frame, first), step = frame > 0 ? 3 : -3;
    for (uint32_t i = 0; i < count; i++, offset += step)
        residues[i] = lookup[bases[offset] << 8 | bases[offset + 1] << 4 | bases[offset + 2]];
}

void sb_translate_packed_frame(const sb_codon_table *table, const uint8_t *packed, uint32_t length,
                               int frame, uint32_t first, uint32_t count, uint8_t *residues) {
    constexpr int CODONS_PER_LOAD = 8; /* whole codons in a 64-bit load at any base offset */
    if (count == 0) return;
    const uint8_t *lookup = table->packed[frame < 0];
    size_t offset = (size_t)get_codon_start(length, frame, frame > 0 ? first : first + count - 1);
    ptrdiff_t step = frame > 0 ? 1 : -1, output_index = frame > 0 ? 0 : (ptrdiff_t)count - 1;
    for (; count >= 11;
         count -= CODONS_PER_LOAD, offset += 3 * CODONS_PER_LOAD) { /* 11 codons cover the load */
        uint64_t bits;
        memcpy(&bits, packed + offset / 4, sizeof bits);
        bits = be64toh(bits) << 2 * (offset % 4);
#pragma GCC unroll 8
        for (int i = 0; i < CODONS_PER_LOAD; i++, output_index += step)
            residues[output_index] = lookup[bits >> (58 - 6 * i) & 63];
    }
    for (; count > 0; count--, offset += 3, output_index += step) {
        unsigned bits = (unsigned)packed[offset / 4] << 8 | packed[(offset + 2) / 4];
        residues[output_index] = lookup[bits >> (10 - 2 * (offset % 4)) & 63];
    }
}

void sb_reverse_complement(const uint8_t *bases, uint32_t length, uint8_t *reversed) {
    uint32_t i = 0;
    for (uint64_t word; length - i >= sizeof word; i += sizeof word) {
        memcpy(&word, bases + length - i - sizeof word, sizeof word);
        /* The complement of a base has its four bits in reverse order. */
        word = (word & 0x0303030303030303) << 2 | (word >> 2 & 0x0303030303030303);
        word =
            __builtin_bswap64((word & 0x0505050505050505) << 1 | (word >> 1 & 0x0505050505050505));
        memcpy(reversed + i, &word, sizeof word);
    }
    for (; i < length; i++) reversed[i] = sb_complement_base(bases[length - 1 - i]);
}
