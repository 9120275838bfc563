#include "internal.h"

void *sv__resize(void *block, size_t size) {
    block = realloc(block, size ? size : 1);
    if (!block) abort();
    return block;
}

// Where the host puts arguments and results, which are the SDK's to free. malloc's alignment suits all.
__attribute__((export_name("cabi_realloc"))) void *sv__cabi_realloc(void *block, size_t old_size,
                                                                    size_t alignment, size_t size) {
    (void)old_size, (void)alignment;
    return sv__resize(block, size);
}

void sv__grow(buffer *grown, size_t more) {
    size_t needed;
    if (__builtin_add_overflow(grown->length, more, &needed)) abort();
    grown->capacity = needed > SIZE_MAX / 4 ? needed : 2 * needed;
    grown->data = sv__resize(grown->data, grown->capacity);
}

char *sv__copy(sv_bytes bytes) {
    char *copy = sv__resize(NULL, bytes.length + 1);
    if (bytes.length) memcpy(copy, bytes.data, bytes.length);
    copy[bytes.length] = '\0';
    return copy;
}

char *sv__adopt(sv_bytes sent) {
    char *string = sv__resize((void *)sent.data, sent.length + 1);
    string[sent.length] = '\0';
    return string;
}

char *sv__vformat(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) abort();
    return text;
}

void sv__print(buffer *onto, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = sv__vformat(format, arguments);
    va_end(arguments);
    size_t length = strlen(text);
    memcpy(sv__extend(onto, length + 1), text, length + 1);
    onto->length--; // The NUL stays, just past the end.
    free(text);
}
