/* The masking algorithms of a database, from the mask columns of its volumes. A column is an index
 * (.paa or .naa) and one record per sequence (.pab or .nab); see subject_masks.h. */
#pragma once

#include "engine/db/volume.h"

#include <stdio.h>

#define SB_MASK_COLUMN_TITLE "BlastDb/MaskData"

constexpr int SB_MAX_MASK_ALGORITHMS = 255;
constexpr int SB_MASK_NAME_SIZE = 256;
constexpr int SB_MASK_OPTIONS_SIZE = 1024;

/* The values of the ASN.1 type Blast-filter-program. */
typedef enum {
    SB_MASK_PROGRAM_DUST = 10,
    SB_MASK_PROGRAM_SEG = 20,
    SB_MASK_PROGRAM_WINDOWMASKER = 30,
    SB_MASK_PROGRAM_REPEAT = 40,
    SB_MASK_PROGRAM_OTHER = 100
} sb_mask_program;

/* Returns "other" for a value that has no name. */
const char *sb_mask_program_get_name(int64_t program);

/* Trivially copyable. `name` is empty only in a zero-initialized algorithm. */
typedef struct {
    uint64_t description_hash; /* identifies the algorithm across volumes */
    uint32_t id;
    uint32_t has_custom_name; /* from makeblastdb -mask_id */
    char name[SB_MASK_NAME_SIZE], options[SB_MASK_OPTIONS_SIZE];
} sb_mask_algorithm;

/* The ID under which the volume of OIDs [first_oid, end_oid) stores algorithm `algorithm_id`. */
typedef struct {
    uint32_t first_oid, end_oid, algorithm_id, stored_id;
} sb_mask_binding;

/* Zero-initialized, it is empty. It does not point into the database's files. */
typedef struct {
    SB_ARRAY(sb_mask_algorithm) algorithms; /* by ascending ID */
    SB_ARRAY(sb_mask_binding) bindings;
} sb_mask_catalog;

/* The value of -db_soft_mask or -db_hard_mask; `algorithm` is nullptr if neither is specified. */
typedef struct {
    const char *algorithm;
    sb_mask_mode mode;
} sb_mask_request;

/* Parses the untrusted column of `volume`, whose first_oid must be set, and points the volume at
 * it. Ignores a column that does not hold masks. `path` names the index in error messages. */
sb_status sb_mask_catalog_add_column(sb_mask_catalog *catalog, sb_bytes index, sb_bytes records,
                                     const char *path, sb_volume *volume, sb_error *err);
sb_mask_catalog sb_mask_catalog_copy(const sb_mask_catalog *catalog);
void sb_mask_catalog_release(sb_mask_catalog *catalog);

/* Returns the algorithm whose decimal ID or custom name is `text`, or nullptr. */
const sb_mask_algorithm *sb_mask_catalog_find(const sb_mask_catalog *catalog, sb_bytes text);

/* Makes sb_volume_get_masks return the masks of `algorithm` for `view`, a slice of one volume. Does
 * nothing if `algorithm` is nullptr. */
void sb_mask_catalog_select(const sb_mask_catalog *catalog, const sb_mask_algorithm *algorithm,
                            sb_mask_mode mode, sb_volume *view);

/* Appends the table of blastdbcmd -info, or nothing if the catalog is empty. */
void sb_mask_catalog_put_table(const sb_mask_catalog *catalog, sb_buffer *out);

/* Checks that database `db` has the algorithm of `request`; `selected` is the result of the lookup.
 * As in BLAST+, an unknown ID is an error, and an unknown name is a warning on `log`. */
sb_status sb_mask_request_check(sb_mask_request request, const sb_mask_algorithm *selected,
                                const char *db, FILE *log, sb_error *err);
