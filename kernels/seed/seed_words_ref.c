#include "kernels/seed/seed_words.h"

static void encode_residues(const uint8_t *codes, size_t count, const uint8_t table[32],
                            uint8_t *encoded) {
    for (size_t i = 0; i < count; i++) encoded[i] = table[codes[i] % 32];
}

static size_t list_words(const uint8_t *subjects, size_t count, const sb_spaced_seed *shape,
                         uint16_t first_letter_mask, sb_word_list words) {
    size_t word_count = 0;
    for (uint32_t offset = 0; offset < count; offset++) {
        bool is_selected = first_letter_mask >> subjects[offset] % 16 & 1 &&
                           sb_word_is_unmasked(shape, subjects + offset);
        uint32_t key = 0;
        for (int k = 0; k < shape->weight; k++) {
            uint32_t reduced_letter = subjects[offset + (size_t)shape->offsets[k]] % 16;
            key = key * 16 + reduced_letter;
            if (reduced_letter == SB_REDUCED_OTHER) is_selected = false;
        }
        if (is_selected) words[word_count++] = offset << SB_WORD_KEY_BITS | key;
    }
    return word_count;
}

static void find_letters_within_margin(const sb_query_seed *seeds, size_t count,
                                       const uint16_t *rows, const sb_word_scores *scores,
                                       sb_reduced_letter_masks *masks) {
    for (size_t i = 0; i < count; i++) {
        if (i % 64 == 0) masks[i / 64] = (sb_reduced_letter_masks){};
        for (int reduced_letter = 0; reduced_letter < 16; reduced_letter++)
            if (scores[rows[seeds[i].position]].deficits[reduced_letter] <= seeds[i].score_margin)
                masks[i / 64].masks[reduced_letter] |= (uint64_t)1 << i % 64;
    }
}

static void add_match(sb_word_matches *matches, uint32_t offset, uint32_t entry) {
    matches->offsets[matches->count] = offset;
    matches->entries[matches->count++] = entry;
}

static void look_up_words(const sb_word_lookup_table *table, const sb_word_list words, size_t count,
                          sb_word_matches *matches) {
    matches->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = words[i] % (1 << SB_WORD_KEY_BITS);
        uint32_t prefix = table->prefixes[key / 16], last_letter = key % 16;
        uint32_t entry = prefix >> SB_REDUCED_ALPHABET_SIZE << table->unit_bits;
        for (uint32_t reduced_letter = 0; reduced_letter < last_letter; reduced_letter++)
            entry += prefix >> reduced_letter & 1;
        if (prefix >> last_letter & 1) add_match(matches, words[i] >> SB_WORD_KEY_BITS, entry);
    }
}

static void pop_entries(const sb_word_lookup_table *table, sb_word_matches *matches,
                        sb_word_list seeds) {
    size_t count = matches->count;
    matches->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = table->entries[matches->entries[i]],
                 distance = entry >> SB_ENTRY_POSITION_BITS;
        seeds[i] = matches->offsets[i] << SB_WORD_KEY_BITS | entry % (1 << SB_ENTRY_POSITION_BITS);
        if (distance) add_match(matches, matches->offsets[i], matches->entries[i] + distance);
    }
}

const sb_word_kernels sb_word_kernels_reference = {
    encode_residues, list_words, find_letters_within_margin, look_up_words, pop_entries};
