// wit/plugin.wit in the canonical ABI, whose layouts are C's own on wasm32.
#ifndef SAMOVAR_ABI_H
#define SAMOVAR_ABI_H

#include <samovar.h>

#define LIST(item)                                                                                           \
    struct {                                                                                                 \
        item *items;                                                                                         \
        size_t count;                                                                                        \
    }
#define RESULT(ok)                                                                                           \
    struct {                                                                                                 \
        bool failed;                                                                                         \
        union {                                                                                              \
            ok value;                                                                                        \
            abi_error error;                                                                                 \
        };                                                                                                   \
    }
#define IMPORT(from, name) __attribute__((import_module(from "@1.0.0"), import_name(name)))
#define EXPORT(from, name) __attribute__((export_name("samovar:plugin/" from "@1.0.0#" name)))

typedef LIST(void) abi_list;
typedef struct {
    bool some;
    abi_list list;
} abi_option;

typedef struct {
    sv_bytes name;
    uint8_t kind;
    sv_bytes meta;
} abi_field;

enum { ABI_INTS, ABI_FLOATS, ABI_BITS, ABI_SPANS };
typedef struct {
    uint8_t layout;
    abi_list values; // For spans, the offsets.
    abi_list data;   // For spans alone.
    abi_option validity;
} abi_column;

typedef struct {
    uint32_t rows;
    LIST(abi_column) columns;
} abi_batch;

typedef struct {
    uint8_t fault;
    sv_bytes code, at, message;
} abi_error;

typedef struct {
    sv_bytes file;
    uint64_t line;
    sv_bytes raw;
} abi_source;

typedef struct {
    bool has_source;
    union {
        uint32_t row;
        abi_source source;
    };
    abi_error error;
} abi_reject;

typedef struct {
    sv_bytes port;
    abi_list reads;
    bool any_copy;
    abi_list keys;
} abi_input;

typedef struct {
    abi_field field;
    bool produced;
    uint32_t carried_from;
} abi_output_field;

typedef struct {
    sv_bytes port;
    abi_list fields;
} abi_output;

typedef struct {
    abi_list inputs, outputs;
    bool holds_rows, blocks;
    struct {
        bool some;
        sv_bytes step_type, config;
    } second_stage;
    abi_list memo;
    sv_bytes extras;
} abi_plan;

typedef struct {
    sv_bytes port;
    LIST(abi_field) fields;
} abi_port_fields;

typedef struct {
    sv_bytes step_type, config;
    LIST(abi_port_fields) inputs;
    sv_bytes context;
} abi_setup;

typedef struct {
    uint32_t port;
    abi_batch batch;
    abi_option continues;
} abi_emitted;

// Both `next` and `delivery`, whose cases have the same numbers. Only `next` wants.
enum { ABI_ROWS, ABI_REJECTS, ABI_WANTS, ABI_END = 4 };
typedef struct {
    uint8_t tag;
    union {
        abi_emitted emitted;
        abi_batch delivered;
        abi_list list;
    };
} abi_next;

typedef struct {
    sv_bytes name, value;
} abi_header;

typedef struct {
    uint16_t status;
    LIST(abi_header) headers;
} abi_response;

// Also stands for a result with no value.
typedef RESULT(uint32_t) abi_handle_result;
typedef RESULT(abi_list) abi_list_result;
typedef RESULT(abi_option) abi_option_result;
typedef RESULT(abi_next) abi_next_result;
typedef RESULT(abi_response) abi_response_result;

#endif
