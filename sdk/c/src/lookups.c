#include "internal.h"

IMPORT("samovar:plugin/variables", "get") void sv__variables_get(const char *, size_t, abi_option_result *);
IMPORT("samovar:plugin/files", "glob") void sv__files_glob(const char *, size_t, abi_list_result *);

sv_status sv_variable(const char *name, char **value) {
    abi_option_result result;
    sv__variables_get(name, strlen(name), &result);
    if (result.failed) return sv__raise_from_host(result.error);
    abi_list text = result.value.list;
    *value = result.value.some ? sv__adopt((sv_bytes){text.items, text.count}) : NULL;
    return SV_OK;
}

sv_status sv_glob(const char *pattern, sv_strings *paths) {
    abi_list_result result;
    sv__files_glob(pattern, strlen(pattern), &result);
    if (result.failed) return sv__raise_from_host(result.error);
    sv_bytes *found = result.value.items;
    *paths = (sv_strings){sv__resize(NULL, result.value.count * sizeof(char *)), result.value.count};
    for (size_t i = 0; i < paths->count; i++) paths->items[i] = sv__adopt(found[i]);
    free(found);
    return SV_OK;
}
