#include "engine/run/process_info.h"

#include <stdio.h>

sb_buffer sb_process_read_file(pid_t pid, const char *name) {
    SB_AUTO_FREE sb_buffer path = {};
    sb_put_format(&path, "/proc/%d/%s", pid, name);
    sb_buffer contents = {};
    FILE *file = fopen(sb_buffer_get_string(&path), "re");
    if (file) {
        for (char block[BUFSIZ]; !feof(file) && !ferror(file);)
            sb_put_bytes(&contents, block, fread(block, 1, sizeof block, file));
        fclose(file);
    }
    sb_buffer_get_string(&contents);
    return contents;
}

sb_process_info sb_process_read_info(pid_t pid) {
    enum { COMMAND_FIELD = 2, PARENT_FIELD = 4, START_TIME_FIELD = 22 }; /* see proc_pid_stat(5) */
    SB_AUTO_FREE sb_buffer text = sb_process_read_file(pid, "stat");
    sb_process_info info = {};
    const char *field = strrchr(text.data, ')'); /* the command may contain spaces */
    for (int index = COMMAND_FIELD; field; index++, field = strchr(field + 1, ' ')) {
        if (index == PARENT_FIELD) info.parent_pid = (pid_t)strtol(field, nullptr, 10);
        if (index == START_TIME_FIELD) info.start_time = strtoull(field, nullptr, 10);
    }
    return info;
}

const char *sb_process_find_variable(const sb_buffer *environment, const char *name) {
    size_t length = strlen(name);
    for (size_t offset = 0; offset < environment->count;) {
        const char *entry = environment->data + offset;
        if (!strncmp(entry, name, length) && entry[length] == '=') return entry + length + 1;
        offset += strlen(entry) + 1;
    }
    return nullptr;
}
