/* Expands the templates of blastdbcmd, in which '%' and a letter select a field and "%%" is a
 * percent sign. */
#pragma once

#include "engine/base/buffer.h"

/* Returns SB_EINPUT if `format`, the value of -option_name, has a letter that is not in
 * `specifiers`. */
sb_status sb_percent_format_validate(const char *option_name, const char *format,
                                     const char *specifiers, sb_error *err);

/* These two require a valid `format`. */
bool sb_percent_format_uses_any(const char *format, const char *specifiers);

/* `field` starts with the letter. Returns how many bytes after it are the field's argument. */
typedef size_t sb_field_printer(sb_buffer *out, const void *record, const char *field);
void sb_percent_format_put_line(sb_buffer *out, const char *format, sb_field_printer *put_field,
                                const void *record);
