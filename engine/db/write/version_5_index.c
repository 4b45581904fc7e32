#include "engine/db/write/version_5_index.h"

#include "engine/base/path.h"
#include "engine/db/id_keys.h"
#include "engine/db/search_path.h"

#include <ctype.h>

constexpr size_t FLUSH_THRESHOLD_BYTES = 1 << 19;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "keys and values are in host byte order");
#define BYTES_OF(variable) ((sb_bytes){(const uint8_t *)&(variable), sizeof(variable)})

static void add_key(sb_version_5_index *index, sb_bytes key) {
    if (key.size && key.size <= SB_LMDB_MAX_KEY_SIZE)
        sb_lmdb_contents_add(&index->ids, key, BYTES_OF(index->sequence_count));
}

/* blastdbcmd converts most ids to upper case before it looks them up. */
static void add_upper_case_key(sb_version_5_index *index, sb_bytes key) {
    uint8_t upper_case[SB_LMDB_MAX_KEY_SIZE];
    if (key.size > sizeof upper_case) return;
    for (size_t i = 0; i < key.size; i++) upper_case[i] = (uint8_t)toupper(key.data[i]);
    if (memcmp(upper_case, key.data, key.size) != 0)
        add_key(index, (sb_bytes){upper_case, key.size});
}

/* Adds the keys of `id`, and appends its primary key and a NUL to index->keys. */
static void add_id(sb_version_5_index *index, const sb_seqid *id) {
    const size_t start = index->keys.count;
    sb_put_version_5_key(&index->keys, id);
    sb_put_char(&index->keys, '\0');
    sb_bytes key = {(const uint8_t *)index->keys.data + start, index->keys.count - start - 1};
    add_key(index, key);
    switch (sb_seqid_get_layout(id->kind)) {
    case SB_ID_LAYOUT_LOCAL:
    case SB_ID_LAYOUT_GENERAL: add_upper_case_key(index, key); break;
    case SB_ID_LAYOUT_PDB:
        if (id->name.size) add_key(index, id->accession);
        add_upper_case_key(index, id->accession);
        break;
    case SB_ID_LAYOUT_ACCESSION:
        if (id->number && id->kind != SB_SEQID_PIR && id->kind != SB_SEQID_PRF)
            add_key(index, (sb_bytes){key.data, id->accession.size}); /* without the version */
        break;
    default: break;
    }
}

static void add_ids(sb_version_5_index *index, const sb_defline_list *deflines) {
    index->keys.count = 0;
    sb_seqid id;
    for (size_t i = 0; i < deflines->count; i++)
        for (sb_bytes ids = deflines->data[i].ids;
             deflines->data[i].parsed && sb_seqid_decode(&ids, &id);)
            if (id.kind != SB_SEQID_GI) add_id(index, &id);
    if (!index->keys.count && !index->id_lists.count) return;
    while (index->id_end_offsets.count / 8 < index->sequence_count)
        sb_put_little_endian(&index->id_end_offsets, 0, 8);
    sb_put_sorted_id_list(&index->id_lists, sb_bytes_from_buffer(&index->keys));
    sb_put_little_endian(&index->id_end_offsets, index->id_lists.count, 8);
}

static void add_taxa(sb_version_5_index *index, const sb_defline_list *deflines) {
    const bool follows_single_taxon = index->taxa.count == 1;
    sb_collect_taxids(deflines->data, deflines->count, &index->taxa);
    if (follows_single_taxon && index->taxa.count == 1) {
        sb_taxon_run *last = &index->taxon_runs.data[index->taxon_runs.count - 1];
        if (last->taxid == index->taxa.data[0]) {
            last->sequence_count++;
            return;
        }
    }
    for (size_t i = 0; i < index->taxa.count; i++)
        SB_PUSH(index->taxon_runs, (sb_taxon_run){index->taxa.data[i], index->sequence_count, 1});
}

void sb_version_5_index_add_sequence(sb_version_5_index *index, const sb_defline_list *deflines) {
    add_ids(index, deflines);
    add_taxa(index, deflines);
    index->sequence_count++;
}

void sb_version_5_index_finish_volume(sb_version_5_index *index) {
    const uint32_t volume_number = (uint32_t)index->volume_sizes.records.count,
                   sequence_count = index->sequence_count - index->volume_first_oid;
    sb_lmdb_contents_add(&index->volume_sizes, BYTES_OF(volume_number), BYTES_OF(sequence_count));
    index->volume_first_oid = index->sequence_count;
}

/* A buffered file of numbers. After a failure, later writes are discarded. */
typedef struct {
    const sb_staging *staging;
    const char *extension;
    sb_error *err;
    sb_status status;
    sb_buffer buffer;
} number_file;

static void flush_numbers(number_file *file) {
    if (file->status == SB_OK)
        file->status = sb_staging_flush_buffer(file->staging, SB_WHOLE_DATABASE, file->extension,
                                               &file->buffer, file->err);
    file->buffer.count = 0;
}

static void write_number(number_file *file, uint64_t value, size_t size) {
    sb_put_little_endian(&file->buffer, value, size);
    if (file->buffer.count >= FLUSH_THRESHOLD_BYTES) flush_numbers(file);
}

static sb_status close_number_file(number_file *file) {
    flush_numbers(file);
    free(file->buffer.data);
    return file->status;
}

static sb_status write_lmdb_file(const sb_staging *staging, const char *extension,
                                 sb_lmdb_contents *tables[], size_t table_count, sb_error *err) {
    SB_AUTO_FREE char *base_path = sb_staging_format_path(staging, SB_WHOLE_DATABASE);
    SB_AUTO_FREE char *path = sb_build_database_path(base_path, staging->protein, extension);
    return sb_lmdb_write_file(path, staging->database_path, tables, table_count, err);
}

static sb_status write_id_table(sb_version_5_index *index, const sb_staging *staging,
                                sb_error *err) {
    sb_lmdb_contents volume_names = {"volname", .has_integer_keys = true};
    for (uint32_t i = 0; i < staging->volume_count; i++) {
        SB_AUTO_FREE char *path = sb_staging_format_path(staging, i);
        sb_lmdb_contents_add(&volume_names, BYTES_OF(i),
                             sb_bytes_from_string(sb_path_get_basename(path)));
    }
    index->ids.name = "acc2oid";
    index->volume_sizes.name = "volinfo";
    index->volume_sizes.has_integer_keys = true;
    sb_lmdb_contents *tables[] = {&volume_names, &index->volume_sizes, &index->ids};
    sb_status status = write_lmdb_file(staging, "db", tables, countof(tables), err);
    sb_lmdb_contents_release(&volume_names);
    return status;
}

static sb_status write_ids_by_oid(sb_version_5_index *index, const sb_staging *staging,
                                  sb_error *err) {
    if (!index->id_lists.count) return SB_OK;
    number_file file = {.staging = staging, .extension = "os", .err = err};
    write_number(&file, index->sequence_count, 8);
    SB_TRY(close_number_file(&file));
    SB_TRY(sb_staging_flush_buffer(staging, SB_WHOLE_DATABASE, "os", &index->id_end_offsets, err));
    return sb_staging_flush_buffer(staging, SB_WHOLE_DATABASE, "os", &index->id_lists, err);
}

/* Requires the runs in OID order. */
static sb_status write_taxa_by_oid(const sb_version_5_index *index, const sb_staging *staging,
                                   sb_error *err) {
    const sb_taxon_run *runs = index->taxon_runs.data, *end = runs + index->taxon_runs.count;
    number_file file = {.staging = staging, .extension = "ot", .err = err};
    write_number(&file, index->sequence_count, 8);
    uint64_t end_offset = 0;
    for (const sb_taxon_run *run = runs; run < end; run++)
        if (run + 1 < end && run[1].first_oid == run->first_oid)
            end_offset++;
        else
            for (uint32_t i = 0; i < run->sequence_count; i++) write_number(&file, ++end_offset, 8);
    for (const sb_taxon_run *run = runs; run < end; run++)
        for (uint32_t i = 0; i < run->sequence_count; i++) write_number(&file, run->taxid, 4);
    return close_number_file(&file);
}

static int compare_runs(const void *left, const void *right) {
    const sb_taxon_run *a = left, *b = right;
    return a->taxid != b->taxid ? SB_COMPARE(a->taxid, b->taxid)
                                : SB_COMPARE(a->first_oid, b->first_oid);
}

static sb_status write_oids_by_taxon(sb_version_5_index *index, const sb_staging *staging,
                                     sb_error *err) {
    sb_taxon_run *run = index->taxon_runs.data, *end = run + index->taxon_runs.count;
    qsort(run, index->taxon_runs.count, sizeof *run, compare_runs);
    sb_lmdb_contents offsets = {.name = "taxid2offset"};
    number_file file = {.staging = staging, .extension = "to", .err = err};
    for (uint64_t offset = 0; run < end;) {
        const uint32_t taxid = run->taxid;
        uint64_t oid_count = 0;
        for (const sb_taxon_run *next = run; next < end && next->taxid == taxid; next++)
            oid_count += next->sequence_count;
        sb_lmdb_contents_add(&offsets, BYTES_OF(taxid), BYTES_OF(offset));
        offset += 4 * (1 + oid_count);
        write_number(&file, oid_count, 4);
        for (; run < end && run->taxid == taxid; run++)
            for (uint32_t i = 0; i < run->sequence_count; i++)
                write_number(&file, run->first_oid + i, 4);
    }
    index->taxon_count = end[-1].taxid ? offsets.records.count : 0;
    sb_status status = close_number_file(&file);
    if (status == SB_OK)
        status = write_lmdb_file(staging, "tf", (sb_lmdb_contents *[]){&offsets}, 1, err);
    sb_lmdb_contents_release(&offsets);
    return status;
}

sb_status sb_version_5_index_write_files(sb_version_5_index *index, const sb_staging *staging,
                                         sb_error *err) {
    SB_TRY(write_id_table(index, staging, err));
    SB_TRY(write_ids_by_oid(index, staging, err));
    SB_TRY(write_taxa_by_oid(index, staging, err));
    return write_oids_by_taxon(index, staging, err);
}

void sb_version_5_index_release(sb_version_5_index *index) {
    sb_lmdb_contents_release(&index->ids);
    sb_lmdb_contents_release(&index->volume_sizes);
    free(index->id_end_offsets.data);
    free(index->id_lists.data);
    free(index->taxon_runs.data);
    free(index->taxa.data);
    free(index->keys.data);
}
