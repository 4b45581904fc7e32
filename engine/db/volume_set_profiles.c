#include "engine/db/volume_set.h"

sb_status sb_volume_set_attach_profiles(sb_volume_set *volume_set, sb_profile_content content,
                                        sb_error *err) {
    sb_profile_parameters *merged = &volume_set->profile_parameters;
    const char *first_name = nullptr;
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        sb_volume_entry *entry = &volume_set->volumes.data[i];
        if (!entry->index.volume.sequence_count) continue;
        entry->index.volume.number = (uint16_t)SB_MIN(i, UINT16_MAX);
        SB_TRY(sb_profile_files_open(&volume_set->files, entry->name, content, &entry->index.volume,
                                     &entry->profiles, err));
        const sb_profile_parameters *parameters = &entry->profiles.parameters;
        if (!first_name) {
            first_name = entry->name;
            *merged = *parameters;
        }
        SB_TRY(sb_profile_parameters_check_equal(parameters, entry->name, merged, first_name,
                                                 SB_EDATABASE, err));
        merged->word_threshold = SB_MIN(merged->word_threshold, parameters->word_threshold);
    }
    if (first_name) return SB_OK;
    return sb_fail(err, SB_EDATABASE, "%s has no profiles", volume_set->volumes.data[0].name);
}
