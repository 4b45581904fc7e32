#include "engine/db/accession.h"

#include <ctype.h>

/* Returns the archive that `table` assigns to `letter`. Each table has one entry per letter from A
 * to Z, matching BLAST+ 2.12's makeblastdb: g GenBank, e EMBL, d DDBJ, G E D their third-party
 * sections, '.' none. */
static sb_seqid_kind look_up_archive(const char *table, uint8_t letter) {
    switch (table[toupper(letter) - 'A']) {
    case 'g': return SB_SEQID_GENBANK;
    case 'e': return SB_SEQID_EMBL;
    case 'd': return SB_SEQID_DDBJ;
    case 'G': return SB_SEQID_TPG;
    case 'E': return SB_SEQID_TPE;
    case 'D': return SB_SEQID_TPD;
    default: return SB_SEQID_LOCAL;
    }
}

static sb_seqid_kind look_up_two_letter_archive(const uint8_t *prefix) {
    static const char *const tables[] = {
        "gdggggdggedeee.dgggdddgegg", "ddgdgggggdGGgE.dgDdgggdedg", "ggggggggddggggggeeeeeggggg",
        "dddddddddddddg.ggggggggggg", "gggggggggggggggggggggggggg", "geggggggggggeeeeeedddddddd",
        "ddgggggg.GGgeegggggggggggg", "eeeeeeeeeggggggggggDDddddd", "..........................",
        "eeeeeggggggggggggggggggggg", "gggggggggggggggggggggggggg", "ddddddddddeeeeeeeeeedddddd",
        "dddddggggggggggeeeeggggggg", "..........................", "eeeeedddddggggggggggeeeeee",
        "ddddd.....................",
    };
    size_t row = (size_t)(toupper(prefix[0]) - 'A');
    return row < countof(tables) ? look_up_archive(tables[row], prefix[1]) : SB_SEQID_LOCAL;
}

/* The format of an accession: a prefix of letters followed by digits. */
typedef struct {
    size_t letter_count, digit_count; /* digit_count is 0 if the suffix has a non-digit */
} accession_format;

static accession_format parse_format(sb_bytes text) {
    size_t letter_count = 0;
    while (letter_count < text.size && isalpha(text.data[letter_count])) letter_count++;
    for (size_t i = letter_count; i < text.size; i++)
        if (!isdigit(text.data[i])) return (accession_format){letter_count, 0};
    return (accession_format){letter_count, text.size - letter_count};
}

/* In `pattern`, 'A' matches a letter, '9' a digit and '?' either. */
static bool matches_pattern(sb_bytes text, const char *pattern) {
    if (text.size != strlen(pattern)) return false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = text.data[i];
        if (!(pattern[i] == 'A' ? isalpha(c) : pattern[i] == '9' ? isdigit(c) : isalnum(c)))
            return false;
    }
    return true;
}

static sb_seqid_kind classify_protein(sb_bytes text) {
    accession_format format = parse_format(text);
    if (format.letter_count == 3 && (format.digit_count == 5 || format.digit_count == 7))
        return look_up_archive("gdeGgDdGDggdggggggegge....", text.data[0]);
    if (format.letter_count != 1) return SB_SEQID_LOCAL;
    bool is_opq_series = strchr("OPQ", toupper(text.data[0]));
    bool is_uniprot = is_opq_series
                          ? matches_pattern(text, "A9???9")
                          : matches_pattern(text, "A9A??9") || matches_pattern(text, "A9A??9A??9");
    return is_uniprot ? SB_SEQID_SWISSPROT : SB_SEQID_LOCAL;
}

static sb_seqid_kind classify_nucleotide(sb_bytes text) {
    accession_format format = parse_format(text);
    size_t digit_count = format.digit_count;
    if (format.letter_count == 1 && digit_count == 5)
        return look_up_archive("egdddeggggggg....ggggegeee", text.data[0]);
    if (format.letter_count == 2 && (digit_count == 6 || digit_count == 8))
        return look_up_two_letter_archive(text.data);
    if (format.letter_count == 4 && digit_count >= 8 && digit_count <= 10)
        return look_up_archive("gdeGDegedgggggeggggdegggDD", text.data[0]);
    if (format.letter_count == 6 && digit_count >= 9 && digit_count <= 11)
        return look_up_archive("gdeG.....g................", text.data[0]);
    return SB_SEQID_LOCAL;
}

static bool is_refseq(sb_bytes text, bool protein) {
    if (text.size < 4 || text.data[2] != '_' || parse_format(text).letter_count != 2) return false;
    const uint8_t *prefix = sb_bytes_take_prefix(&text, 3).data;
    accession_format rest = parse_format(text);
    if (rest.letter_count) return !protein && classify_nucleotide(text) != SB_SEQID_LOCAL;
    const char code[] = {(char)toupper(prefix[0]), (char)toupper(prefix[1]), '\0'};
    const char *other_molecule_prefixes =
        protein ? "AC NC NG NM NR NS NT NW XM XR" : "AP NP WP XP YP";
    return rest.digit_count >= 6 && rest.digit_count <= 9 && !strstr(other_molecule_prefixes, code);
}

sb_seqid_kind sb_classify_accession(sb_bytes accession, bool protein) {
    if (is_refseq(accession, protein)) return SB_SEQID_REFSEQ;
    return protein ? classify_protein(accession) : classify_nucleotide(accession);
}
