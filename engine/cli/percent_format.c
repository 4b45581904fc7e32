#include "engine/cli/percent_format.h"

sb_status sb_percent_format_validate(const char *option_name, const char *format,
                                     const char *specifiers, sb_error *err) {
    for (; (format = strchr(format, '%')); format += 2) {
        if (format[1] == '%' || (format[1] && strchr(specifiers, format[1]))) continue;
        SB_AUTO_FREE sb_buffer expected = {};
        for (; *specifiers; specifiers++) sb_put_format(&expected, " %%%c", *specifiers);
        return sb_fail(err, SB_EINPUT, "-%s: '%.2s' is not one of%s", option_name, format,
                       sb_buffer_get_string(&expected));
    }
    return SB_OK;
}

bool sb_percent_format_uses_any(const char *format, const char *specifiers) {
    for (; (format = strchr(format, '%')); format += 2)
        if (strchr(specifiers, format[1])) return true;
    return false;
}

void sb_percent_format_put_line(sb_buffer *out, const char *format, sb_field_printer *put_field,
                                const void *record) {
    for (; *format; format++) {
        const bool is_specifier = *format == '%';
        format += is_specifier;
        if (is_specifier && *format != '%')
            format += put_field(out, record, format);
        else
            sb_put_char(out, *format);
    }
    sb_put_char(out, '\n');
}
