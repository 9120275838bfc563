#include "internal.h"

// Years 1 to 9999.
static const int64_t FIRST_DAY = -719162, END_DAY = 2932897, MICROSECONDS_A_DAY = 86400000000;

#define EACH_OUTPUT(output)                                                                                  \
    for (sv_output **at = ITEMS(sv_output *, sv__outputs), *output;                                          \
         (char *)at != sv__outputs.data + sv__outputs.length && (output = *at); at++)

buffer sv__outputs;
bool sv__carries;

// The rows since the last full batch, and the input rows that they continue.
static uint32_t rows;
static buffer continues;
// Full batches as `abi_emitted`, of which the host has taken the first few.
static buffer sealed;
static size_t taken;

static sv_output *set(sv_output *output, sv_kind kind) {
    if (!output) sv__misuse("an output is NULL: `plan` must set it with sv_add");
    if (output->field.kind != kind) {
        sv__misuse("the field `%s` is of type %s, but the step sets it as %s", output->field.name,
                   sv__kind_names[output->field.kind], sv__kind_names[kind]);
    }
    output->is_set = true;
    return output;
}

static char *reserve(sv_output *output, size_t length) {
    output->data.length = output->emitted_bytes;
    return sv__extend(&output->data, length);
}

static void set_bytes(sv_output *output, sv_bytes bytes) {
    char *place = reserve(output, bytes.length);
    if (bytes.length) memcpy(place, bytes.data, bytes.length);
}

char *sv_reserve_string(sv_output *output, size_t length) { return reserve(set(output, SV_STRING), length); }
void sv_set_string(sv_output *output, sv_bytes text) { set_bytes(set(output, SV_STRING), text); }
void sv_set_bignumber(sv_output *output, sv_bytes decimal) { set_bytes(set(output, SV_BIGNUMBER), decimal); }
void sv_set_binary(sv_output *output, sv_bytes data) { set_bytes(set(output, SV_BINARY), data); }
void sv_set_number(sv_output *output, double number) { set(output, SV_NUMBER)->scalar.number = number; }
void sv_set_integer(sv_output *output, int64_t integer) { set(output, SV_INTEGER)->scalar.integer = integer; }
void sv_set_date(sv_output *output, int64_t days) { set(output, SV_DATE)->scalar.integer = days; }
void sv_set_boolean(sv_output *output, bool value) { set(output, SV_BOOLEAN)->scalar.integer = value; }

void sv_set_timestamp(sv_output *output, int64_t microseconds) {
    set(output, SV_TIMESTAMP)->scalar.integer = microseconds;
}

static void unset(sv_output *output) {
    output->is_set = false;
    output->scalar.integer = 0;
    output->data.length = output->emitted_bytes;
}

void sv__unset_all(void) {
    EACH_OUTPUT (output) unset(output);
}

static sv_status check_years(const sv_output *output, int64_t units_a_day) {
    int64_t value = output->scalar.integer;
    if (value >= FIRST_DAY * units_a_day && value < END_DAY * units_a_day) return SV_OK;
    return sv__raise(SV_FAULT_ROW, "overflow", output->field.name, "the date is outside years 1 to 9999");
}

static sv_status check_text(const sv_field *field, sv_bytes text) {
    int shown = text.length < 60 ? (int)text.length : 60;
    ptrdiff_t characters = sv__count_characters(text);
    if (characters < 0) return sv_reject(field->name, "\"%.*s\" is not valid UTF-8", shown, text.data);
    if (!field->length || (size_t)characters <= field->length) return SV_OK;
    return sv__raise(SV_FAULT_ROW, "overflow", field->name,
                     "\"%.*s\" is over %u characters long; raise `length`", shown, text.data, field->length);
}

// Makes sure that the value just set is one that its column can hold.
static sv_status fit(sv_output *output) {
    static buffer respelled;
    sv_bytes bytes = {output->data.data + output->emitted_bytes, output->data.length - output->emitted_bytes};
    switch (output->field.kind) {
    case SV_STRING: return check_text(&output->field, bytes);
    case SV_DATE: return check_years(output, 1);
    case SV_TIMESTAMP: return check_years(output, MICROSECONDS_A_DAY);
    case SV_BIGNUMBER:
        if (sv__fit_decimal(&respelled, bytes, &output->field)) return SV_ERROR;
        set_bytes(output, (sv_bytes){respelled.data, respelled.length});
        return SV_OK;
    default: return SV_OK;
    }
}

static void push_bit(buffer *bits, bool bit) {
    if (rows % 8 == 0) PUSH(uint8_t, *bits) = 0;
    ITEMS(uint8_t, *bits)[rows / 8] |= (uint8_t)(bit << rows % 8);
}

static void push_value(sv_output *output) {
    push_bit(&output->validity, output->is_set);
    output->has_nulls |= !output->is_set;
    if (output->layout == ABI_SPANS) {
        if (!rows) PUSH(uint32_t, output->values) = 0;
        PUSH(uint32_t, output->values) = output->emitted_bytes = output->data.length;
    } else if (output->layout == ABI_BITS) {
        push_bit(&output->values, output->scalar.integer);
    } else {
        PUSH(int64_t, output->values) = output->scalar.integer;
    }
    unset(output);
}

// Spares the host from gathering the carried columns.
static bool is_one_for_one(void) {
    for (uint32_t row = 0; row < rows; row++) {
        if (ITEMS(uint32_t, continues)[row] != row) return false;
    }
    return rows == sv__batch.rows;
}

static void seal(void) {
    static const size_t widths[] = {[ABI_INTS] = 8, [ABI_FLOATS] = 8, [ABI_BITS] = 1, [ABI_SPANS] = 4};
    buffer columns = {0};
    EACH_OUTPUT (output) {
        PUSH(abi_column, columns) = (abi_column){
            .layout = output->layout,
            .values = {output->values.data, output->values.length / widths[output->layout]},
            .data = {output->data.data, output->emitted_bytes},
            .validity = {output->has_nulls, AS_LIST(uint8_t, output->validity)},
        };
        if (!output->has_nulls) free(output->validity.data);
        *output = (sv_output){.field = output->field, .layout = output->layout};
    }
    abi_emitted emitted = {.batch = {rows, {ITEMS(abi_column, columns), COUNT(abi_column, columns)}}};
    if (sv__carries && !is_one_for_one()) {
        emitted.continues = (abi_option){true, AS_LIST(uint32_t, continues)};
        continues = (buffer){0};
    }
    PUSH(abi_emitted, sealed) = emitted;
    rows = continues.length = 0;
}

sv_status sv_emit(void) {
    if (sv__carries && sv__row >= sv__batch.rows) {
        sv__misuse("the step emitted a row outside `row`, but does not set `holds_rows`");
    }
    EACH_OUTPUT (output) {
        if (output->is_set && fit(output)) return sv__unset_all(), SV_ERROR;
    }
    size_t size = 4 * rows;
    EACH_OUTPUT (output) {
        push_value(output);
        size += output->values.length + output->data.length;
    }
    if (sv__carries) PUSH(uint32_t, continues) = sv__row;
    rows++;
    if (size >= sv_get_context()->batch_bytes) seal();
    return SV_OK;
}

bool sv__has_full_batch(void) { return sealed.length > 0; }

bool sv__take_batch(abi_emitted *emitted) {
    if (!sealed.length && rows) seal();
    if (!sealed.length) return false;
    *emitted = ITEMS(abi_emitted, sealed)[taken++];
    if (taken == COUNT(abi_emitted, sealed)) taken = sealed.length = 0;
    return true;
}
