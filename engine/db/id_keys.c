#include "engine/db/id_keys.h"

#include "engine/base/hash.h"
#include "engine/base/string_list.h"
#include "engine/serial/ber.h"

#include <ctype.h>

/* Lowercases the key that begins at offset `start` in `keys`, except its last case_sensitive_length
 * bytes, and terminates it with '\n' unless it is empty. Returns the offset of the next key. */
static size_t finish_key(sb_buffer *keys, size_t start, size_t case_sensitive_length) {
    if (keys->count == start) return start;
    for (size_t i = start; i < keys->count - case_sensitive_length; i++)
        keys->data[i] = (char)tolower((uint8_t)keys->data[i]);
    sb_put_char(keys, '\n');
    return keys->count;
}

void sb_put_seqid_keys(sb_buffer *keys, const sb_seqid *id) {
    sb_seqid_layout layout = sb_seqid_get_layout(id->kind);
    size_t start = keys->count;
    if (layout == SB_ID_LAYOUT_NUMBER || layout == SB_ID_LAYOUT_GENERAL) {
        sb_seqid_put_fasta(keys, id);
        start = finish_key(keys, start, 0);
    }
    sb_seqid_put_accession(keys, id, true);
    start = finish_key(keys, start, layout == SB_ID_LAYOUT_PDB ? id->name.size : 0);
    if (layout == SB_ID_LAYOUT_GENERAL || (layout == SB_ID_LAYOUT_PDB && id->name.size) ||
        (layout == SB_ID_LAYOUT_ACCESSION && id->number)) {
        sb_put_bytes(keys, id->accession.data, id->accession.size);
        start = finish_key(keys, start, 0);
    }
    if (layout == SB_ID_LAYOUT_ACCESSION && id->accession.size) {
        sb_put_bytes(keys, id->name.data, id->name.size);
        finish_key(keys, start, 0);
    }
}

/* Older databases store a PDB chain only as a character code, and index chain g as GG. In newer
 * ones, which have the string field too, g and GG are different chains. */
static void put_legacy_chain_key(sb_buffer *keys, const sb_seqid *id, sb_bytes encoded_id) {
    constexpr int CHAIN_STRING_FIELD = 3;
    if (id->kind != SB_SEQID_PDB || id->name.size != 1 || !islower(id->name.data[0])) return;
    sb_ber_value choice;
    sb_bytes fields[CHAIN_STRING_FIELD + 1];
    if (!sb_ber_read_value(&encoded_id, &choice) ||
        !sb_ber_read_fields(&choice.contents, fields, countof(fields)) ||
        fields[CHAIN_STRING_FIELD].size)
        return;
    size_t start = keys->count;
    int chain = toupper(id->name.data[0]);
    sb_put_bytes(keys, id->accession.data, id->accession.size);
    sb_put_format(keys, "_%c%c", chain, chain);
    finish_key(keys, start, 2);
}

void sb_put_defline_keys(sb_buffer *keys, const sb_defline *defline) {
    sb_seqid ids[SB_MAX_SEQIDS];
    if (defline->parsed) {
        for (sb_bytes rest = defline->ids, encoded_id = rest; sb_seqid_decode(&rest, ids);
             encoded_id = rest) {
            sb_put_seqid_keys(keys, ids);
            put_legacy_chain_key(keys, ids, encoded_id);
        }
        return;
    }
    size_t start = keys->count;
    sb_put_id(keys, defline, SB_ID_STORED);
    finish_key(keys, start, 0);
    sb_bytes title = defline->title, id_token = sb_take_id_token(&title);
    size_t id_count = id_token.size ? sb_seqid_parse(id_token, true, ids) : 0;
    for (size_t i = 0; i < id_count; i++) sb_put_seqid_keys(keys, &ids[i]);
}

sb_bytes sb_key_set_get_key(const sb_key_set *set, size_t key_index) {
    size_t start = key_index ? set->end_offsets.data[key_index - 1] : 0;
    return (sb_bytes){(const uint8_t *)set->text.data + start,
                      set->end_offsets.data[key_index] - start};
}

static uint32_t hash_key(sb_bytes key) { return (uint32_t)sb_compute_hash(0, key.data, key.size); }

/* Returns the slot that holds `key`, or the empty slot where it would be inserted. */
static sb_key_slot *find_slot(const sb_key_set *set, sb_bytes key, uint32_t hash) {
    for (size_t i = hash;; i++) {
        sb_key_slot *slot = &set->slots[i & (set->slot_count - 1)];
        if (!slot->key_number ||
            (slot->hash == hash &&
             sb_bytes_equal(sb_key_set_get_key(set, slot->key_number - 1), key)))
            return slot;
    }
}

void sb_key_set_reserve(sb_key_set *set, size_t key_count) {
    if (2 * key_count <= set->slot_count) return;
    size_t slot_count = 64;
    while (slot_count < 2 * key_count) slot_count *= 2;
    sb_key_slot *slots = SB_NEW(sb_key_slot, slot_count);
    for (size_t i = 0; i < set->slot_count; i++) {
        if (!set->slots[i].key_number) continue;
        size_t index = set->slots[i].hash;
        while (slots[index & (slot_count - 1)].key_number) index++;
        slots[index & (slot_count - 1)] = set->slots[i];
    }
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    SB_RESERVE(set->text, 1);
}

size_t sb_key_set_add(sb_key_set *set, sb_bytes key) {
    sb_key_set_reserve(set, set->end_offsets.count + 1);
    const uint32_t hash = hash_key(key);
    sb_key_slot *slot = find_slot(set, key, hash);
    if (!slot->key_number) {
        sb_put_bytes(&set->text, key.data, key.size);
        SB_PUSH(set->end_offsets, set->text.count);
        *slot = (sb_key_slot){hash, (uint32_t)set->end_offsets.count};
    }
    return slot->key_number - 1;
}

size_t sb_key_set_add_id(sb_key_set *set, sb_bytes id_text) {
    sb_seqid ids[SB_MAX_SEQIDS];
    size_t id_count = sb_seqid_parse(id_text, true, ids);
    SB_AUTO_FREE sb_buffer keys = {};
    sb_put_seqid_keys(&keys, &ids[id_count > 1 && ids[0].kind == SB_SEQID_GI]);
    sb_bytes remaining_keys = sb_bytes_from_buffer(&keys);
    return sb_key_set_add(set, sb_bytes_split(&remaining_keys, '\n'));
}

size_t sb_key_set_find(const sb_key_set *set, sb_bytes key) {
    uint32_t key_number = set->slot_count ? find_slot(set, key, hash_key(key))->key_number : 0;
    return key_number ? key_number - 1 : SB_NO_KEY;
}

size_t sb_key_set_match_defline(const sb_key_set *set, const sb_defline *defline,
                                sb_buffer *scratch) {
    scratch->count = 0;
    sb_put_defline_keys(scratch, defline);
    size_t key_index = SB_NO_KEY;
    for (sb_bytes keys = sb_bytes_from_buffer(scratch); keys.size && key_index == SB_NO_KEY;)
        key_index = sb_key_set_find(set, sb_bytes_split(&keys, '\n'));
    return key_index;
}

void sb_key_set_release(sb_key_set *set) {
    free(set->text.data);
    free(set->end_offsets.data);
    free(set->slots);
}

bool sb_key_set_insert(sb_key_set *set, sb_bytes key) {
    const size_t previous_count = set->end_offsets.count;
    return sb_key_set_add(set, key) == previous_count;
}

size_t sb_taxid_set_add(sb_key_set *set, uint32_t taxid) {
    return sb_key_set_add(set, (sb_bytes){(const uint8_t *)&taxid, sizeof taxid});
}

size_t sb_taxid_set_find(const sb_key_set *set, uint32_t taxid) {
    return sb_key_set_find(set, (sb_bytes){(const uint8_t *)&taxid, sizeof taxid});
}

uint32_t sb_taxid_set_get(const sb_key_set *set, size_t key_index) {
    uint32_t taxid;
    memcpy(&taxid, sb_key_set_get_key(set, key_index).data, sizeof taxid);
    return taxid;
}

void sb_put_version_5_key(sb_buffer *key, const sb_seqid *id) {
    if (id->kind == SB_SEQID_PIR || id->kind == SB_SEQID_PRF)
        sb_seqid_put_fasta(key, id);
    else
        sb_seqid_put_accession(key, id, true);
}

size_t sb_put_sorted_id_list(sb_buffer *out, sb_bytes keys) {
    SB_AUTO_FREE sb_string_list sorted = {}; /* borrows from `keys` */
    while (keys.size) SB_PUSH(sorted, (char *)sb_bytes_split(&keys, '\0').data);
    sb_string_list_sort(&sorted);
    size_t distinct_count = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        if (i && !strcmp(sorted.data[i - 1], sorted.data[i])) continue;
        const size_t length = strlen(sorted.data[i]);
        sb_put_little_endian(out, SB_MIN(length, UINT8_MAX), 1);
        if (length >= UINT8_MAX) sb_put_little_endian(out, length, 4);
        sb_put_bytes(out, sorted.data[i], length);
        distinct_count++;
    }
    return distinct_count;
}
