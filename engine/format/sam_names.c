#include "engine/format/sam_names.h"

#include "engine/base/file.h"
#include "engine/base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A hash collision is harmless: it only adds an unnecessary suffix to a name. */
typedef struct {
    uint64_t name_hash, ordinal; /* ordinal is 0 in an empty slot */
} table_slot;

bool sb_sam_names_init(sb_sam_names *names, int fd, uint64_t max_sequence_count) {
    struct stat status;
    if (fstat(fd, &status)) return false;
    *names = (sb_sam_names){
        .fd = fd, .offset = (uint64_t)status.st_size, .slot_count = 2 * max_sequence_count + 1};
    return !ftruncate(fd, (off_t)(names->offset + names->slot_count * sizeof(table_slot)));
}

/* Inserts names->name unless it is present, and sets *owner_ordinal to the ordinal stored for
 * it. */
static bool find_or_insert(sb_sam_names *names, uint64_t *owner_ordinal) {
    uint64_t hash = sb_compute_hash(0, names->name, strlen(names->name));
    for (uint64_t index = hash % names->slot_count;; index = (index + 1) % names->slot_count) {
        table_slot slot;
        uint64_t offset = names->offset + index * sizeof slot;
        if (!sb_pread_all(names->fd, &slot, sizeof slot, offset)) return false;
        names->is_new = !slot.ordinal;
        if (names->is_new) slot = (table_slot){hash, names->ordinal};
        if (slot.name_hash != hash) continue;
        *owner_ordinal = slot.ordinal;
        return !names->is_new || sb_pwrite_all(names->fd, &slot, sizeof slot, offset);
    }
}

/* Attempt 0 is the id itself, 1 ends in #ORDINAL, and each later one in #ORDINAL.ATTEMPT. */
static void format_name(sb_sam_names *names, sb_bytes id, uint64_t attempt) {
    char suffix[48] = "";
    if (attempt == 1) snprintf(suffix, sizeof suffix, "#%" PRIu64, names->ordinal);
    if (attempt > 1)
        snprintf(suffix, sizeof suffix, "#%" PRIu64 ".%" PRIu64, names->ordinal, attempt);
    size_t suffix_length = strlen(suffix);
    size_t id_length = SB_MIN(id.size, SB_SAM_MAX_NAME_LENGTH - suffix_length);
    if (id_length) memcpy(names->name, id.data, id_length);
    memcpy(names->name + id_length, suffix, suffix_length + 1);
}

bool sb_sam_names_resolve(sb_sam_names *names, sb_bytes id, uint64_t ordinal) {
    names->is_new = false;
    if (names->ordinal == ordinal) return true;
    names->ordinal = ordinal;
    uint64_t attempt = !id.size || id.size > SB_SAM_MAX_NAME_LENGTH;
    for (uint64_t owner_ordinal = 0; owner_ordinal != ordinal; attempt++) {
        format_name(names, id, attempt);
        if (!find_or_insert(names, &owner_ordinal)) return false;
    }
    return true;
}
