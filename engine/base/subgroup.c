#include "engine/base/subgroup.h"

void *sb_subgroup_allgather(const sb_subgroup *subgroup, void *items, size_t *count,
                            size_t item_size) {
    sb_buffer bytes = {items, *count * item_size, *count * item_size};
    if (subgroup->peer_count) subgroup->allgather(subgroup->state, &bytes);
    *count = bytes.count / item_size;
    return bytes.data;
}

uint64_t sb_subgroup_allreduce_min(const sb_subgroup *subgroup, uint64_t value) {
    SB_AUTO_FREE SB_ARRAY(uint64_t) values = {};
    SB_PUSH(values, value);
    SB_SUBGROUP_ALLGATHER(subgroup, values);
    for (size_t i = 0; i < values.count; i++) value = SB_MIN(value, values.data[i]);
    return value;
}
