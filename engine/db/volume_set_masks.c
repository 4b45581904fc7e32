#include "engine/db/search_path.h"
#include "engine/db/volume_set.h"

static sb_status attach_column(sb_volume_set *volume_set, sb_volume_entry *entry, sb_error *err) {
    sb_volume *volume = &entry->index.volume;
    SB_AUTO_FREE char *index_path = sb_build_database_path(entry->name, volume->protein, "aa");
    SB_AUTO_FREE char *records_path = sb_build_database_path(entry->name, volume->protein, "ab");
    sb_bytes index, records;
    SB_TRY(sb_file_set_map_file(&volume_set->files, index_path, &index, err));
    SB_TRY(sb_file_set_map_file(&volume_set->files, records_path, &records, err));
    return sb_mask_catalog_add_column(&volume_set->masks, index, records, index_path, volume, err);
}

sb_status sb_volume_set_attach_masks(sb_volume_set *volume_set, sb_error *err) {
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        sb_volume_entry *entry = &volume_set->volumes.data[i];
        if (!entry->builder &&
            sb_database_file_exists(entry->name, entry->index.volume.protein, "aa"))
            SB_TRY(attach_column(volume_set, entry, err));
    }
    return SB_OK;
}
