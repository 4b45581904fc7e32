/* Lookup keys for sequence ids. A stored id has several keys, such as its accession with and
 * without the version; an id that the user specifies maps to one key. Keys are case-insensitive,
 * except for the chain of a PDB id. */
#pragma once

#include "engine/db/defline.h"
#include "engine/db/seqid.h"

/* Both append '\n'-terminated keys to `keys`. The first key of an id identifies it uniquely. */
void sb_put_seqid_keys(sb_buffer *keys, const sb_seqid *id);
void sb_put_defline_keys(sb_buffer *keys, const sb_defline *defline);

typedef struct {
    uint32_t hash;       /* avoids the cache misses of comparing with another key */
    uint32_t key_number; /* key index + 1, or 0 if the slot is empty */
} sb_key_slot;

/* A hash set that indexes its keys from 0 in insertion order. A zero-initialized set is empty. */
typedef struct {
    sb_buffer text;
    SB_ARRAY(size_t) end_offsets; /* of each key in `text` */
    sb_key_slot *slots;
    size_t slot_count;
} sb_key_set;

#define SB_NO_KEY SIZE_MAX

void sb_key_set_reserve(sb_key_set *set, size_t key_count);
size_t sb_key_set_add(sb_key_set *set, sb_bytes key); /* returns the key's index */
size_t sb_key_set_add_id(sb_key_set *set, sb_bytes id_text);
size_t sb_key_set_find(const sb_key_set *set, sb_bytes key);
sb_bytes sb_key_set_get_key(const sb_key_set *set, size_t key_index);
void sb_key_set_release(sb_key_set *set);

/* Returns the index in `set` of the defline's first key that is present, or SB_NO_KEY. */
size_t sb_key_set_match_defline(const sb_key_set *set, const sb_defline *defline,
                                sb_buffer *scratch);

bool sb_key_set_insert(sb_key_set *set, sb_bytes key); /* returns whether `key` is new */

/* The same operations for a set of taxids. */
size_t sb_taxid_set_add(sb_key_set *set, uint32_t taxid);
size_t sb_taxid_set_find(const sb_key_set *set, uint32_t taxid);
uint32_t sb_taxid_set_get(const sb_key_set *set, size_t key_index);

/* Appends the case-sensitive spelling of `id` in a version 5 index and in a binary id list. */
void sb_put_version_5_key(sb_buffer *key, const sb_seqid *id);

/* Sorts the NUL-terminated `keys` and appends the distinct ones, each after its length, as .pos and
 * a binary id list store them. Returns their number. */
size_t sb_put_sorted_id_list(sb_buffer *out, sb_bytes keys);
