#include "internal.h"

const char *const sv__kind_names[] = {"string", "number",    "integer", "bignumber",
                                      "date",   "timestamp", "boolean", "binary"};

// An output field, which has a column unless it is carried.
typedef struct {
    abi_output_field planned;
    sv_output *column;
} slot;

static sv_context context;
static buffer slots, reads, mistakes;
static bool is_planning;

const sv_context *sv_get_context(void) { return &context; }

static void note(sv_status status) {
    if (status == SV_ERROR) PUSH(abi_error, mistakes) = sv__take_error().error;
}

static int64_t integer_at(const char *object, const char *key) {
    const char *value = sv__json_member(object, key);
    return value ? strtoll(value, NULL, 10) : 0;
}

static char *string_at(const char *object, const char *key) {
    return sv__json_string(sv__json_member(object, key));
}

static sv_field lift_field(abi_field given) {
    char *meta = sv__copy(given.meta);
    sv_field field = {
        .name = sv__copy(given.name),
        .kind = given.kind,
        .length = (uint32_t)integer_at(meta, "length"),
        .has_precision = sv__json_member(meta, "precision"),
        .precision = (uint32_t)integer_at(meta, "precision"),
        .zone = string_at(meta, "zone"),
        .format = string_at(meta, "format"),
        .currency = string_at(meta, "currency"),
        .decimal = string_at(meta, "decimal"),
        .grouping = string_at(meta, "grouping"),
    };
    free(meta);
    return field;
}

static abi_field lower_field(const sv_field *field) {
    const char *keys[] = {"zone", "format", "currency", "decimal", "grouping"};
    const char *texts[] = {field->zone, field->format, field->currency, field->decimal, field->grouping};
    buffer meta = {0};
    if (field->length) sv__print(&meta, ",\"length\":%u", field->length);
    if (field->has_precision) sv__print(&meta, ",\"precision\":%u", field->precision);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (!texts[i]) continue;
        sv__print(&meta, ",\"%s\":", keys[i]);
        sv__json_quote(&meta, texts[i]);
    }
    sv__print(&meta, "%s", meta.length ? "}" : "{}");
    meta.data[0] = '{';
    return (abi_field){sv_text(field->name), (uint8_t)field->kind, {meta.data, meta.length}};
}

static void lift_context(const abi_setup *setup) {
    buffer fields = {0};
    for (size_t port = 0; port < setup->inputs.count; port++) {
        const abi_port_fields *input = &setup->inputs.items[port];
        if (input->port.length != 4 || memcmp(input->port.data, "main", 4)) continue;
        for (uint32_t i = 0; i < input->fields.count; i++) {
            abi_field given = input->fields.items[i];
            given.name.data = (PUSH(sv_field, fields) = lift_field(given)).name;
            PUSH(slot, slots) = (slot){.planned = {.field = given, .carried_from = i}};
        }
    }
    const char *json = sv__adopt(setup->context);
    context = (sv_context){
        .batch_bytes = (uint64_t)integer_at(json, "batch_bytes"),
        .memory = (uint64_t)integer_at(json, "memory"),
        .timezone = string_at(json, "timezone"),
        .started = integer_at(json, "started"),
        .copy = (uint32_t)integer_at(json, "copy"),
        .copies = (uint32_t)integer_at(json, "copies"),
        .fields = ITEMS(sv_field, fields),
        .field_count = COUNT(sv_field, fields),
    };
}

static void require_planning(const char *name) {
    if (!name) sv__misuse("a field's name is NULL");
    if (!is_planning) sv__misuse("the field `%s` can be read, added or dropped only in `plan`", name);
}

static const sv_field *find(const char *name, const char *pointer) {
    require_planning(name);
    for (size_t i = 0; i < context.field_count; i++) {
        if (sv__same_name(context.fields[i].name, name)) return &context.fields[i];
    }
    buffer names = {0};
    for (size_t i = 0; i < context.field_count; i++) {
        sv__print(&names, "%s`%s`", i ? ", " : "", context.fields[i].name);
    }
    note(sv_config_error(pointer, "there is no field `%s`; the input has [%s]", name,
                         names.data ? names.data : ""));
    free(names.data);
    return NULL;
}

sv_input *sv_read(const char *name, sv_kind kind, const char *pointer) {
    const sv_field *field = find(name, pointer);
    if (!field) return NULL;
    if (field->kind != kind) {
        note(sv_config_error(pointer, "the field `%s` is of type %s, not %s", name,
                             sv__kind_names[field->kind], sv__kind_names[kind]));
    }
    sv_input *input = sv__resize(NULL, sizeof *input);
    *input = (sv_input){.field = field, .column = COUNT(uint32_t, reads)};
    PUSH(uint32_t, reads) = (uint32_t)(field - context.fields);
    return input;
}

static slot *find_slot(const char *name) {
    for (size_t i = 0; i < COUNT(slot, slots); i++) {
        if (sv__same_name(ITEMS(slot, slots)[i].planned.field.name.data, name)) return &ITEMS(slot, slots)[i];
    }
    return NULL;
}

sv_output *sv_add(sv_field field) {
    static const uint8_t layouts[] = {ABI_SPANS, ABI_FLOATS, ABI_INTS, ABI_SPANS,
                                      ABI_INTS,  ABI_INTS,   ABI_BITS, ABI_SPANS};
    require_planning(field.name);
    if (field.precision) field.has_precision = true;
    sv_output *column = sv__resize(NULL, sizeof *column);
    *column = (sv_output){.field = field, .layout = layouts[field.kind]};
    slot *place = find_slot(field.name);
    if (place && place->column) note(sv_config_error("", "the step adds the field `%s` twice", field.name));
    if (!place) place = &PUSH(slot, slots);
    *place = (slot){{.field = lower_field(&field), .produced = true}, column};
    return column;
}

void sv_drop(const char *name, const char *pointer) {
    slot *place = find(name, pointer) ? find_slot(name) : NULL;
    if (place && !place->column) {
        slots.length -= sizeof(slot);
        memmove(place, place + 1, (size_t)(slots.data + slots.length - (char *)place));
    }
}

abi_list sv__plan(const sv_step *step, const abi_setup *setup, abi_plan *plan) {
    lift_context(setup);
    is_planning = true;
    note(sv__configure(step->options, sv__adopt(setup->config)));
    if (!mistakes.length) note(step->plan());
    is_planning = false;

    sv__carries = step->role != SV_READER && !step->holds_rows;
    buffer fields = {0};
    for (size_t i = 0; i < COUNT(slot, slots); i++) {
        const slot *place = &ITEMS(slot, slots)[i];
        if (place->column) PUSH(sv_output *, sv__outputs) = place->column;
        if (place->column || sv__carries) PUSH(abi_output_field, fields) = place->planned;
    }
    static abi_input input;
    static abi_output output;
    input =
        (abi_input){.port = sv_text("main"), .reads = AS_LIST(uint32_t, reads), .any_copy = step->stateless};
    output = (abi_output){sv_text("main"), AS_LIST(abi_output_field, fields)};
    *plan = (abi_plan){
        .inputs = {&input, step->role != SV_READER},
        .outputs = {&output, step->role != SV_WRITER},
        .holds_rows = step->holds_rows,
        .blocks = step->holds_rows && step->end,
        .extras = sv_text("{}"),
    };
    return AS_LIST(abi_error, mistakes);
}
