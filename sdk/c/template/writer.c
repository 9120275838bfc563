#include <samovar.h>

static const char *path, *field;
static const sv_option options[] = {
    SV_OPTION(path, .doc = "The file to write.", .required = true, .grant = SV_WRITE_PATH),
    SV_OPTION(field, .doc = "The field to write.", .required = true),
    {0},
};

static sv_input *line;
static FILE *file;

static sv_status plan(void) {
    line = sv_read(field, SV_STRING, "/field");
    return SV_OK;
}

static sv_status start(void) {
    file = sv_create(path, false);
    return file ? SV_OK : SV_ERROR;
}

static sv_status row(void) {
    sv_bytes text = sv_get_string(line);
    fwrite(text.data, 1, text.length, file);
    fputc('\n', file);
    return ferror(file) ? SV_ERROR : SV_OK;
}

SV_STEP(.name = "my-plugin-output", .doc = "Writes one field to a text file, a line for each row.",
        .role = SV_WRITER, .options = options, .plan = plan, .start = start, .row = row)
