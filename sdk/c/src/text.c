#include "internal.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

__attribute__((constructor)) static void use_utf8(void) { setlocale(LC_CTYPE, "C.UTF-8"); }

sv_bytes sv_text(const char *string) { return (sv_bytes){string, strlen(string)}; }

// The length of the character at `at`, or 0 if it is malformed.
static size_t character_length(sv_bytes text, size_t at) {
    if ((signed char)text.data[at] >= 0) return 1;
    int length = mblen(text.data + at, text.length - at);
    return length < 0 ? 0 : (size_t)length;
}

ptrdiff_t sv__count_characters(sv_bytes text) {
    signed char all = 0;
    for (size_t at = 0; at < text.length; at++) all |= text.data[at];
    if (all >= 0) return (ptrdiff_t)text.length;
    ptrdiff_t count = 0;
    for (size_t at = 0, length; at < text.length; at += length, count++) {
        if (!(length = character_length(text, at))) return -1;
    }
    return count;
}

sv_bytes sv__printable(sv_bytes text) {
    char *copy = sv__copy(text);
    for (size_t at = 0; at < text.length;) {
        size_t length = character_length(text, at);
        if (!length) copy[at++] = '?';
        at += length;
    }
    return (sv_bytes){copy, text.length};
}

bool sv__same_name(const char *a, const char *b) {
    while (*a && *b) {
        wchar_t left, right;
        int left_length = mbtowc(&left, a, MB_CUR_MAX), right_length = mbtowc(&right, b, MB_CUR_MAX);
        if (left_length < 0 || right_length < 0 || towlower(left) != towlower(right)) return false;
        a += left_length;
        b += right_length;
    }
    return *a == *b;
}
