#include "json.h"

#include <inttypes.h>
#include <stdio.h>

static void *allocate_for_json(size_t size) {
    return allocate(size, 1);
}

static void keep(void *memory) {
    (void)memory;
}

cJSON *json_new(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate_for_json, keep});
    return cJSON_CreateObject();
}

cJSON *json_append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

// cJSON's own numbers are doubles, and large ones print with an exponent.
static cJSON *create_count(uint64_t count) {
    return cJSON_CreateRaw(format("%" PRIu64, count));
}

void json_add_count(cJSON *object, const char *key, uint64_t count) {
    cJSON_AddItemToObject(object, key, create_count(count));
}

void json_add_triple(cJSON *object, const char *key, const uint32_t *values) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (int i = 0; i < 3; i++)
        cJSON_AddItemToArray(array, create_count(values[i]));
}

void json_add_features(cJSON *object, uint64_t features) {
    cJSON *array = cJSON_AddArrayToObject(object, "features");
    for (uint64_t flag = 1; flag; flag <<= 1)
        if (features & flag && shoal_feature_name(flag))
            cJSON_AddItemToArray(array, cJSON_CreateString(shoal_feature_name(flag)));
}

void json_print(const cJSON *object) {
    puts(cJSON_Print(object));
}
