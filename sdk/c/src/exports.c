// Serves the contract's exports. Each copy of a step has an instance to itself, so resources need no
// table, and what is made once is never freed.
#include "internal.h"

#define SETUP_PARAMETERS                                                                                     \
    const char *type, size_t type_length, const char *config, size_t config_length, abi_port_fields *inputs, \
        size_t input_count, const char *context, size_t context_length
#define SETUP                                                                                                \
    (&(abi_setup){                                                                                           \
        {type, type_length}, {config, config_length}, {inputs, input_count}, {context, context_length}})
// Parameters that the contract passes and this SDK has no use for.
#define UNUSED(name) __attribute__((unused)) uint32_t name

IMPORT("[export]samovar:plugin/data-connector", "[resource-new]reader") uint32_t sv__new_reader(uint32_t);
IMPORT("[export]samovar:plugin/data-connector", "[resource-new]writer") uint32_t sv__new_writer(uint32_t);
IMPORT("[export]samovar:plugin/step", "[resource-new]transform") uint32_t sv__new_transform(uint32_t);

enum { MOST_REJECTS = 1024 };

static buffer step_types;
static const sv_step *step;
static bool has_ended;
// What the host was last handed, which is freed at its next call.
static buffer rejects;
static abi_emitted emitted;

void sv_register(sv_step added) { PUSH(sv_step, step_types) = added; }

EXPORT("pack", "describe") sv_bytes *sv__describe(void) {
    static const char *const roles[] = {"transform", "reader", "writer"}, main[] = "{\"name\":\"main\"}";
    buffer json = {0};
    sv__print(&json, "{\"steps\":[");
    for (size_t i = 0; i < COUNT(sv_step, step_types); i++) {
        const sv_step *type = &ITEMS(sv_step, step_types)[i];
        if (!type->name || !type->plan || !type->row) sv__misuse("SV_STEP needs `name`, `plan` and `row`");
        sv__print(&json, "%s{\"name\":", i ? "," : "");
        sv__json_quote(&json, type->name);
        sv__print(&json, ",\"role\":\"%s\",\"inputs\":[%s],\"outputs\":[%s],\"config\":", roles[type->role],
                  type->role == SV_READER ? "" : main, type->role == SV_WRITER ? "" : main);
        sv__write_schema(&json, type);
        sv__print(&json, "}");
    }
    sv__print(&json, "]}");
    static sv_bytes description;
    description = (sv_bytes){json.data, json.length};
    return &description;
}

static abi_list construct(const abi_setup *setup, abi_plan *plan) {
    const char *name = sv__adopt(setup->step_type);
    for (size_t i = 0; i < COUNT(sv_step, step_types); i++) {
        step = &ITEMS(sv_step, step_types)[i];
        if (!strcmp(step->name, name)) return sv__plan(step, setup, plan);
    }
    sv__misuse("this plugin has no step type `%s`", name);
}

EXPORT("pack", "prepare") void *sv__prepare(SETUP_PARAMETERS) {
    static struct {
        bool failed;
        union {
            abi_plan plan;
            abi_list errors;
        };
    } result;
    abi_list errors = construct(SETUP, &result.plan);
    if ((result.failed = errors.count)) result.errors = errors;
    return &result;
}

// A `result` that holds the last error, or else zeros for the caller to fill in.
static void *outcome(sv_status status) {
    static abi_next_result result;
    memset(&result, 0, sizeof result);
    if ((result.failed = status == SV_ERROR)) result.error = sv__take_error().error;
    return &result;
}

static void *unsupported(const char *what) {
    return outcome(sv_fail(SV_FAULT_FATAL, "this step cannot %s", what));
}

static void *start(const abi_setup *setup, uint32_t (*new_resource)(uint32_t)) {
    abi_list errors = construct(setup, &(abi_plan){0});
    abi_handle_result *result = outcome(errors.count || !step->start ? SV_OK : step->start());
    if (errors.count) *result = (abi_handle_result){.failed = true, .error = *(abi_error *)errors.items};
    if (!result->failed) result->value = new_resource(0);
    return result;
}

static sv_status end(bool last) {
    has_ended = last;
    return step->end && step->end(last) == SV_ERROR ? SV_ERROR : sv__flush_streams();
}

static void free_handed(void) {
    for (size_t i = 0; i < COUNT(abi_reject, rejects); i++) sv__free_reject(&ITEMS(abi_reject, rejects)[i]);
    rejects.length = 0;
    sv__free_batch(&emitted.batch);
    free(emitted.continues.list.items);
    emitted = (abi_emitted){0};
}

static void receive(uint32_t rows, abi_column *columns, size_t count) {
    sv__free_batch(&sv__batch);
    sv__batch = (abi_batch){rows, {columns, count}};
    sv__row = 0;
}

// Handles one row. A row's error becomes a reject, and any other is passed on.
static sv_status advance(void) {
    sv_status status = step->row();
    sv__unset_all();
    if (status == SV_END && step->role == SV_READER) return end(true);
    if (status == SV_END) sv__misuse("only a reader's `row` may return SV_END");
    if (status == SV_ERROR) {
        if (!sv_last_error() || sv_last_error()->fault != SV_FAULT_ROW) return SV_ERROR;
        abi_reject reject = sv__take_error();
        if (sv__carries) {
            sv__free_reject(&(abi_reject){.has_source = true, .source = reject.source});
            reject = (abi_reject){.row = sv__row, .error = reject.error};
        }
        PUSH(abi_reject, rejects) = reject;
    }
    sv__row++;
    return SV_OK;
}

// Works for as long as the host has nothing to take.
static abi_next_result *pull(void) {
    static uint32_t only_port;
    free_handed();
    while (step->role == SV_READER ? !has_ended : sv__row < sv__batch.rows) {
        if (sv__has_full_batch() || COUNT(abi_reject, rejects) == MOST_REJECTS) break;
        if (advance()) return outcome(SV_ERROR);
    }
    abi_next_result *result = outcome(SV_OK);
    if (rejects.length) {
        result->value = (abi_next){ABI_REJECTS, .list = AS_LIST(abi_reject, rejects)};
    } else if (!sv__take_batch(&emitted)) {
        result->value = (abi_next){has_ended ? ABI_END : ABI_WANTS, .list = {&only_port, 1}};
    } else if (step->role == SV_READER) {
        result->value = (abi_next){ABI_ROWS, .delivered = emitted.batch};
    } else {
        result->value = (abi_next){ABI_ROWS, .emitted = emitted};
    }
    return result;
}

EXPORT("data-connector", "[static]reader.init")
void *sv__reader_init(SETUP_PARAMETERS, UNUSED(memo), UNUSED(memo_length), bool resumes, UNUSED(position),
                      UNUSED(length)) {
    return resumes ? unsupported("resume from a position") : start(SETUP, sv__new_reader);
}

// Zero is `whole`.
EXPORT("data-connector", "[method]reader.next-split")
void *sv__reader_next_split(UNUSED(self)) { return outcome(SV_OK); }

EXPORT("data-connector", "[method]reader.open-split")
void *sv__reader_open_split(UNUSED(self), UNUSED(split), UNUSED(length)) {
    return unsupported("split its input");
}

EXPORT("data-connector", "[method]reader.read")
void *sv__reader_read(UNUSED(self)) { return pull(); }

EXPORT("data-connector", "[method]reader.committed")
void *sv__reader_committed(UNUSED(self), UNUSED(position), UNUSED(length)) {
    return unsupported("commit a position");
}

EXPORT("data-connector", "[static]writer.init")
void *sv__writer_init(SETUP_PARAMETERS, UNUSED(memo), UNUSED(memo_length)) {
    return start(SETUP, sv__new_writer);
}

EXPORT("data-connector", "[method]writer.write")
void *sv__writer_write(UNUSED(self), uint32_t rows, abi_column *columns, size_t count) {
    free_handed();
    for (receive(rows, columns, count); sv__row < rows;) {
        if (advance()) return outcome(SV_ERROR);
    }
    abi_list_result *result = outcome(SV_OK);
    result->value = AS_LIST(abi_reject, rejects);
    return result;
}

EXPORT("data-connector", "[method]writer.flush")
void *sv__writer_flush(UNUSED(self), bool last) { return outcome(end(last)); }

EXPORT("step", "[static]transform.init")
void *sv__transform_init(SETUP_PARAMETERS, UNUSED(memo), UNUSED(memo_length), bool restores, UNUSED(state),
                         UNUSED(length)) {
    return restores ? unsupported("resume from a snapshot") : start(SETUP, sv__new_transform);
}

EXPORT("step", "[method]transform.push")
void *sv__transform_push(UNUSED(self), UNUSED(port), bool has_rows, uint32_t rows, abi_column *columns,
                         size_t count, __attribute__((unused)) uint64_t first, bool has_offsets,
                         void *offsets, UNUSED(offset_count)) {
    if (!has_rows) return outcome(end(true));
    if (has_offsets) free(offsets);
    receive(rows, columns, count);
    return outcome(SV_OK);
}

EXPORT("step", "[method]transform.pull")
void *sv__transform_pull(UNUSED(self)) { return pull(); }

// Zero is `none`.
EXPORT("step", "[method]transform.snapshot")
void *sv__transform_snapshot(UNUSED(self)) { return outcome(SV_OK); }
