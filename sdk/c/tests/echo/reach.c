// A step that uses all that the host offers.
#include <samovar.h>
#include <stdlib.h>
#include <string.h>

static const char *read, *write, *url;
static int64_t port;
static const sv_option options[] = {
    SV_OPTION(read, .required = true, .grant = SV_READ_PATH),
    SV_OPTION(write, .required = true, .grant = SV_WRITE_PATH),
    SV_OPTION(url, .required = true, .grant = SV_URL),
    SV_OPTION(port, .required = true),
    {0},
};

static FILE *report;

static sv_status nothing(void) { return SV_OK; }

static sv_status drain(FILE *stream) {
    if (!stream) return SV_ERROR;
    for (int byte; (byte = getc(stream)) != EOF;) putc(byte, report);
    return ferror(stream) || fclose(stream) ? SV_ERROR : SV_OK;
}

static sv_status use_scratch(void) {
    enum { SIZE = 10 << 20 };
    char *big = malloc(SIZE), *back = malloc(SIZE);
    for (size_t i = 0; i < SIZE; i++) big[i] = (char)(i % 251);
    FILE *scratch = sv_scratch();
    if (!scratch || !fwrite(big, SIZE, 1, scratch)) return SV_ERROR;
    long size = ftell(scratch);
    rewind(scratch);
    if (!fread(back, SIZE, 1, scratch)) return SV_ERROR;
    fprintf(report, "%ld %s\n", size, memcmp(big, back, SIZE) ? "false" : "true");
    return drain(scratch);
}

static sv_status use_network(const char *region) {
    sv_header headers[] = {{"x-region", region}, {0}};
    sv_response response;
    if (sv_http((sv_request){"POST", url, headers, sv_text("ping")}, &response)) return SV_ERROR;
    fprintf(report, "%d %s ", response.status, response.headers[0].value);
    if (drain(response.body)) return SV_ERROR;
    putc('\n', report);

    FILE *in, *out;
    if (sv_connect("127.0.0.1", (uint16_t)port, false, &in, &out)) return SV_ERROR;
    fputs("GET /raw HTTP/1.1\r\nconnection: close\r\n\r\n", out);
    return fclose(out) ? SV_ERROR : drain(in);
}

static sv_status reach(bool last) {
    (void)last;
    sv_strings paths;
    if (!(report = sv_create(write, true)) || sv_glob(read, &paths)) return SV_ERROR;
    for (size_t i = 0; i < paths.count; i++) {
        if (drain(sv_open(paths.items[i]))) return SV_ERROR;
    }
    char *region;
    if (sv_variable("REGION", &region)) return SV_ERROR;
    fprintf(report, "%s\n", region);
    if (use_scratch() || use_network(region)) return SV_ERROR;
    sv_log(SV_LOG_WARN, "reached %s", region);
    return SV_OK;
}

SV_STEP(.name = "echo-reach", .options = options, .plan = nothing, .row = nothing, .end = reach)
