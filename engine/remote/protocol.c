#include "engine/remote/protocol.h"

#include "engine/base/path.h"

sb_open_request sb_open_request_create(const char *db, bool protein, sb_mask_request masks) {
    sb_open_request request = {.protein = protein, .mask_mode = masks.mode};
    const char *name = sb_path_get_basename(db);
    memcpy(request.name, name, strnlen(name, SB_DATABASE_NAME_SIZE));
    if (masks.algorithm)
        memcpy(request.mask_algorithm, masks.algorithm,
               strnlen(masks.algorithm, SB_MASK_NAME_SIZE));
    return request;
}
