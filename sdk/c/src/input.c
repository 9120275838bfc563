#include "internal.h"

abi_batch sv__batch;
uint32_t sv__row;

void sv__free_batch(abi_batch *batch) {
    for (size_t i = 0; i < batch->columns.count; i++) {
        const abi_column *column = &batch->columns.items[i];
        free(column->values.items);
        if (column->layout == ABI_SPANS) free(column->data.items);
        if (column->validity.some) free(column->validity.list.items);
    }
    free(batch->columns.items);
    *batch = (abi_batch){0};
}

static const abi_column *column_of(const sv_input *input, sv_kind kind) {
    if (!input) sv__misuse("an input is NULL: `plan` must set it with sv_read");
    const sv_field *field = input->field;
    if (field->kind != kind) {
        sv__misuse("the field `%s` is of type %s, but the step reads it as %s", field->name,
                   sv__kind_names[field->kind], sv__kind_names[kind]);
    }
    if (sv__row >= sv__batch.rows) sv__misuse("the field `%s` can be read only in `row`", field->name);
    return &sv__batch.columns.items[input->column];
}

static int64_t integer_in(const abi_column *column) {
    return ((const int64_t *)column->values.items)[sv__row];
}

static sv_bytes span_in(const abi_column *column) {
    const uint32_t *offsets = (const uint32_t *)column->values.items + sv__row;
    return (sv_bytes){(const char *)column->data.items + offsets[0], offsets[1] - offsets[0]};
}

bool sv_is_null(const sv_input *input) {
    const abi_option *validity = &column_of(input, input ? input->field->kind : SV_STRING)->validity;
    return validity->some && !sv__bit(validity->list.items, sv__row);
}

sv_bytes sv_get_string(const sv_input *input) { return span_in(column_of(input, SV_STRING)); }
sv_bytes sv_get_binary(const sv_input *input) { return span_in(column_of(input, SV_BINARY)); }
int64_t sv_get_integer(const sv_input *input) { return integer_in(column_of(input, SV_INTEGER)); }
int64_t sv_get_date(const sv_input *input) { return integer_in(column_of(input, SV_DATE)); }
int64_t sv_get_timestamp(const sv_input *input) { return integer_in(column_of(input, SV_TIMESTAMP)); }

double sv_get_number(const sv_input *input) {
    return ((const double *)column_of(input, SV_NUMBER)->values.items)[sv__row];
}

bool sv_get_boolean(const sv_input *input) {
    return sv__bit(column_of(input, SV_BOOLEAN)->values.items, sv__row);
}

sv_bytes sv_get_bignumber(sv_input *input) {
    const abi_column *column = column_of(input, SV_BIGNUMBER);
    if (column->layout == ABI_SPANS) return span_in(column);
    if (sv_is_null(input)) return sv_text("");
    return sv__spell_scaled(&input->decimal, integer_in(column), input->field->precision);
}
