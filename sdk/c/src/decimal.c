#include "internal.h"

#include <ctype.h>

sv_bytes sv__spell_scaled(buffer *into, int64_t scaled, uint32_t precision) {
    size_t room = precision + sizeof "-9223372036854775808.";
    into->length = 0;
    char *end = (char *)sv__extend(into, room) + room, *start = end;
    uint64_t rest = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;
    for (uint32_t digits = 0; rest || digits <= precision; rest /= 10) {
        *--start = (char)('0' + rest % 10);
        if (++digits == precision) *--start = '.';
    }
    if (scaled < 0) *--start = '-';
    return (sv_bytes){start, (size_t)(end - start)};
}

static sv_bytes take_digits(sv_bytes *text) {
    sv_bytes digits = {text->data, 0};
    for (; text->length && isdigit((unsigned char)*text->data); text->data++, text->length--) digits.length++;
    return digits;
}

static bool take(sv_bytes *text, char wanted) {
    if (!text->length || *text->data != wanted) return false;
    text->data++;
    text->length--;
    return true;
}

sv_status sv__fit_decimal(buffer *into, sv_bytes decimal, const sv_field *field) {
    int shown = decimal.length < 60 ? (int)decimal.length : 60;
    sv_bytes rest = decimal;
    bool is_negative = take(&rest, '-');
    sv_bytes whole = take_digits(&rest);
    bool has_point = take(&rest, '.');
    sv_bytes fraction = take_digits(&rest);
    if (rest.length || !whole.length || (has_point && !fraction.length)) {
        return sv_reject(field->name, "\"%.*s\" is not a plain decimal such as -12.50", shown, decimal.data);
    }

    size_t precision = field->has_precision ? field->precision : fraction.length;
    while (take(&whole, '0')) {}
    while (fraction.length && fraction.data[fraction.length - 1] == '0') fraction.length--;
    if (fraction.length > precision) {
        return sv__raise(SV_FAULT_ROW, "overflow", field->name,
                         "%.*s has more than %zu digits after the point; raise `precision`", shown,
                         decimal.data, precision);
    }
    size_t room = field->length > field->precision ? field->length - field->precision : 0;
    if (field->length && whole.length > room) {
        return sv__raise(SV_FAULT_ROW, "overflow", field->name,
                         "%.*s has more than %zu digits before the point; raise `length`", shown,
                         decimal.data, room);
    }

    into->length = 0;
    if (is_negative && (whole.length || fraction.length)) PUSH(char, *into) = '-';
    if (!whole.length) whole = sv_text("0");
    memcpy(sv__extend(into, whole.length), whole.data, whole.length);
    if (precision) {
        PUSH(char, *into) = '.';
        memcpy(memset(sv__extend(into, precision), '0', precision), fraction.data, fraction.length);
    }
    return SV_OK;
}
