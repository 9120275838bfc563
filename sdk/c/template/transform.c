#include <samovar.h>

static const char *field;
static const sv_option options[] = {
    SV_OPTION(field, .doc = "The field that holds the address.", .required = true),
    {0},
};

static sv_input *email;
static sv_output *domain;

static sv_status plan(void) {
    email = sv_read(field, SV_STRING, "/field");
    domain = sv_add((sv_field){.name = "domain", .kind = SV_STRING});
    return SV_OK;
}

static sv_status row(void) {
    if (sv_is_null(email)) return sv_emit();
    sv_bytes address = sv_get_string(email);
    size_t start = address.length;
    while (start > 0 && address.data[start - 1] != '@') start--;
    if (start == 0) return sv_reject(field, "\"%.*s\" has no @", (int)address.length, address.data);
    char *lower = sv_reserve_string(domain, address.length - start);
    for (size_t i = start; i < address.length; i++) {
        char byte = address.data[i];
        *lower++ = byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
    }
    return sv_emit();
}

SV_STEP(.name = "my-plugin", .doc = "Adds the `domain` of an email address.", .options = options,
        .stateless = true, .plan = plan, .row = row)
