#include "internal.h"

static const char *skip_space(const char *at) { return at + strspn(at, " \t\r\n"); }

static const char *skip_string(const char *at) {
    for (at++; *at != '"'; at++) at += *at == '\\';
    return at + 1;
}

// The `,`, `:`, `]` or `}` after a value.
static const char *delimiter(const char *at) {
    for (int depth = 0; depth > 0 || !strchr(",:]}", *at);) {
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return at;
}

const char *sv__json_first(const char *array) {
    const char *item = skip_space(skip_space(array) + 1);
    return *item == ']' || *item == '}' ? NULL : item;
}

const char *sv__json_next(const char *item) {
    const char *after = delimiter(item);
    return *after == ',' || *after == ':' ? skip_space(after + 1) : NULL;
}

// An object is walked as an array of keys and values in turn.
const char *sv__json_member(const char *object, const char *key) {
    for (const char *at = sv__json_first(object); at; at = sv__json_next(sv__json_next(at))) {
        char *found = sv__json_string(at);
        bool matches = found && !strcmp(found, key);
        free(found);
        if (matches) return sv__json_next(at);
    }
    return NULL;
}

static wchar_t code_unit(const char *digits) {
    char copy[5] = {0};
    return (wchar_t)strtol(memcpy(copy, digits, 4), NULL, 16);
}

char *sv__json_string(const char *value) {
    static const char escapes[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
    if (!value) return NULL;
    char *string = sv__resize(NULL, (size_t)(skip_string(value) - value)), *end = string;
    for (const char *at = value + 1; *at != '"'; at++) {
        if (*at != '\\') {
            *end++ = *at;
        } else if (*++at != 'u') {
            *end++ = meanings[strchr(escapes, *at) - escapes];
        } else {
            wchar_t character = code_unit(at + 1);
            at += 4;
            if ((character & 0xfc00) == 0xd800) {
                character = 0x10000 + ((character & 0x3ff) << 10 | (code_unit(at + 3) & 0x3ff));
                at += 6;
            }
            if (!character) return free(string), NULL;
            end += wctomb(end, character);
        }
    }
    *end = '\0';
    return string;
}

void sv__json_quote(buffer *onto, const char *text) {
    PUSH(char, *onto) = '"';
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\') {
            sv__print(onto, "\\u%04x", (unsigned)*text);
        } else {
            PUSH(char, *onto) = *text;
        }
    }
    PUSH(char, *onto) = '"';
}
