/* The entry point that each fuzz_NAME.c defines; its seed corpus is in seeds/NAME. A target reports
 * a bug by crashing or failing an assert. */
#pragma once

#undef NDEBUG
#include "engine/base/bytes.h"

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Removes the next file from an input that consists of several, and returns its contents. */
static inline sb_bytes sb_fuzz_take_file(sb_bytes *rest) {
    static const char separator[] = "\n==\n";
    const uint8_t *end = memmem(rest->data, rest->size, separator, strlen(separator));
    const sb_bytes file = sb_bytes_take_prefix(rest, end ? (size_t)(end - rest->data) : rest->size);
    sb_bytes_take_prefix(rest, end ? strlen(separator) : 0);
    return file;
}
