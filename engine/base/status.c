#include "engine/base/status.h"

#include <stdarg.h>
#include <stdio.h>

void sb_error_set(sb_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->text, sizeof err->text, format, arguments);
    va_end(arguments);
}
