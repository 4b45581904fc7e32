#include "engine/seq/format_detection.h"

#include "engine/base/memory.h"

#include <ctype.h>
#include <string.h>

const char *sb_detect_unsupported_format(const uint8_t *line, size_t size) {
    static const struct {
        const char *magic, *name;
    } formats[] = {
        {"PK\3\4", "a Word, Excel or zip file"},
        {"\xD0\xCF\x11\xE0", "a Word or Excel file"},
        {"{\\rtf", "a rich text (RTF) file"},
        {"%PDF", "a PDF file"},
        {"<", "an HTML or XML file"},
        {"\xFF\xFE", "UTF-16 text"},
        {"\xFE\xFF", "UTF-16 text"},
        {"BAM\1", "a BAM file"},
        {"@HD\t", "a SAM file"},
        {"##gff", "a GFF file"},
        {"LOCUS  ", "a GenBank file"},
        {"ID   ", "an EMBL or UniProt text file"},
        {"CLUSTAL ", "a Clustal alignment"},
        {"# STOCKHOLM", "a Stockholm alignment"},
        {"version https://git-lfs", "a Git LFS pointer"},
    };
    for (size_t i = 0; i < countof(formats); i++) {
        size_t length = strlen(formats[i].magic);
        if (size >= length && memcmp(line, formats[i].magic, length) == 0) return formats[i].name;
    }
    return nullptr;
}

static bool is_common_word(const uint8_t *word, size_t length) {
    static const char *const words[] = {"the",  "and",    "this",     "that", "with", "see",
                                        "here", "please", "sequence", "gene", "is",   "are",
                                        "was",  "it",     "in",       "we"};
    for (size_t i = 0; i < countof(words); i++)
        if (strlen(words[i]) == length && tolower(word[0]) == words[i][0] &&
            memcmp(word + 1, words[i] + 1, length - 1) == 0)
            return true;
    return false;
}

typedef struct {
    size_t word_count, letter_count, lower_case_count, rare_letter_count, common_word_score;
    size_t first_length, last_length;
    bool has_uneven_lengths; /* sequence blocks have equal lengths, except a shorter last one */
} word_statistics;

static void add_word(word_statistics *stats, const uint8_t *word, size_t length,
                     const char *rare_letters) {
    if (!stats->word_count++) stats->first_length = stats->last_length = length;
    stats->has_uneven_lengths |=
        stats->last_length != stats->first_length || length > stats->first_length;
    stats->last_length = length;
    stats->letter_count += length;
    stats->common_word_score += is_common_word(word, length) ? (length > 2 ? 2 : 1) : 0;
    for (size_t i = 0; i < length; i++) {
        stats->lower_case_count += islower(word[i]) != 0;
        stats->rare_letter_count += strchr(rare_letters, toupper(word[i])) != nullptr;
    }
}

bool sb_is_natural_language(const uint8_t *line, size_t size, bool protein) {
    constexpr int TYPICAL_BLOCK_LENGTH = 10;
    constexpr int MAX_MEAN_WORD_LENGTH = 12;
    constexpr int MAX_LETTERS_PER_RARE_LETTER = 16;
    word_statistics stats = {};
    for (size_t i = 0; i < size; i++) {
        size_t start = i;
        while (i < size && isalpha(line[i])) i++;
        if (i > start) add_word(&stats, line + start, i - start, protein ? "JOU" : "EFIJLOPQZ");
    }
    bool is_short_phrase =
        stats.word_count > 1 && stats.lower_case_count && stats.first_length < TYPICAL_BLOCK_LENGTH;
    if (!(stats.has_uneven_lengths || is_short_phrase) ||
        stats.letter_count > MAX_MEAN_WORD_LENGTH * stats.word_count)
        return false;
    /* J, O and U are about 10% of the letters in English text, but very rare in proteins. */
    bool has_many_rare_letters =
        stats.rare_letter_count >= 2 &&
        stats.rare_letter_count * MAX_LETTERS_PER_RARE_LETTER >= stats.letter_count;
    bool is_mixed_case = stats.lower_case_count && stats.lower_case_count < stats.letter_count;
    return has_many_rare_letters ||
           (stats.common_word_score + is_mixed_case + (stats.rare_letter_count > 0) >= 3);
}
