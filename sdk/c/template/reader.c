#include <samovar.h>

static const char *path;
static const sv_option options[] = {
    SV_OPTION(path, .doc = "The file to read.", .required = true, .grant = SV_READ_PATH),
    {0},
};

static sv_output *number, *line;
static FILE *file;

static sv_status plan(void) {
    number = sv_add((sv_field){.name = "number", .kind = SV_INTEGER});
    line = sv_add((sv_field){.name = "line", .kind = SV_STRING});
    return SV_OK;
}

static sv_status start(void) {
    file = sv_open(path);
    return file ? SV_OK : SV_ERROR;
}

static sv_status row(void) {
    static char *buffer;
    static size_t capacity;
    static int64_t count;
    ssize_t length = getline(&buffer, &capacity, file);
    if (ferror(file)) return SV_ERROR;
    if (length < 0) return SV_END;
    sv_bytes text = {buffer, (size_t)length};
    if (buffer[text.length - 1] == '\n') text.length--;
    if (text.length > 0 && buffer[text.length - 1] == '\r') text.length--;
    sv_set_integer(number, ++count);
    sv_set_string(line, text);
    return sv_with_source(sv_emit(), path, (uint64_t)count, text);
}

SV_STEP(.name = "my-plugin-input", .doc = "Reads a text file, a row for each line.", .role = SV_READER,
        .options = options, .plan = plan, .start = start, .row = row)
