// The steps that tests/suite/languages/echo.yaml expects, which use all of the SDK.
#include <samovar.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 32 };
static sv_input *inputs[MOST_FIELDS];
static sv_output *outputs[MOST_FIELDS];

static int64_t times = 1;
static sv_strings drop;
static const sv_option echo_options[] = {SV_OPTION(times), SV_OPTION(drop), {0}};

static sv_status plan_echo(void) {
    const sv_context *context = sv_get_context();
    if (context->field_count > MOST_FIELDS) return sv_config_error("", "too many fields");
    for (size_t i = 0; i < drop.count; i++) sv_drop(drop.items[i], "/drop");
    for (size_t i = 0; i < context->field_count; i++) {
        sv_field field = context->fields[i];
        bool is_dropped = false;
        for (size_t j = 0; j < drop.count; j++) is_dropped |= !strcmp(drop.items[j], field.name);
        if (is_dropped) continue;
        inputs[i] = sv_read(field.name, field.kind, "");
        outputs[i] = sv_add(field);
    }
    return SV_OK;
}

static void copy(sv_kind kind, sv_input *from, sv_output *to) {
    switch (kind) {
    case SV_STRING: sv_set_string(to, sv_get_string(from)); break;
    case SV_NUMBER: sv_set_number(to, sv_get_number(from)); break;
    case SV_INTEGER: sv_set_integer(to, sv_get_integer(from)); break;
    case SV_BIGNUMBER: sv_set_bignumber(to, sv_get_bignumber(from)); break;
    case SV_DATE: sv_set_date(to, sv_get_date(from)); break;
    case SV_TIMESTAMP: sv_set_timestamp(to, sv_get_timestamp(from)); break;
    case SV_BOOLEAN: sv_set_boolean(to, sv_get_boolean(from)); break;
    case SV_BINARY: sv_set_binary(to, sv_get_binary(from));
    }
}

static sv_status echo(void) {
    const sv_context *context = sv_get_context();
    for (int64_t time = 0; time < times; time++) {
        for (size_t i = 0; i < context->field_count; i++) {
            if (inputs[i] && !sv_is_null(inputs[i])) copy(context->fields[i].kind, inputs[i], outputs[i]);
        }
        if (sv_emit()) return SV_ERROR;
    }
    return SV_OK;
}

SV_STEP(.name = "echo", .options = echo_options, .stateless = true, .plan = plan_echo, .row = echo)

static const char *field;
static const sv_option reverse_options[] = {SV_OPTION(field, .required = true), {0}};
static struct held {
    struct held *earlier;
    size_t length;
    char text[];
} *latest;

static sv_status plan_reverse(void) {
    inputs[0] = sv_read(field, SV_STRING, "/field");
    outputs[0] = sv_add((sv_field){.name = field});
    return SV_OK;
}

static sv_status hold(void) {
    if (sv_is_null(inputs[0])) return sv_reject(field, "null cannot be held");
    sv_bytes text = sv_get_string(inputs[0]);
    struct held *held = malloc(sizeof *held + text.length);
    *held = (struct held){latest, text.length};
    memcpy(held->text, text.data, text.length);
    latest = held;
    return SV_OK;
}

static sv_status release(bool last) {
    for (; last && latest; latest = latest->earlier) {
        sv_set_string(outputs[0], (sv_bytes){latest->text, latest->length});
        if (sv_emit()) return SV_ERROR;
    }
    return SV_OK;
}

SV_STEP(.name = "echo-reverse", .options = reverse_options, .holds_rows = true, .plan = plan_reverse,
        .row = hold, .end = release)

static sv_status plan_fit(void) {
    inputs[0] = sv_read("decimal", SV_STRING, "");
    inputs[1] = sv_read("text", SV_BINARY, "");
    inputs[2] = sv_read("day", SV_INTEGER, "");
    outputs[0] = sv_add((sv_field){.name = "decimal", .kind = SV_BIGNUMBER, .length = 5, .precision = 2});
    outputs[1] = sv_add((sv_field){.name = "text", .length = 2});
    outputs[2] = sv_add((sv_field){.name = "day", .kind = SV_DATE});
    return SV_OK;
}

static sv_status fit(void) {
    if (!sv_is_null(inputs[0])) {
        sv_set_bignumber(outputs[0], sv_text("replaced"));
        sv_set_bignumber(outputs[0], sv_get_string(inputs[0]));
    }
    if (!sv_is_null(inputs[1])) sv_set_string(outputs[1], sv_get_binary(inputs[1]));
    if (!sv_is_null(inputs[2])) sv_set_date(outputs[2], sv_get_integer(inputs[2]));
    return sv_emit();
}

SV_STEP(.name = "echo-fit", .plan = plan_fit, .row = fit)

static sv_status crash(void) { return sv_get_date(inputs[0]) ? SV_OK : sv_emit(); }

SV_STEP(.name = "echo-crash", .plan = plan_fit, .row = crash)
