// A Samovar plugin that checks and tidies international bank account numbers.
#include <ctype.h>
#include <samovar.h>
#include <string.h>
#include <strings.h>

enum { SHORTEST = 15, LONGEST = 34 };

static const char *field, *country_field = "country";
static sv_strings countries;
static const sv_option options[] = {
    SV_OPTION(field, .doc = "The field that holds the IBAN.", .required = true),
    SV_OPTION(country_field, .doc = "The field to add, for the IBAN's country code."),
    SV_OPTION(countries, .doc = "The country codes to accept. Empty accepts all."),
    {0},
};

static sv_input *typed;
static sv_output *tidied, *country;

static sv_status plan(void) {
    typed = sv_read(field, SV_STRING, "/field");
    tidied = sv_add((sv_field){.name = field, .kind = SV_STRING, .length = LONGEST});
    country = sv_add((sv_field){.name = country_field, .kind = SV_STRING, .length = 2});
    for (size_t i = 0; i < countries.count; i++) {
        const char *code = countries.items[i];
        if (strlen(code) != 2) return sv_config_error("/countries", "\"%s\" is not a two-letter code", code);
    }
    return SV_OK;
}

// Keeps the letters and digits, in upper case. False if there is more than those and separators.
static bool tidy(sv_bytes text, char iban[LONGEST], size_t *length) {
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (i + 1 < text.length && !memcmp(text.data + i, "\u00a0", 2)) {
            i++;
        } else if (isalnum(byte) && *length < LONGEST) {
            iban[(*length)++] = (char)toupper(byte);
            if (*length == 4 && !memcmp(iban, "IBAN", 4)) *length = 0;
        } else if (!isspace(byte) && byte != '-' && byte != '.' && byte != ':') {
            return false;
        }
    }
    return true;
}

// With its first four characters moved to the end, and A to Z as 10 to 35, an IBAN is 1 modulo 97.
static bool adds_up(const char *iban, size_t length) {
    unsigned remainder = 0;
    for (size_t i = 0; i < length; i++) {
        char character = iban[(i + 4) % length];
        remainder = isdigit(character) ? remainder * 10 + (unsigned)(character - '0')
                                       : remainder * 100 + (unsigned)(character - 'A' + 10);
        remainder %= 97;
    }
    int check = (iban[2] - '0') * 10 + iban[3] - '0';
    return remainder == 1 && check >= 2 && check <= 98;
}

static bool is_accepted(const char *iban) {
    for (size_t i = 0; i < countries.count; i++) {
        if (!strncasecmp(countries.items[i], iban, 2)) return true;
    }
    return countries.count == 0;
}

static sv_status row(void) {
    char iban[LONGEST];
    size_t length = 0;
    bool is_tidy = tidy(sv_get_string(typed), iban, &length);
    if (is_tidy && length == 0) return sv_emit();
    if (!is_tidy || length < SHORTEST || !isalpha(iban[0]) || !isalpha(iban[1]) || !isdigit(iban[2]) ||
        !isdigit(iban[3])) {
        return sv_reject(field, "expected a country code, two check digits, and 11 to 30 letters or digits");
    }
    if (!adds_up(iban, length)) return sv_reject(field, "the check digits do not match: it has a typo");
    if (!is_accepted(iban)) return sv_reject(field, "%.2s is not among `countries`", iban);
    sv_set_string(tidied, (sv_bytes){iban, length});
    sv_set_string(country, (sv_bytes){iban, 2});
    return sv_emit();
}

SV_STEP(.name = "iban",
        .doc = "Checks an IBAN's check digits, rewrites it without spaces, and adds its country.\n\n"
               "Null and blank give null. Each country's own length and layout are not checked.",
        .options = options, .stateless = true, .plan = plan, .row = row)
