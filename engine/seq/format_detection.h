/* Detects input that is not sequence data, for specific error messages. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns a description such as "a PDF file" if `line`, the first line of the input, starts with
 * the signature of an unsupported format; otherwise nullptr. */
const char *sb_detect_unsupported_format(const uint8_t *line, size_t size);

/* Returns whether `line` looks like natural-language text, even if all of its letters are valid
 * residues or bases. */
bool sb_is_natural_language(const uint8_t *line, size_t size, bool protein);
