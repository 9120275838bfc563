#include "internal.h"

// Declares `text`, formatted from a function's last arguments.
#define FORMAT(text, format)                                                                                 \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    char *text = sv__vformat(format, arguments);                                                             \
    va_end(arguments)

IMPORT("samovar:plugin/runtime", "log") void sv__host_log(sv_level, const char *, size_t);

static sv_error last;
static abi_source source;

static void forget_source(void) {
    free((void *)source.file.data);
    free((void *)source.raw.data);
    source = (abi_source){0};
}

static void replace(sv_error error) {
    free((void *)last.code);
    free((void *)last.at);
    free((void *)last.message);
    forget_source();
    last = error;
}

static sv_status keep(sv_fault fault, const char *code, const char *at, char *message) {
    replace((sv_error){fault, sv__copy(sv_text(code)), sv__copy(sv_text(at)), message});
    return SV_ERROR;
}

const sv_error *sv_last_error(void) { return last.message ? &last : NULL; }

sv_status sv__raise(sv_fault fault, const char *code, const char *at, const char *format, ...) {
    FORMAT(message, format);
    return keep(fault, code, at, message);
}

sv_status sv_reject(const char *field, const char *format, ...) {
    FORMAT(message, format);
    return keep(SV_FAULT_ROW, "bad-value", field, message);
}

sv_status sv_config_error(const char *pointer, const char *format, ...) {
    FORMAT(message, format);
    return keep(SV_FAULT_CONFIG, "bad-config", pointer, message);
}

sv_status sv_fail(sv_fault fault, const char *format, ...) {
    FORMAT(message, format);
    return keep(fault, fault == SV_FAULT_RETRY ? "unavailable" : "failed", "", message);
}

sv_status sv__raise_from_host(abi_error error) {
    replace((sv_error){error.fault, sv__adopt(error.code), sv__adopt(error.at), sv__adopt(error.message)});
    return SV_ERROR;
}

sv_status sv_with_source(sv_status status, const char *file, uint64_t line, sv_bytes raw) {
    if (status == SV_ERROR) {
        forget_source();
        source = (abi_source){sv__printable(sv_text(file)), line, sv__printable(raw)};
    }
    return status;
}

abi_reject sv__take_error(void) {
    if (!last.message) sv__misuse("the step returned SV_ERROR, but no error was raised");
    abi_reject taken = {.has_source = true, .source = source};
    taken.error = (abi_error){(uint8_t)last.fault, sv__printable(sv_text(last.code)),
                              sv__printable(sv_text(last.at)), sv__printable(sv_text(last.message))};
    source = (abi_source){0};
    replace((sv_error){0});
    return taken;
}

void sv__free_reject(abi_reject *reject) {
    if (reject->has_source) {
        free((void *)reject->source.file.data);
        free((void *)reject->source.raw.data);
    }
    free((void *)reject->error.code.data);
    free((void *)reject->error.at.data);
    free((void *)reject->error.message.data);
}

static void log_and_free(sv_level level, char *message) {
    sv_bytes text = sv__printable(sv_text(message));
    sv__host_log(level, text.data, text.length);
    free((void *)text.data);
    free(message);
}

void sv_log(sv_level level, const char *format, ...) {
    FORMAT(message, format);
    log_and_free(level, message);
}

void sv__misuse(const char *format, ...) {
    FORMAT(message, format);
    log_and_free(SV_LOG_ERROR, message);
    abort();
}
