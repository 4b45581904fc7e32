#include "engine/run/served_subset.h"

sb_status sb_served_subset_read_lists(sb_served_subset *subset, const sb_search_options *options,
                                      sb_error *err) {
    if (!options->database.db_servers) return SB_OK;
    SB_TRY(sb_read_option_lists(&subset->filter, &options->database.subset, &subset->storage, err));
    const char *const outputs[] = {options->run.out, options->run.report};
    for (size_t i = 0; i < countof(outputs); i++)
        if (outputs[i] && sb_file_set_contains(&subset->storage.files, outputs[i]))
            return sb_fail(err, SB_EINPUT,
                           "will not write to %s, which selects the database's subset", outputs[i]);
    return SB_OK;
}

/* Each key is sent as its size, followed by its bytes. */
static void broadcast_keys(const sb_comm *world, sb_key_set *keys) {
    SB_AUTO_FREE sb_buffer packed = {};
    for (size_t i = 0; i < keys->end_offsets.count; i++) {
        const sb_bytes key = sb_key_set_get_key(keys, i);
        sb_put_bytes(&packed, &key.size, sizeof key.size);
        sb_put_bytes(&packed, key.data, key.size);
    }
    sb_comm_broadcast(world, &packed);
    for (size_t offset = 0, size; world->rank && offset < packed.count; offset += size) {
        memcpy(&size, packed.data + offset, sizeof size);
        offset += sizeof size;
        sb_key_set_add(keys, (sb_bytes){(const uint8_t *)packed.data + offset, size});
    }
}

void sb_served_subset_broadcast_lists(sb_served_subset *subset, const sb_comm *world) {
    size_t list_count = subset->filter.lists.count;
    sb_comm_broadcast_value(world, &list_count, sizeof list_count);
    for (size_t i = 0; i < list_count; i++) {
        if (world->rank) SB_PUSH(subset->filter.lists, (sb_id_list_filter){});
        sb_id_list_filter *list = &subset->filter.lists.data[i];
        sb_comm_broadcast_value(world, &list->kind, sizeof list->kind);
        sb_comm_broadcast_value(world, &list->negative, sizeof list->negative);
        broadcast_keys(world, &list->keys);
    }
}

/* Exactly one rank of the first group counts each fragment. */
static bool is_counting_rank(sb_layout layout, int rank) {
    return sb_layout_get_group_index(layout, rank) == 0 &&
           (rank - layout.has_dedicated_master) % layout.subgroup_size == 0;
}

sb_status sb_served_subset_filter_fragments(sb_served_subset *subset, const sb_comm *world,
                                            sb_layout layout, sb_fragment_store *store,
                                            sb_error *err) {
    sb_database_info *info = &store->database_info;
    sb_database_size size;
    SB_TRY(sb_comm_reduce_status(world,
                                 sb_fragment_select_subset(&store->fragment, info->version,
                                                           &subset->filter, &subset->storage, &size,
                                                           err),
                                 err));
    if (!is_counting_rank(layout, world->rank)) size = (sb_database_size){};
    size.sequence_count = sb_comm_allreduce_sum(world, size.sequence_count);
    size.letter_count = sb_comm_allreduce_sum(world, size.letter_count);
    for (size_t i = 0; i < subset->filter.lists.count; i++) {
        sb_id_list_filter *list = &subset->filter.lists.data[i];
        list->matched = !sb_comm_allreduce_and(world, !list->matched);
    }
    sb_buffer *warnings = &subset->storage.warnings;
    SB_TRY(sb_check_subset_result(&subset->filter, size.sequence_count, warnings, err));
    sb_print_warnings(store->resources->log, sb_buffer_get_string(warnings));
    if (!size.sequence_count) return SB_OK;
    if (!info->has_fixed_sequence_count) info->stats_sequence_count = size.sequence_count;
    if (!info->has_fixed_letter_count) info->stats_letter_count = SB_MAX(size.letter_count, 1);
    return SB_OK;
}

void sb_served_subset_release(sb_served_subset *subset) {
    sb_subset_filter_release(&subset->filter);
    sb_volume_set_release(&subset->storage);
}
