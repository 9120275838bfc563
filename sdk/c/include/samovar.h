// Write Samovar steps in C.
//
// Each copy of a step runs in a sandbox of its own, so its config and its state are plain static
// variables. Misusing this API, such as by reading a string field as an integer, logs why and ends
// the run.
#ifndef SAMOVAR_H
#define SAMOVAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define SV_PRINTF(at) __attribute__((format(printf, at, at + 1)))
#define SV_CHECKED __attribute__((warn_unused_result))

// Text or binary data, with no NUL after it.
typedef struct {
    const char *data;
    size_t length;
} sv_bytes;

typedef struct {
    const char **items;
    size_t count;
} sv_strings;

// Errors

// SV_ERROR stands for the error that sv_last_error() holds.
typedef enum { SV_OK, SV_END, SV_ERROR } sv_status;
typedef enum { SV_FAULT_CONFIG, SV_FAULT_ROW, SV_FAULT_RETRY, SV_FAULT_FATAL } sv_fault;

typedef struct {
    sv_fault fault;
    const char *code; // A stable word for programs to match.
    const char *at;   // A JSON pointer into the config, or a field's name.
    const char *message;
} sv_error;

const sv_error *sv_last_error(void);
// Sends the row down the error hop.
SV_CHECKED sv_status sv_reject(const char *field, const char *format, ...) SV_PRINTF(2);
// A mistake at a JSON pointer such as "/field".
SV_CHECKED sv_status sv_config_error(const char *pointer, const char *format, ...) SV_PRINTF(2);
// Ends the run, with SV_FAULT_FATAL or SV_FAULT_RETRY.
SV_CHECKED sv_status sv_fail(sv_fault fault, const char *format, ...) SV_PRINTF(2);
// If `status` is an error, says where the reader's bad row came from. Lines count from 1.
SV_CHECKED sv_status sv_with_source(sv_status status, const char *file, uint64_t line, sv_bytes raw);

// Steps

// What the pipeline's author grants the step by writing a value for an option.
typedef enum { SV_NO_GRANT, SV_READ_PATH, SV_WRITE_PATH, SV_URL } sv_grant;
typedef enum { SV_AS_STRING, SV_AS_INTEGER, SV_AS_NUMBER, SV_AS_BOOLEAN, SV_AS_STRINGS } sv_option_type;

typedef struct {
    const char *name;
    sv_option_type type;
    void *variable;
    const char *doc;
    bool required;
    sv_grant grant;
} sv_option;

// An option with the name, type and default of a static variable, which is set before `plan`.
#define SV_OPTION(target, ...)                                                                               \
    {.name = #target,                                                                                        \
     .variable = &(target),                                                                                  \
     .type = _Generic((target),                                                                              \
         const char *: SV_AS_STRING,                                                                         \
         int64_t: SV_AS_INTEGER,                                                                             \
         double: SV_AS_NUMBER,                                                                               \
         bool: SV_AS_BOOLEAN,                                                                                \
         sv_strings: SV_AS_STRINGS),                                                                         \
     __VA_ARGS__}

typedef enum { SV_TRANSFORM, SV_READER, SV_WRITER } sv_role;

// Only `name`, `plan` and `row` are required.
typedef struct {
    const char *name; // Lower-case words joined by hyphens.
    const char *doc;  // Markdown, whose first paragraph is a summary.
    sv_role role;
    const sv_option *options; // Ends with {0}.
    // Nothing is kept between rows, so a copy of the transform can run on every core.
    bool stateless;
    // `end` may emit. No input field is then carried: the output is what the step adds.
    bool holds_rows;

    // States the fields. Called to plan the run, and again in each copy. May read, but not write.
    sv_status (*plan)(void);
    // Called before the first row: the place to create files.
    sv_status (*start)(void);
    // Handles the row in hand. A reader's emits the next row or rows, or returns SV_END.
    sv_status (*row)(void);
    // Called after the last row, and for a writer also at each checkpoint. Streams are then flushed.
    sv_status (*end)(bool last);
} sv_step;

// Adds a step type to the plugin: SV_STEP(.name = "trim", .plan = plan, .row = row)
#define SV_STEP(...) SV_STEP_AT_(__LINE__, __VA_ARGS__)
#define SV_STEP_AT_(line, ...) SV_STEP_NAMED_(line, __VA_ARGS__)
#define SV_STEP_NAMED_(line, ...)                                                                            \
    __attribute__((constructor)) static void sv_register_##line(void) { sv_register((sv_step){__VA_ARGS__}); }
void sv_register(sv_step step);

// Fields, for `plan`

typedef enum {
    SV_STRING,
    SV_NUMBER,
    SV_INTEGER,
    SV_BIGNUMBER,
    SV_DATE,
    SV_TIMESTAMP,
    SV_BOOLEAN,
    SV_BINARY,
} sv_kind;

// All but `name` may be left zero.
typedef struct {
    const char *name; // Matched without regard to case.
    sv_kind kind;
    uint32_t length;    // The most digits in a bignumber, or characters in a string.
    bool has_precision; // Without one, a bignumber keeps the digits that it is given.
    uint32_t precision; // The digits after a bignumber's point.
    const char *zone;   // Makes a timestamp an instant, shown in this zone.
    const char *format, *currency, *decimal, *grouping;
} sv_field;

typedef struct {
    uint64_t batch_bytes; // About how large a batch is.
    uint64_t memory;      // The bytes that this copy may hold before it spills to scratch.
    const char *timezone;
    int64_t started; // Microseconds since 1970.
    uint32_t copy, copies;
    const sv_field *fields; // Those of the step's input.
    size_t field_count;
} sv_context;

const sv_context *sv_get_context(void);

typedef struct sv_input sv_input;
typedef struct sv_output sv_output;

// Asks for an input field, whose name the config gives at `pointer`. An unknown field, or one of
// another kind, is a config error there, which is reported when `plan` returns.
sv_input *sv_read(const char *name, sv_kind kind, const char *pointer);
// Gives the output a field, in the place of one of that name or else at the end. Its strings must
// outlive `plan`. A transform's other input fields are carried to its output at no cost.
sv_output *sv_add(sv_field field);
// Leaves an input field out of the output.
void sv_drop(const char *name, const char *pointer);

// The row in hand. Null reads as zero or empty. Bytes last until `row` returns.

bool sv_is_null(const sv_input *input);
sv_bytes sv_get_string(const sv_input *input);
double sv_get_number(const sv_input *input);
int64_t sv_get_integer(const sv_input *input);
sv_bytes sv_get_bignumber(sv_input *input);      // Plain decimal text, such as -12.50.
int64_t sv_get_date(const sv_input *input);      // Days since 1970.
int64_t sv_get_timestamp(const sv_input *input); // Microseconds since 1970, in UTC if it has a zone.
bool sv_get_boolean(const sv_input *input);
sv_bytes sv_get_binary(const sv_input *input);

// The next row out. A field that is not set is null. Bytes are copied.

void sv_set_string(sv_output *output, sv_bytes text);
void sv_set_number(sv_output *output, double number);
void sv_set_integer(sv_output *output, int64_t integer);
void sv_set_bignumber(sv_output *output, sv_bytes decimal);
void sv_set_date(sv_output *output, int64_t days);
void sv_set_timestamp(sv_output *output, int64_t microseconds);
void sv_set_boolean(sv_output *output, bool value);
void sv_set_binary(sv_output *output, sv_bytes data);
// Sets a string field to `length` bytes, for the caller to fill in before it sets that field again.
char *sv_reserve_string(sv_output *output, size_t length);
// Emits the row, or rejects it if a value does not fit its field. To drop a row, emit nothing.
SV_CHECKED sv_status sv_emit(void);
// A C string as bytes.
sv_bytes sv_text(const char *string);

// The host. A stream is used and closed with <stdio.h>. NULL, or ferror(), stands for SV_ERROR.

typedef enum { SV_LOG_DEBUG, SV_LOG_INFO, SV_LOG_WARN, SV_LOG_ERROR } sv_level;
void sv_log(sv_level level, const char *format, ...) SV_PRINTF(2);

// A granted variable, for the caller to free, or NULL if it is not set.
SV_CHECKED sv_status sv_variable(const char *name, char **value);
// The readable files that a pattern names, sorted. The caller frees each, and the list.
SV_CHECKED sv_status sv_glob(const char *pattern, sv_strings *paths);

FILE *sv_open(const char *path);
// The file takes the place of `path` when the run succeeds.
FILE *sv_create(const char *path, bool append);
// A file to write and read back, which vanishes when closed. Writes add to its end.
FILE *sv_scratch(void);

// TCP to a granted host, as a stream each way. The connection ends when both are closed.
SV_CHECKED sv_status sv_connect(const char *host, uint16_t port, bool tls, FILE **in, FILE **out);

typedef struct {
    const char *name, *value;
} sv_header;

typedef struct {
    const char *method, *url;
    const sv_header *headers; // NULL, or ends with {0}.
    sv_bytes body;
} sv_request;

typedef struct {
    int status;
    const sv_header *headers; // Ends with {0}, and lasts until `body` is closed.
    FILE *body;
} sv_response;

// HTTP or HTTPS to a granted host. Waits for the status and headers.
SV_CHECKED sv_status sv_http(sv_request request, sv_response *response);

#endif
