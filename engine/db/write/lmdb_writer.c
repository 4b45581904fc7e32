#include "engine/db/write/lmdb_writer.h"

#include <errno.h>
#include <lmdb.h>

/* liblmdb keeps a transaction's pages on the heap until it is committed. */
constexpr size_t RECORDS_PER_TRANSACTION = 1 << 17;
constexpr size_t MAP_SIZE_UNIT = 1 << 20;
constexpr size_t NODE_OVERHEAD = 12;

void sb_lmdb_contents_add(sb_lmdb_contents *table, sb_bytes key, sb_bytes value) {
    sb_lmdb_record record = {.key_offset = table->bytes.count,
                             .key_size = (uint16_t)key.size,
                             .value_size = (uint16_t)value.size};
    for (size_t i = 0; i < sizeof record.key_prefix; i++)
        record.key_prefix = record.key_prefix << 8 | (i < key.size ? key.data[i] : 0);
    SB_PUSH(table->records, record);
    sb_put_bytes(&table->bytes, key.data, key.size);
    sb_put_bytes(&table->bytes, value.data, value.size);
}

void sb_lmdb_contents_release(sb_lmdb_contents *table) {
    free(table->bytes.data);
    free(table->records.data);
}

static int compare_records(const void *left, const void *right, void *bytes) {
    const sb_lmdb_record *a = left, *b = right;
    if (a->key_prefix != b->key_prefix) return SB_COMPARE(a->key_prefix, b->key_prefix);
    return sb_bytes_compare((sb_bytes){(uint8_t *)bytes + a->key_offset, a->key_size},
                            (sb_bytes){(uint8_t *)bytes + b->key_offset, b->key_size});
}

static int put_records(MDB_txn *transaction, const sb_lmdb_contents *table, size_t first,
                       size_t end) {
    const unsigned flags = table->has_integer_keys ? MDB_INTEGERKEY : MDB_DUPSORT | MDB_DUPFIXED;
    MDB_dbi handle;
    MDB_cursor *cursor = nullptr; /* closed with the transaction */
    int result = mdb_dbi_open(transaction, table->name, MDB_CREATE | flags, &handle);
    if (!result) result = mdb_cursor_open(transaction, handle, &cursor);
    for (size_t i = first; i < end && !result; i++) {
        const sb_lmdb_record *record = &table->records.data[i];
        char *bytes = table->bytes.data + record->key_offset;
        MDB_val key = {record->key_size, bytes},
                value = {record->value_size, bytes + record->key_size};
        const bool is_repeated = i && !compare_records(record - 1, record, table->bytes.data);
        result = mdb_cursor_put(cursor, &key, &value, is_repeated ? 0 : MDB_APPEND);
    }
    return result;
}

static int commit_records(MDB_env *environment, const sb_lmdb_contents *table, size_t first,
                          size_t end) {
    MDB_txn *transaction;
    int result = mdb_txn_begin(environment, nullptr, 0, &transaction);
    if (result) return result;
    result = put_records(transaction, table, first, end);
    if (!result) return mdb_txn_commit(transaction);
    mdb_txn_abort(transaction);
    return result;
}

static int write_table(MDB_env *environment, sb_lmdb_contents *table, size_t *map_size) {
    const size_t record_count = table->records.count;
    if (record_count && !table->has_integer_keys)
        qsort_r(table->records.data, record_count, sizeof *table->records.data, compare_records,
                table->bytes.data);
    int result = 0;
    for (size_t first = 0; first < record_count && !result;) {
        const size_t end = SB_MIN(first + RECORDS_PER_TRANSACTION, record_count);
        result = commit_records(environment, table, first, end);
        if (result == MDB_MAP_FULL) {
            *map_size += (*map_size / 4 / MAP_SIZE_UNIT + 1) * MAP_SIZE_UNIT;
            result = mdb_env_set_mapsize(environment, *map_size);
        } else {
            first = end;
        }
    }
    return result;
}

sb_status sb_lmdb_write_file(const char *path, const char *name, sb_lmdb_contents *tables[],
                             size_t table_count, sb_error *err) {
    size_t map_size = 0;
    for (size_t i = 0; i < table_count; i++)
        map_size += tables[i]->bytes.count + NODE_OVERHEAD * tables[i]->records.count;
    map_size = (map_size / MAP_SIZE_UNIT + 1) * MAP_SIZE_UNIT;
    MDB_env *environment = nullptr;
    int result = mdb_env_create(&environment);
    if (!result) result = mdb_env_set_maxdbs(environment, (MDB_dbi)table_count);
    if (!result) result = mdb_env_set_mapsize(environment, map_size);
    if (!result)
        result = mdb_env_open(environment, path, MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0666);
    for (size_t i = 0; i < table_count && !result; i++)
        result = write_table(environment, tables[i], &map_size);
    mdb_env_close(environment);
    if (!result) return SB_OK;
    return sb_fail(err, result == ENOMEM ? SB_EMEMORY : SB_EOUTPUT, "cannot write to %s: %s", name,
                   mdb_strerror(result));
}
