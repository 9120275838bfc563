// The host's files, sockets and HTTP bodies, as streams of <stdio.h>.
#include "internal.h"

#include <errno.h>

#define FILES(name) IMPORT("samovar:plugin/files", name)
#define TCP(name) IMPORT("samovar:plugin/tcp", name)
#define HTTP(name) IMPORT("samovar:plugin/http", name)

typedef struct {
    bool is_known;
    uint64_t bytes;
} abi_size;

FILES("[static]file.open") void sv__file_open(const char *, size_t, abi_handle_result *);
FILES("[static]file.create") void sv__file_create(const char *, size_t, bool, abi_handle_result *);
FILES("[static]file.scratch") void sv__file_scratch(abi_handle_result *);
FILES("[method]file.size") void sv__file_size(uint32_t, abi_size *);
FILES("[method]file.read") void sv__file_read(uint32_t, uint64_t, size_t, abi_list_result *);
FILES("[method]file.write") void sv__file_write(uint32_t, const char *, size_t, abi_handle_result *);
FILES("[resource-drop]file") void sv__file_drop(uint32_t);
TCP("[static]socket.connect")
void sv__socket_connect(const char *, size_t, uint16_t, bool, abi_handle_result *);
TCP("[method]socket.read") void sv__socket_read(uint32_t, size_t, abi_list_result *);
TCP("[method]socket.write") void sv__socket_write(uint32_t, const char *, size_t, abi_handle_result *);
TCP("[resource-drop]socket") void sv__socket_drop(uint32_t);
HTTP("[static]exchange.start")
void sv__exchange_start(const char *, size_t, const char *, size_t, const void *, size_t, const char *,
                        size_t, abi_handle_result *);
HTTP("[method]exchange.head") void sv__exchange_head(uint32_t, abi_response_result *);
HTTP("[method]exchange.read") void sv__exchange_read(uint32_t, size_t, abi_list_result *);
HTTP("[resource-drop]exchange") void sv__exchange_drop(uint32_t);

// The most that one call hands the host or asks of it.
enum { MOST_BYTES = 4 << 20 };

typedef struct stream {
    enum { A_FILE, A_SOCKET, A_BODY } kind;
    uint32_t handle;
    uint64_t cursor;
    struct stream *other_half; // Of a socket, while both are open.
    buffer headers;            // Of a body, as `sv_header`.
    char buffered[64 << 10];
} stream;

// Why the first write that failed did.
static char *lost_write;

static ssize_t read_stream(void *cookie, char *into, size_t limit) {
    stream *from = cookie;
    abi_list_result result;
    if (limit > MOST_BYTES) limit = MOST_BYTES;
    switch (from->kind) {
    case A_FILE: sv__file_read(from->handle, from->cursor, limit, &result); break;
    case A_SOCKET: sv__socket_read(from->handle, limit, &result); break;
    case A_BODY: sv__exchange_read(from->handle, limit, &result);
    }
    if (result.failed) return sv__raise_from_host(result.error), errno = EIO, -1;
    memcpy(into, result.value.items, result.value.count);
    free(result.value.items);
    from->cursor += result.value.count;
    return (ssize_t)result.value.count;
}

static ssize_t write_stream(void *cookie, const char *data, size_t length) {
    stream *to = cookie;
    for (size_t done = 0, part; done < length; done += part) {
        abi_handle_result result;
        part = length - done < MOST_BYTES ? length - done : MOST_BYTES;
        (to->kind == A_FILE ? sv__file_write : sv__socket_write)(to->handle, data + done, part, &result);
        if (result.failed) {
            sv__raise_from_host(result.error);
            if (to->kind == A_FILE && !lost_write) lost_write = sv__copy(sv_text(sv_last_error()->message));
            return errno = EIO, -1;
        }
        to->cursor += part;
    }
    return (ssize_t)length;
}

static int seek_stream(void *cookie, off_t *offset, int whence) {
    stream *in = cookie;
    abi_size size = {0};
    if (in->kind == A_FILE) sv__file_size(in->handle, &size);
    if (!size.is_known) return errno = ESPIPE, -1;
    *offset += (off_t)(whence == SEEK_END ? size.bytes : whence == SEEK_CUR ? in->cursor : 0);
    if (*offset < 0) return errno = EINVAL, -1;
    in->cursor = (uint64_t)*offset;
    return 0;
}

static int close_stream(void *cookie) {
    stream *closed = cookie;
    if (closed->other_half) {
        closed->other_half->other_half = NULL;
    } else if (closed->kind == A_SOCKET) {
        sv__socket_drop(closed->handle);
    } else {
        (closed->kind == A_FILE ? sv__file_drop : sv__exchange_drop)(closed->handle);
    }
    for (size_t i = 0; i < COUNT(sv_header, closed->headers); i++) {
        free((void *)ITEMS(sv_header, closed->headers)[i].name);
        free((void *)ITEMS(sv_header, closed->headers)[i].value);
    }
    free(closed->headers.data);
    free(closed);
    return 0;
}

static stream *new_stream(int kind, uint32_t handle) {
    stream *made = memset(sv__resize(NULL, sizeof *made), 0, offsetof(stream, buffered));
    made->kind = kind;
    made->handle = handle;
    return made;
}

static FILE *as_file(stream *cookie, const char *mode) {
    FILE *file = fopencookie(cookie, mode,
                             (cookie_io_functions_t){read_stream, write_stream, seek_stream, close_stream});
    if (!file) abort();
    setvbuf(file, cookie->buffered, _IOFBF, sizeof cookie->buffered);
    return file;
}

static FILE *opened(const abi_handle_result *result, const char *mode) {
    if (result->failed) return sv__raise_from_host(result->error), NULL;
    return as_file(new_stream(A_FILE, result->value), mode);
}

FILE *sv_open(const char *path) {
    abi_handle_result result;
    sv__file_open(path, strlen(path), &result);
    return opened(&result, "r");
}

FILE *sv_create(const char *path, bool append) {
    abi_handle_result result;
    sv__file_create(path, strlen(path), append, &result);
    return opened(&result, "a");
}

FILE *sv_scratch(void) {
    abi_handle_result result;
    sv__file_scratch(&result);
    return opened(&result, "a+");
}

sv_status sv__flush_streams(void) {
    bool failed = fflush(NULL) == EOF;
    if (lost_write) return sv_fail(SV_FAULT_FATAL, "%s", lost_write);
    return failed ? SV_ERROR : SV_OK;
}

sv_status sv_connect(const char *host, uint16_t port, bool tls, FILE **in, FILE **out) {
    abi_handle_result result;
    sv__socket_connect(host, strlen(host), port, tls, &result);
    if (result.failed) return sv__raise_from_host(result.error);
    stream *reading = new_stream(A_SOCKET, result.value), *writing = new_stream(A_SOCKET, result.value);
    reading->other_half = writing;
    writing->other_half = reading;
    *in = as_file(reading, "r");
    *out = as_file(writing, "w");
    return SV_OK;
}

sv_status sv_http(sv_request request, sv_response *response) {
    const char *method = request.method ? request.method : "GET";
    buffer headers = {0};
    for (const sv_header *header = request.headers; header && header->name; header++) {
        PUSH(abi_header, headers) = (abi_header){sv_text(header->name), sv_text(header->value)};
    }
    abi_handle_result started;
    sv__exchange_start(method, strlen(method), request.url, strlen(request.url), headers.data,
                       COUNT(abi_header, headers), request.body.data, request.body.length, &started);
    free(headers.data);
    if (started.failed) return sv__raise_from_host(started.error);

    abi_response_result head;
    sv__exchange_head(started.value, &head);
    if (head.failed) return sv__exchange_drop(started.value), sv__raise_from_host(head.error);
    stream *body = new_stream(A_BODY, started.value);
    for (size_t i = 0; i < head.value.headers.count; i++) {
        abi_header header = head.value.headers.items[i];
        PUSH(sv_header, body->headers) = (sv_header){sv__adopt(header.name), sv__adopt(header.value)};
    }
    PUSH(sv_header, body->headers) = (sv_header){0};
    free(head.value.headers.items);
    *response = (sv_response){head.value.status, ITEMS(sv_header, body->headers), as_file(body, "r")};
    return SV_OK;
}
