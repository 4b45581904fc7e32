/* Resolves the names in -db, through alias files, to a set of volumes. */
#pragma once

#include "engine/db/alias.h"
#include "engine/db/database.h"
#include "engine/db/mapped_files.h"
#include "engine/db/volume_builder.h"

constexpr int SB_MAX_ALIAS_DEPTH = 32;
constexpr int SB_MAX_DATABASE_NAMES = 10000;

#define SB_NO_ALIAS SIZE_MAX

/* A volume is counted once for each name list that contains it. Aliases may override the sums. */
typedef struct {
    uint64_t sequence_count, letter_count;
    /* Sums of STATS_NSEQ and STATS_TOTLEN. sb_volume_set_select_subset computes any that is 0. */
    uint64_t stats_sequence_count, stats_letter_count;
    bool has_fixed_sequence_count, has_fixed_letter_count; /* those sums were not 0 */
    bool needs_counting; /* an alias has an id or taxid list, but lacks NSEQ or LENGTH */
    uint32_t max_length; /* of the counted sequences, if needs_counting */
} sb_database_totals;

/* A node of the alias tree. An alias file that is referenced several times has several nodes. */
typedef struct {
    sb_alias alias;
    size_t file_index;         /* index in sb_volume_set.files */
    size_t parent;             /* index of the alias that lists it, or SB_NO_ALIAS */
    const char *first_volume;  /* name of the first volume that it resolves to */
    sb_database_totals totals; /* before any counting */
} sb_alias_node;

typedef struct {
    char *name;             /* the path without extension, or the FASTA file */
    size_t file_index;      /* of the .pin or .nin in sb_volume_set.files; unused for FASTA input */
    size_t discovery_order; /* number of volumes found before this one */
    sb_volume_index index;
    sb_volume_builder *builder;     /* owns the data of a converted FASTA file */
    SB_ARRAY(size_t) alias_parents; /* aliases that list it; SB_NO_ALIAS for -db itself */
    uint8_t *selection;             /* this and the next two fields own the subset's data */
    sb_buffer filtered_offsets, filtered_headers;
    sb_profile_files profiles;
} sb_volume_entry;

typedef struct {
    sb_file_set files;
    SB_ARRAY(sb_alias_node) aliases;
    SB_ARRAY(sb_volume_entry) volumes; /* in OID order */
    sb_database_totals totals;
    /* Printed in reports: the sums over the names in -db, each counted as if it were alone. */
    uint64_t reported_sequence_count, reported_letter_count;
    uint32_t min_length;    /* of the sequences converted from FASTA */
    size_t converted_bytes; /* memory held by completed FASTA volumes */
    sb_buffer title, warnings;
    sb_mask_catalog masks;
    sb_profile_parameters profile_parameters; /* with the lowest word threshold of any volume */
} sb_volume_set;

/* `volume_set` must be zero-initialized, and must be released even after a failure. Does not apply
 * subsets. */
sb_status sb_volume_set_init(sb_volume_set *volume_set, const sb_database_request *request,
                             sb_error *err);
void sb_volume_set_release(sb_volume_set *volume_set);

/* Maps the mask column of each volume that has one, and fills volume_set->masks. */
sb_status sb_volume_set_attach_masks(sb_volume_set *volume_set, sb_error *err);

/* Maps the profile files of each volume, and sets volume_set->profile_parameters. */
sb_status sb_volume_set_attach_profiles(sb_volume_set *volume_set, sb_profile_content content,
                                        sb_error *err);

static inline const char *sb_volume_set_get_alias_path(const sb_volume_set *volume_set,
                                                       size_t alias) {
    return volume_set->files.data[volume_set->aliases.data[alias].file_index].path;
}

const sb_volume_set *sb_database_get_volume_set(const sb_database *database);

/* Returns the number of stored sequences, selected or not. */
static inline uint64_t sb_volume_set_count_oids(const sb_volume_set *volume_set) {
    const sb_volume *last = &volume_set->volumes.data[volume_set->volumes.count - 1].index.volume;
    return (uint64_t)last->first_oid + last->sequence_count;
}

/* For a version 5 volume: returns the path of the database-wide file with `extension`, such as
 * "db". Release with free(). */
char *sb_volume_entry_build_index_path(const sb_volume_entry *volume, const char *extension);

/* Returns the first volume of the version 5 database that `volume` belongs to, from which that
 * database's indexes count OIDs. Returns nullptr unless it precedes `volume` by its number. */
const sb_volume_entry *sb_volume_entry_find_index_start(const sb_volume_set *volume_set,
                                                        const sb_volume_entry *volume);

/* The order in which BLAST+ numbers and lists volumes: by file name, then by path. */
int sb_compare_volume_paths(const char *left, const char *right);

/* See sb_database_list_volumes. */
void sb_volume_set_list_volumes(const sb_volume_set *volume_set, sb_buffer *lines);

/* Converts the FASTA or FASTQ file `path` to one or more volumes, and appends them to
 * volume_set. */
sb_status sb_volume_set_convert_fasta(sb_volume_set *volume_set, const char *path,
                                      const sb_database_request *request, sb_error *err);
