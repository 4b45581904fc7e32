#include "engine/seq/decompressor.h"

#include <archive.h>
#include <dlfcn.h>

/* libarchive is loaded on first use: with its dependencies, such as libxml2 and ICU, it would add
 * milliseconds and 40 MB of address space to every command. */
static const char library_name[] = "libarchive.so.13";
#define ARCHIVE(name) ((typeof(&archive_##name))dlsym(decompressor->library, "archive_" #name))

struct sb_decompressor {
    const char *format_name;
    sb_input_callback *read_input;
    void *state, *library;
    struct archive *archive; /* nullptr before the first read */
    int64_t input_size;      /* bytes passed to libarchive */
    bool is_empty;
};

const char *sb_detect_compression(sb_bytes prefix) {
    static const struct {
        const char *magic, *name;
    } formats[] = {{"BZh", "bzip2"},
                   {"\xFD\x37zX", "xz"},
                   {"\x28\xB5\x2F\xFD", "zstd"},
                   {"\x50\x2A\x4D\x18", "zstd"}}; /* the skippable frame that pzstd writes first */
    for (size_t i = 0; i < countof(formats); i++) {
        size_t size = strlen(formats[i].magic);
        if (prefix.size >= size && !memcmp(prefix.data, formats[i].magic, size))
            return formats[i].name;
    }
    return nullptr;
}

sb_decompressor *sb_decompressor_create(const char *format_name, sb_input_callback *read_input,
                                        void *state) {
    sb_decompressor *decompressor = SB_NEW(sb_decompressor, 1);
    *decompressor =
        (sb_decompressor){.format_name = format_name, .read_input = read_input, .state = state};
    return decompressor;
}

void sb_decompressor_destroy(sb_decompressor *decompressor) {
    if (decompressor && decompressor->archive) ARCHIVE(read_free)(decompressor->archive);
    free(decompressor);
}

static la_ssize_t supply_input(struct archive *, void *state, const void **data) {
    sb_decompressor *decompressor = state;
    sb_bytes input = decompressor->read_input(decompressor->state);
    decompressor->input_size += (int64_t)input.size;
    *data = input.data;
    return (la_ssize_t)input.size;
}

static sb_status report_corruption(const sb_decompressor *decompressor, sb_error *err) {
    const char *detail = ARCHIVE(error_string)(decompressor->archive);
    return sb_fail(err, SB_EINPUT, "the %s data is corrupt or truncated%s%s",
                   decompressor->format_name, detail ? ": " : "", detail ? detail : "");
}

static sb_status open_archive(sb_decompressor *decompressor, sb_error *err) {
    decompressor->library = dlopen(library_name, RTLD_LAZY);
    if (!decompressor->library)
        return sb_fail(err, SB_EINPUT, "%s data requires libarchive: %s", decompressor->format_name,
                       dlerror());
    struct archive *archive = decompressor->archive =
        sb_check_allocation(ARCHIVE(read_new)(), 1, 1);
    ARCHIVE(read_support_filter_bzip2)(archive);
    ARCHIVE(read_support_filter_xz)(archive);
    ARCHIVE(read_support_filter_zstd)(archive);
    ARCHIVE(read_support_format_empty)(archive);
    ARCHIVE(read_support_format_raw)(archive);
    struct archive_entry *entry;
    int result = ARCHIVE(read_open)(archive, decompressor, nullptr, supply_input, nullptr);
    if (result == ARCHIVE_OK) result = ARCHIVE(read_next_header)(archive, &entry);
    decompressor->is_empty = result == ARCHIVE_EOF;
    /* With only the pass-through filter, the stream's header was not recognized. */
    return result < ARCHIVE_OK || ARCHIVE(filter_count)(archive) < 2
               ? report_corruption(decompressor, err)
               : SB_OK;
}

sb_status sb_decompressor_read(sb_decompressor *decompressor, uint8_t *buffer, size_t capacity,
                               size_t *byte_count, sb_error *err) {
    *byte_count = 0;
    if (!decompressor->archive) SB_TRY(open_archive(decompressor, err));
    la_ssize_t result =
        decompressor->is_empty ? 0 : ARCHIVE(read_data)(decompressor->archive, buffer, capacity);
    if (result < 0) return report_corruption(decompressor, err);
    *byte_count = (size_t)result;
    /* The bzip2 filter ends without an error at data that starts no stream. */
    if (result || ARCHIVE(filter_bytes)(decompressor->archive, -1) == decompressor->input_size)
        return SB_OK;
    return sb_fail(err, SB_EINPUT,
                   "the %s data is followed by data that is not %s; compress all parts of a "
                   "concatenated file, or none",
                   decompressor->format_name, decompressor->format_name);
}
