#include "engine/serial/numbers.h"

#include <math.h>

static const uint32_t powers_of_ten[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};

/* Appends at least `min_digits` digits, with a decimal point before the last `decimals` digits. */
static void put_digits(sb_buffer *out, uint64_t value, int min_digits, int decimals) {
    char text[24], *const end = text + sizeof text, *cursor = end;
    for (int digit_count = 0; value || digit_count < min_digits; digit_count++, value /= 10) {
        if (decimals && digit_count == decimals) *--cursor = '.';
        *--cursor = (char)('0' + value % 10);
    }
    sb_put_bytes(out, cursor, (size_t)(end - cursor));
}

void sb_put_integer(sb_buffer *out, int64_t value) {
    if (value < 0) sb_put_char(out, '-');
    put_digits(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 1, 0);
}

void sb_put_grouped_integer(sb_buffer *out, uint64_t value) {
    if (value >= 1000) {
        sb_put_grouped_integer(out, value / 1000);
        sb_put_char(out, ',');
    }
    put_digits(out, value % 1000, value >= 1000 ? 3 : 1, 0);
}

/* Returns false if `scaled` is out of range or so close to a tie that the rounding error of the
 * scaling could change the result. The caller then falls back to printf. */
static bool try_round(double scaled, uint64_t *rounded) {
    if (!(scaled >= 0 && scaled < 1e9)) return false;
    *rounded = (uint64_t)llround(scaled);
    return fabs(scaled - (double)*rounded) < 0.4999;
}

void sb_put_fixed(sb_buffer *out, double value, int decimals) {
    uint64_t digits;
    if (try_round(value * powers_of_ten[decimals], &digits))
        put_digits(out, digits, decimals + 1, decimals);
    else
        sb_put_format(out, "%.*f", decimals, value);
}

void sb_put_scientific(sb_buffer *out, double value, int decimals) {
    uint64_t digits = 0;
    int exponent = value > 1e-290 && value < 1e290 ? (int)floor(log10(value)) : 0;
    if (!try_round(value * pow(10, decimals - exponent), &digits) ||
        digits < powers_of_ten[decimals] || digits >= powers_of_ten[decimals + 1]) {
        sb_put_format(out, "%.*e", decimals, value);
        return;
    }
    put_digits(out, digits, 1, decimals);
    sb_put_text(out, exponent < 0 ? "e-" : "e+");
    put_digits(out, (uint64_t)abs(exponent), 2, 0);
}

void sb_put_evalue(sb_buffer *out, double evalue, int decimals) {
    if (evalue < SB_MIN_EVALUE)
        sb_put_text(out, "0.0");
    else if (evalue < 0.0009)
        sb_put_scientific(out, evalue, decimals);
    else
        sb_put_fixed(out, evalue, evalue < 0.1 ? 3 : evalue < 1 ? 2 : evalue < 10);
}

/* BLAST+ pads integer bit scores to width 3 and fractional ones to width 4, even in tabular
 * output. */
void sb_put_bit_score(sb_buffer *out, double bit_score) {
    if (bit_score > 99999) {
        sb_put_scientific(out, bit_score, 3);
    } else if (bit_score > 99.9) {
        if (bit_score < 100) sb_put_char(out, ' ');
        sb_put_integer(out, (int64_t)bit_score);
    } else {
        if (bit_score >= 0 && bit_score < 9.95) sb_put_char(out, ' ');
        sb_put_fixed(out, bit_score, 1);
    }
}

int sb_compute_percentage(uint64_t count, uint64_t total) {
    if (count >= total) return 100;
    return (int)SB_MIN((200 * count + total) / (2 * total), 99);
}
