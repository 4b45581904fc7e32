/* Looks up keys in an LMDB file, such as the .pdb of a version 5 database. Unlike liblmdb, it is
 * safe on untrusted input: in a corrupt file, keys are reported as missing. */
#pragma once

#include "engine/base/bytes.h"

constexpr int SB_LMDB_MAX_KEY_SIZE = 511;

typedef struct {
    sb_bytes file;
    uint64_t page_size, root;
} sb_lmdb_table;

typedef struct {
    sb_bytes key;
    sb_bytes value; /* empty if the key has several values or uses overflow pages */
} sb_lmdb_entry;

bool sb_lmdb_has_magic_number(sb_bytes file);

/* Opens the table `name`, whose keys must be in lexicographic byte order. Returns false if it is
 * not found. */
bool sb_lmdb_open_table(sb_bytes file, const char *name, sb_lmdb_table *table);

typedef void sb_lmdb_visitor(void *state, sb_lmdb_entry entry);

/* Calls `visit` for each entry, in key order. Returns false if the tree is corrupt. */
bool sb_lmdb_visit_entries(const sb_lmdb_table *table, sb_lmdb_visitor *visit, void *state);

/* Sets *entry to the first entry whose key is >= `key`. Returns false if there is none. */
bool sb_lmdb_seek_key(const sb_lmdb_table *table, sb_bytes key, sb_lmdb_entry *entry);
