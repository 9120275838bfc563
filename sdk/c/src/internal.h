// What the SDK's files share. The prefix `sv__` keeps it clear of a plugin's own names.
#ifndef SAMOVAR_INTERNAL_H
#define SAMOVAR_INTERNAL_H

#define _GNU_SOURCE
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

// memory.c. Running out of memory ends the run.

typedef struct {
    char *data;
    size_t length, capacity;
} buffer;

#define ITEMS(type, of) ((type *)(of).data)
#define COUNT(type, of) ((of).length / sizeof(type))
#define PUSH(type, onto) (*(type *)sv__extend(&(onto), sizeof(type)))
#define AS_LIST(type, of) ((abi_list){(of).data, COUNT(type, of)})

void *sv__resize(void *block, size_t size);
void sv__grow(buffer *grown, size_t more);
char *sv__copy(sv_bytes bytes);
// Turns a string that the host sent into a C string.
char *sv__adopt(sv_bytes sent);
char *sv__vformat(const char *format, va_list arguments);
void sv__print(buffer *onto, const char *format, ...) SV_PRINTF(2);

static inline void *sv__extend(buffer *extended, size_t more) {
    if (more > extended->capacity - extended->length) sv__grow(extended, more);
    extended->length += more;
    return extended->data + extended->length - more;
}

static inline bool sv__bit(const void *bits, size_t index) {
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

// text.c

// Negative if it is not UTF-8.
ptrdiff_t sv__count_characters(sv_bytes text);
// A copy in which each byte that is not UTF-8 is `?`.
sv_bytes sv__printable(sv_bytes text);
bool sv__same_name(const char *a, const char *b);

// json.c reads what the host wrote, which is valid. A value is a pointer to its first character.

// NULL if the object has no such key.
const char *sv__json_member(const char *object, const char *key);
// The first item of an array, and the one after an item. NULL at its end.
const char *sv__json_first(const char *array);
const char *sv__json_next(const char *item);
// NULL for NULL, and for a string with a NUL in it.
char *sv__json_string(const char *value);
void sv__json_quote(buffer *onto, const char *text);

// errors.c

sv_status sv__raise(sv_fault fault, const char *code, const char *at, const char *format, ...) SV_PRINTF(4);
sv_status sv__raise_from_host(abi_error error);
// The last error for the host, in memory of its own.
abi_reject sv__take_error(void);
void sv__free_reject(abi_reject *reject);
_Noreturn void sv__misuse(const char *format, ...) SV_PRINTF(1);

// config.c

void sv__write_schema(buffer *onto, const sv_step *step);
sv_status sv__configure(const sv_option *options, const char *config);

// plan.c

extern const char *const sv__kind_names[];
// Configures and plans a step. Returns its mistakes, as a list of `abi_error`.
abi_list sv__plan(const sv_step *step, const abi_setup *setup, abi_plan *plan);

// input.c

struct sv_input {
    const sv_field *field;
    size_t column;
    buffer decimal;
};

// The batch last pushed, and the number of the row in hand.
extern abi_batch sv__batch;
extern uint32_t sv__row;
void sv__free_batch(abi_batch *batch);

// output.c

struct sv_output {
    sv_field field;
    uint8_t layout;
    buffer values, data, validity;
    bool has_nulls;
    // The next row's value: a scalar, or what `data` holds past `emitted_bytes`.
    bool is_set;
    union {
        int64_t integer;
        double number;
    } scalar;
    size_t emitted_bytes;
};

// The produced fields in order, as `sv_output *`.
extern buffer sv__outputs;
// Whether each row emitted or rejected stems from the row in hand.
extern bool sv__carries;
void sv__unset_all(void);
bool sv__has_full_batch(void);
// Takes the oldest batch, however short, if there is one.
bool sv__take_batch(abi_emitted *emitted);

// decimal.c

sv_bytes sv__spell_scaled(buffer *into, int64_t scaled, uint32_t precision);
// Respells a decimal as its field's column holds it.
sv_status sv__fit_decimal(buffer *into, sv_bytes decimal, const sv_field *field);

// streams.c

// Fails if any write to a file has, so that an unchecked fprintf cannot lose data.
sv_status sv__flush_streams(void);

#endif
