#include "engine/db/packed_dna.h"

#include "engine/db/base_generator.h"

/* The ambiguity table starts with its word count. In the narrow format each run is one word: code
 * (4 bits), length - 1 (4), position (24). If WIDE_FORMAT is set in the count, each run is two
 * words: code (4), length - 1 (12), unused (16); position (32). */
#define WIDE_FORMAT 0x80000000U
constexpr int MAX_RUN_LENGTH = 1 << 12;
constexpr int CODE_MASK = 15;
constexpr int AMBIGUOUS = 4;

typedef struct {
    uint8_t code;
    uint64_t start, end;
} ambiguity_run;

static uint8_t to_ncbi2na(uint8_t code) {
    static const uint8_t bits[16] = {4, 0, 1, 4, 2, 4, 4, 4, 3, 4, 4, 4, 4, 4, 4, 4};
    return bits[code & CODE_MASK];
}

/* Run-length encodes the ambiguity codes of the sequence that is being packed. */
typedef struct {
    sb_buffer runs;
    ambiguity_run current_run; /* empty until the first ambiguity code */
    sb_base_generator generator;
} ambiguity_encoder;

static void append_run(sb_buffer *out, ambiguity_run run) {
    if (run.end == run.start) return;
    sb_put_big_endian(out, (uint32_t)run.code << 28 | (uint32_t)(run.end - run.start - 1) << 16);
    sb_put_big_endian(out, (uint32_t)run.start);
}

/* Packs up to four bases, starting at codes[first], into one byte, and records ambiguous ones in
 * encoder->runs. */
static uint8_t pack_ambiguous_byte(ambiguity_encoder *encoder, const uint8_t *codes, uint32_t first,
                                   uint32_t length) {
    ambiguity_run *current_run = &encoder->current_run;
    unsigned byte = 0;
    for (uint32_t i = first; i < SB_MIN(first + 4, length); i++) {
        uint8_t code = codes[i] & CODE_MASK, base = to_ncbi2na(code);
        if (base == AMBIGUOUS) {
            if (!current_run->end) sb_base_generator_init(&encoder->generator, length);
            base = sb_base_generator_draw_base(&encoder->generator, code);
            if (current_run->end != i || current_run->code != code ||
                current_run->end - current_run->start == MAX_RUN_LENGTH) {
                append_run(&encoder->runs, *current_run);
                *current_run = (ambiguity_run){code, i, i};
            }
            current_run->end++;
        }
        byte |= (unsigned)base << (6 - 2 * (i - first));
    }
    return (uint8_t)byte;
}

/* Packs codes[0..3] in parallel within one 32-bit word. Returns -1 if any code is ambiguous. */
static int pack_unambiguous_byte(const uint8_t *codes) {
    const uint32_t ones = 0x01010101;
    uint32_t code_word = __builtin_bswap32(sb_read_uint32_be(codes, 0)) & CODE_MASK * ones;
    uint32_t c = code_word >> 1 & ones, g = code_word >> 2 & ones, t = code_word >> 3 & ones;
    if ((code_word & ones) + c + g + t != ones) return -1;
    /* The multiplication gathers the four 2-bit values in the most significant byte. */
    return (int)(((c | t) | (g | t) << 1) * 0x40100401U >> 24);
}

size_t sb_pack_bases(sb_buffer *out, const uint8_t *codes, uint32_t length) {
    size_t packed_size = length / 4 + 1;
    uint8_t *packed = sb_buffer_extend(out, packed_size);
    ambiguity_encoder encoder = {};
    for (uint32_t i = 0; i + 4 <= length; i += 4) {
        int byte = pack_unambiguous_byte(codes + i);
        packed[i / 4] = byte >= 0 ? (uint8_t)byte : pack_ambiguous_byte(&encoder, codes, i, length);
    }
    packed[packed_size - 1] =
        pack_ambiguous_byte(&encoder, codes, length & ~3U, length) | (length & 3);
    sb_buffer *runs = &encoder.runs;
    append_run(runs, encoder.current_run);
    if (runs->count) sb_put_big_endian(out, WIDE_FORMAT | (uint32_t)(runs->count / 4));
    sb_put_bytes(out, runs->data, runs->count);
    free(runs->data);
    return packed_size;
}

static ambiguity_run decode_run(const uint8_t *words, bool is_wide, size_t index) {
    uint32_t word = sb_read_uint32_be(words, index << is_wide);
    uint64_t start = is_wide ? sb_read_uint32_be(words, 2 * index + 1) : word & 0xFFFFFF;
    uint32_t length = (is_wide ? word >> 16 & 0xFFF : word >> 24 & 0xF) + 1;
    return (ambiguity_run){(uint8_t)(word >> 28), start, start + length};
}

static void apply_ambiguity_runs(sb_bytes runs, uint64_t start, uint64_t end, uint8_t *codes) {
    if (runs.size < 4) return;
    uint32_t header_word = sb_read_uint32_be(runs.data, 0);
    bool is_wide = header_word & WIDE_FORMAT;
    const uint8_t *words = runs.data + 4;
    size_t run_count = SB_MIN(header_word & ~WIDE_FORMAT, runs.size / 4 - 1) >> is_wide;
    size_t first = 0;
    for (size_t last = run_count; first < last;) {
        size_t middle = (first + last) / 2;
        if (decode_run(words, is_wide, middle).end <= start)
            first = middle + 1;
        else
            last = middle;
    }
    for (size_t i = first; i < run_count; i++) {
        ambiguity_run run = decode_run(words, is_wide, i);
        if (run.start >= end) break;
        uint64_t overlap_start = SB_MAX(run.start, start), overlap_end = SB_MIN(run.end, end);
        if (overlap_start < overlap_end)
            memset(codes + (overlap_start - start), run.code, overlap_end - overlap_start);
    }
}

bool sb_are_ambiguity_runs_valid(sb_bytes runs, uint32_t length) {
    if (runs.size < 4) return !runs.size;
    const uint32_t header_word = sb_read_uint32_be(runs.data, 0),
                   word_count = header_word & ~WIDE_FORMAT;
    const bool is_wide = header_word & WIDE_FORMAT;
    if (word_count > runs.size / 4 - 1) return false;
    uint64_t previous_end = 0;
    for (size_t i = 0; i < word_count >> is_wide; i++) {
        const ambiguity_run run = decode_run(runs.data + 4, is_wide, i);
        if (run.start < previous_end || run.end > length) return false;
        previous_end = run.end;
    }
    return true;
}

#define QUAD(b) {1 << ((b) >> 6), 1 << ((b) >> 4 & 3), 1 << ((b) >> 2 & 3), 1 << ((b) & 3)}
#define QUADS4(b) QUAD(b), QUAD((b) + 1), QUAD((b) + 2), QUAD((b) + 3)
#define QUADS16(b) QUADS4(b), QUADS4((b) + 4), QUADS4((b) + 8), QUADS4((b) + 12)
#define QUADS64(b) QUADS16(b), QUADS16((b) + 16), QUADS16((b) + 32), QUADS16((b) + 48)

void sb_unpack_bases(const uint8_t *packed, sb_bytes runs, uint32_t start, uint32_t count,
                     uint8_t *codes) {
    static const uint8_t quads[256][4] = {QUADS64(0), QUADS64(64), QUADS64(128), QUADS64(192)};
    size_t i = start, end = i + count;
    for (; i < end && i % 4; i++) codes[i - start] = quads[packed[i / 4]][i % 4];
    for (; i + 4 <= end; i += 4) memcpy(codes + (i - start), quads[packed[i / 4]], 4);
    for (; i < end; i++) codes[i - start] = quads[packed[i / 4]][i % 4];
    apply_ambiguity_runs(runs, start, end, codes);
}
