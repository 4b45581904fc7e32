/* A fuzz driver that does not need libFuzzer: runs the target on each file argument and on
 * MUTANT_COUNT deterministic mutations of it. */
#include "engine/db/mapped_files.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/random.h"

#include <stdio.h>

constexpr int MUTANT_COUNT = 600;
constexpr int MAX_MUTATIONS = 4;

static size_t apply_mutation(sb_random *random, uint8_t *data, size_t size) {
    uint32_t offset = sb_random_draw_below(random, (uint32_t)size),
             source_offset = sb_random_draw_below(random, (uint32_t)size);
    size_t length = SB_MIN(size - SB_MAX(offset, source_offset), 16);
    switch (sb_random_draw_below(random, 8)) {
    case 0: return offset + 1;
    case 1: memmove(data + offset, data + source_offset, length); break;
    case 2: data[offset] = 0; break;
    case 3: data[offset] = UINT8_MAX; break;
    case 4: data[offset] = data[source_offset]; break;
    default: data[offset] ^= (uint8_t)(1 << source_offset % 8);
    }
    return size;
}

static void run_mutant(sb_bytes seed, uint64_t mutant_index) {
    sb_random random = {mutant_index};
    uint8_t *data = memcpy(SB_NEW(uint8_t, seed.size), seed.data, seed.size);
    size_t size = seed.size;
    for (uint64_t i = 0; mutant_index && size && i <= mutant_index % MAX_MUTATIONS; i++)
        size = apply_mutation(&random, data, size);
    uint8_t *exact_copy = memcpy(SB_NEW(uint8_t, size), data, size); /* ASan detects over-reads */
    LLVMFuzzerTestOneInput(exact_copy, size);
    free(exact_copy);
    free(data);
}

int main(int argc, char **argv) {
    assert(argc > 1);
    sb_file_set files = {};
    sb_status status = SB_OK;
    for (int i = 1; i < argc && status == SB_OK; i++) {
        sb_bytes seed;
        sb_error err;
        status = sb_file_set_map_file(&files, argv[i], &seed, &err);
        fprintf(stderr, "%s\n", status == SB_OK ? argv[i] : err.text);
        for (uint64_t mutant_index = 0; status == SB_OK && mutant_index <= MUTANT_COUNT;
             mutant_index++)
            run_mutant(seed, mutant_index);
    }
    sb_file_set_release(&files);
    return (int)status;
}
