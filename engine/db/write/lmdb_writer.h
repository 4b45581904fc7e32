/* Writes tables that were collected in memory to an LMDB file, through liblmdb. It takes no locks
 * and maps about as much address space as the file needs. */
#pragma once

#include "engine/db/lmdb.h"

typedef struct {
    uint64_t key_prefix; /* the key's first 8 bytes, big-endian, which decide most comparisons */
    size_t key_offset;   /* in sb_lmdb_contents.bytes; the value follows the key */
    uint16_t key_size, value_size;
} sb_lmdb_record;

/* The caller sets the first two fields and zeroes the rest. */
typedef struct {
    const char *name;
    bool has_integer_keys; /* unique uint32, added in ascending order; else a key may repeat */
    sb_buffer bytes;
    SB_ARRAY(sb_lmdb_record) records;
} sb_lmdb_contents;

/* `key` has 1 to SB_LMDB_MAX_KEY_SIZE bytes, and `value` at most as many. */
void sb_lmdb_contents_add(sb_lmdb_contents *table, sb_bytes key, sb_bytes value);
void sb_lmdb_contents_release(sb_lmdb_contents *table);

/* Creates `path` with the non-empty ones of `tables`. `name` is used only in error messages. */
sb_status sb_lmdb_write_file(const char *path, const char *name, sb_lmdb_contents *tables[],
                             size_t table_count, sb_error *err);
