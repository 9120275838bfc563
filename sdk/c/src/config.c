#include "internal.h"

#include <errno.h>
#include <inttypes.h>

#define EACH_OPTION(option, options) for (const sv_option *option = options; option && option->name; option++)

static void write_default(buffer *onto, const sv_option *option) {
    const sv_strings *list = option->variable;
    switch (option->type) {
    case SV_AS_STRING: sv__json_quote(onto, *(const char **)option->variable); break;
    case SV_AS_INTEGER: sv__print(onto, "%" PRId64, *(int64_t *)option->variable); break;
    case SV_AS_NUMBER: sv__print(onto, "%.15g", *(double *)option->variable); break;
    case SV_AS_BOOLEAN: sv__print(onto, "%s", *(bool *)option->variable ? "true" : "false"); break;
    case SV_AS_STRINGS:
        sv__print(onto, "[");
        for (size_t i = 0; i < list->count; i++) {
            if (i) sv__print(onto, ",");
            sv__json_quote(onto, list->items[i]);
        }
        sv__print(onto, "]");
    }
}

static void write_option(buffer *onto, const sv_option *option) {
    static const char *const types[] = {"string", "integer", "number", "boolean", "string"};
    static const char *const grants[] = {NULL, "read", "write", "url"};
    bool is_list = option->type == SV_AS_STRINGS;
    sv__print(onto, "\"%s\":{\"description\":", option->name);
    sv__json_quote(onto, option->doc ? option->doc : "");
    if (!option->required && (option->type != SV_AS_STRING || *(const char **)option->variable)) {
        sv__print(onto, ",\"default\":");
        write_default(onto, option);
    }
    sv__print(onto, ",%s\"type\":\"%s\"", is_list ? "\"type\":\"array\",\"items\":{" : "",
              types[option->type]);
    if (option->grant) sv__print(onto, ",\"x-grant\":\"%s\"", grants[option->grant]);
    sv__print(onto, "%s", is_list ? "}}" : "}");
}

void sv__write_schema(buffer *onto, const sv_step *step) {
    sv__print(onto, "{\"type\":\"object\",\"additionalProperties\":false,\"description\":");
    sv__json_quote(onto, step->doc ? step->doc : "");
    sv__print(onto, ",\"properties\":{");
    EACH_OPTION (option, step->options) {
        if (option != step->options) sv__print(onto, ",");
        write_option(onto, option);
    }
    sv__print(onto, "},\"required\":[");
    size_t required = 0;
    EACH_OPTION (option, step->options) {
        if (option->required) sv__print(onto, "%s\"%s\"", required++ ? "," : "", option->name);
    }
    sv__print(onto, "]}");
}

// The host has checked each value against the schema. False if C cannot hold it.
static bool assign(const sv_option *option, const char *value) {
    buffer items = {0};
    errno = 0;
    switch (option->type) {
    case SV_AS_STRING: return (*(const char **)option->variable = sv__json_string(value));
    case SV_AS_INTEGER: *(int64_t *)option->variable = strtoll(value, NULL, 10); break;
    case SV_AS_NUMBER: *(double *)option->variable = strtod(value, NULL); break;
    case SV_AS_BOOLEAN: *(bool *)option->variable = *value == 't'; break;
    case SV_AS_STRINGS:
        for (const char *item = sv__json_first(value); item; item = sv__json_next(item)) {
            if (!(PUSH(char *, items) = sv__json_string(item))) return false;
        }
        *(sv_strings *)option->variable = (sv_strings){ITEMS(const char *, items), COUNT(char *, items)};
    }
    return errno != ERANGE;
}

sv_status sv__configure(const sv_option *options, const char *config) {
    EACH_OPTION (option, options) {
        const char *value = sv__json_member(config, option->name);
        if (value && !assign(option, value)) {
            buffer pointer = {0};
            sv__print(&pointer, "/%s", option->name);
            bool is_text = *value == '"' || *value == '[';
            return sv_config_error(pointer.data, "this %s", is_text ? "holds a NUL" : "is out of range");
        }
    }
    return SV_OK;
}
